"""A model that learns from a teacher as well as from gold annotation."""

from collections.abc import Sequence

from torch import Size, Tensor, nn
from torch.nn.functional import kl_div

from ramura.chart.layout import SpanLayout
from ramura.model.span_losses import tree_divergence
from ramura.training.data import Treebank
from ramura.training.learner import Learner
from ramura.training.recipe import StudentRecipe
from ramura.training.teacher import Teacher


class Student(Learner):
    """Distributions are over words and spans, so the two models need not share a tokenizer."""

    recipe: StudentRecipe
    _teacher: Teacher

    def __init__(self, recipe: StudentRecipe, treebank: Treebank) -> None:
        super().__init__(recipe, treebank)
        self.slow_advice = "Use a GPU, fewer --epochs or --layers, or less --text"

    def learn_from(self, teacher: Teacher) -> None:
        """The teacher must have read ``examples``. Heads of its shape start from its weights."""
        self._teacher = teacher
        for name, head in self.network.heads.named_children():
            twin = getattr(teacher.heads, name)
            if twin is not None and _shapes(head) == _shapes(twin):
                head.load_state_dict(twin.state_dict())

    def _losses(
        self, group: Sequence[int], vectors: tuple[Tensor, Tensor], lengths: list[int]
    ) -> tuple[Tensor, Tensor]:
        heat, share = self.recipe.temperature, self.recipe.teacher_share
        tags, spans = ((1 - share) * loss for loss in super()._losses(group, vectors, lengths))
        (grid, words), layout = vectors, SpanLayout.of(lengths)
        their_tags, their_spans = self._teacher.scores(group, layout)
        # Softening shrinks gradients by the square of the temperature.
        weight = share * heat**2
        for head, theirs in zip(self.network.tag_heads(), their_tags, strict=True):
            ours, theirs = ((s.float() / heat).log_softmax(-1) for s in (head(words), theirs))
            tags = tags + weight * kl_div(ours, theirs, reduction="sum", log_target=True)
        if self.network.heads.spans and their_spans is not None:
            our_spans = self.network.heads.spans(grid, layout)
            spans = spans + weight * tree_divergence(our_spans / heat, their_spans / heat, layout)
        return tags, spans


def _shapes(module: nn.Module) -> dict[str, Size]:
    return {name: value.shape for name, value in module.state_dict().items()}
