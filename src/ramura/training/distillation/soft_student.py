"""A student that learns its teachers' distributions as well as the annotation."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ramura.tasks.base.head import Encoded
from ramura.tasks.base.task import WordTask
from ramura.training.data import Treebank
from ramura.training.distillation.teacher import Teacher
from ramura.training.learner import Learner
from ramura.training.recipe import StudentRecipe


class SoftStudent(Learner):
    """Distributions are over words and spans, so the two models need not share a tokenizer."""

    recipe: StudentRecipe
    _teachers: Sequence[Teacher]

    def __init__(self, recipe: StudentRecipe, treebank: Treebank) -> None:
        super().__init__(recipe, treebank)
        self.slow_advice = "Use a GPU, fewer --epochs, or less --text"

    def learn_from(self, teachers: Sequence[Teacher]) -> None:
        """The teachers must have read the sentences of ``examples``, in that order."""
        self._teachers = teachers

    def _terms(
        self, task: WordTask, encoded: Encoded, targets: list[Any], group: Sequence[int]
    ) -> dict[str, Tensor]:
        """A term that the head cannot distil is learnt from the gold annotation alone."""
        temperature, share = self.recipe.temperature, self.recipe.teacher_share
        head, terms = self.network.heads.of(task), super()._terms(task, encoded, targets, group)
        taught = [(one.heads.of(task), one.encoded(group)) for one in self._teachers]
        each = [own.batch_logits(vectors) for own, vectors in taught]
        theirs = [torch.stack(logits).mean(0) / temperature for logits in zip(*each, strict=True)]
        ours = [logits / temperature for logits in head.batch_logits(encoded)]
        for name, loss in head.divergence(ours, theirs, encoded.lengths).items():
            # Softening shrinks gradients by the square of the temperature.
            terms[name] = (1 - share) * terms.get(name, 0) + share * temperature**2 * loss
        if self.recipe.hidden_loss_weight and task is self._annotators[0]:
            # This term belongs to no task, so it joins the first, and is scaled as a loss per word.
            scale = 1 if head.loss_per_word else 1 / self._mean_words
            errors = torch.stack([similarity_error(encoded, vectors) for _, vectors in taught])
            terms["hidden"] = self.recipe.hidden_loss_weight * scale * errors.mean()
        return terms


def similarity_error(student: Encoded, teacher: Encoded) -> Tensor:
    """The squared differences between two models' cosines of the words in a sentence.

    It is a mean over each word's partners, and a sum over words. The models' widths may differ.
    """

    def cosines(encoded: Encoded) -> list[Tensor]:
        unit = torch.nn.functional.normalize(encoded.words.float(), dim=-1)
        return [words @ words.T for words in unit.split(encoded.lengths)]

    pairs = zip(cosines(student), cosines(teacher), strict=True)
    return torch.stack([(ours - theirs).square().mean(1).sum() for ours, theirs in pairs]).sum()
