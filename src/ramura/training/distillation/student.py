"""A model that learns from a teacher as well as from gold annotation."""

from collections.abc import Sequence

import torch
from torch import Size, Tensor, nn
from torch.nn.functional import kl_div

from ramura.model.network import Losses
from ramura.model.span_losses import tree_divergence
from ramura.structs.layout import SpanLayout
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
        self.slow_advice = "Use a GPU, fewer --epochs or --layers, or less --text"

    def learn_from(self, teachers: Sequence[Teacher]) -> None:
        """They must have read ``examples``. Heads of the first's shape start from its weights."""
        self._teachers = teachers
        for name, head in self.network.heads.named_children():
            twin = getattr(teachers[0].heads, name)
            if twin is not None and _shapes(head) == _shapes(twin):
                weights = twin.state_dict()
                head.load_state_dict({key: weights[key] for key in _shapes(head)}, strict=False)

    def _losses(
        self, group: Sequence[int], vectors: tuple[Tensor, Tensor], lengths: list[int]
    ) -> Losses:
        """Function tags are learnt from the gold trees alone, so they take no share."""
        heat, share = self.recipe.temperature, self.recipe.teacher_share
        gold = super()._losses(group, vectors, lengths)
        tags, spans = (1 - share) * gold.tags, (1 - share) * gold.spans
        (grid, words), layout = vectors, SpanLayout.of(lengths)
        each = [teacher.scores(group, layout) for teacher in self._teachers]
        their_tags = [
            torch.stack(column).mean(0) for column in zip(*(t for t, _ in each), strict=True)
        ]
        their_spans = [scores for _, scores in each if scores is not None]
        # Softening shrinks gradients by the square of the temperature.
        weight = share * heat**2
        for head, theirs in zip(self.network.tag_heads(), their_tags, strict=True):
            ours, theirs = ((s.float() / heat).log_softmax(-1) for s in (head(words), theirs))
            tags = tags + weight * kl_div(ours, theirs, reduction="sum", log_target=True)
        if self.network.heads.spans:
            taught = torch.stack(their_spans).mean(0)
            our_spans = self.network.heads.spans(grid, layout)
            spans = spans + weight * tree_divergence(our_spans / heat, taught / heat, layout)
        return Losses(tags, spans, gold.functions)


def _shapes(module: nn.Module) -> dict[str, Size]:
    """Without the layer for function tags, which are each model's own."""
    weights = module.state_dict().items()
    return {name: value.shape for name, value in weights if not name.startswith("functions.")}
