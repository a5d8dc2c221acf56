"""A model that learns from a teacher as well as from gold annotation."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ramura.errors import UsageError
from ramura.tasks.base.head import Encoded
from ramura.tasks.base.task import WordTask
from ramura.training.data import Treebank
from ramura.training.distillation.teacher import Teacher
from ramura.training.learner import Learner
from ramura.training.recipe import StudentRecipe


class Student(Learner):
    """Distributions are over words and spans, so the two models need not share a tokenizer."""

    recipe: StudentRecipe
    _teachers: Sequence[Teacher]

    def __init__(self, recipe: StudentRecipe, treebank: Treebank) -> None:
        super().__init__(recipe, treebank)
        if self._augmentations:
            raise UsageError("phrase_swaps must be 0: a teacher reads each sentence only once")
        self.slow_advice = "Use a GPU, fewer --epochs or --layers, or less --text"

    def learn_from(self, teachers: Sequence[Teacher]) -> None:
        """They must have read ``examples``. The first one's heads are copied where they fit."""
        self._teachers = teachers
        theirs = teachers[0].heads.state_dict()
        ours = self.network.heads.state_dict().items()
        fitting = {n: theirs[n] for n, own in ours if n in theirs and theirs[n].shape == own.shape}
        self.network.heads.load_state_dict(fitting, strict=False)

    def _terms(
        self, task: WordTask, encoded: Encoded, targets: list[Any], group: Sequence[int]
    ) -> dict[str, Tensor]:
        """A term that the head cannot distil is learnt from the gold annotation alone."""
        temperature, share = self.recipe.temperature, self.recipe.teacher_share
        head, terms = self.network.heads.of(task), super()._terms(task, encoded, targets, group)
        each = [one.heads.of(task).batch_logits(one.encoded(group)) for one in self._teachers]
        theirs = [torch.stack(logits).mean(0) / temperature for logits in zip(*each, strict=True)]
        ours = [logits / temperature for logits in head.batch_logits(encoded)]
        for name, loss in head.divergence(ours, theirs, encoded.lengths).items():
            # Softening shrinks gradients by the square of the temperature.
            terms[name] = (1 - share) * terms.get(name, 0) + share * temperature**2 * loss
        return terms
