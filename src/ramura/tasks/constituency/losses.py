"""Three ways to train span scores on gold trees, and one to train them on a teacher's.

Each takes packed ``scores`` (spans, 1 + chains), whose first column is the empty label's 0, and
the ``gold`` column of each span. Each gives the sum over the batch's sentences.
"""

from collections.abc import Callable

from torch import Tensor
from torch.nn.functional import cross_entropy

from ramura.tasks.constituency.options import SpanLoss
from ramura.tasks.structs.layout import SpanLayout
from ramura.tasks.structs.tensors import cost_augmented_cky, inside_outside


def span_cross_entropy(scores: Tensor, gold: Tensor, layout: SpanLayout) -> Tensor:
    """Each span is a classification of its own."""
    return cross_entropy(scores, gold, reduction="sum")


def margin(scores: Tensor, gold: Tensor, layout: SpanLayout) -> Tensor:
    """max over trees of (score + Hamming cost), less the gold tree's score.

    The gold tree is among the rivals and costs nothing, so this is never below 0.
    """
    spans, labels = cost_augmented_cky(scores, gold, layout)
    rival = scores.index_select(0, spans).gather(1, labels[:, None]).sum()
    return rival + (labels != gold[spans]).sum() - scores.gather(1, gold[:, None]).sum()


def _log_partition(scores: Tensor, layout: SpanLayout) -> Tensor:
    labelled = scores[:, 1:].logsumexp(-1)
    partitions, marginals = inside_outside(labelled, layout)
    # The marginals are the gradient of the log partition: this term is 0 and has that gradient.
    return partitions.sum() + (marginals * (labelled - labelled.detach())).sum()


def tree_crf(scores: Tensor, gold: Tensor, layout: SpanLayout) -> Tensor:
    """The negative log probability of the gold tree among all trees."""
    return _log_partition(scores, layout) - scores.gather(1, gold[:, None]).sum()


def tree_divergence(scores: Tensor, teacher: Tensor, layout: SpanLayout) -> Tensor:
    """KL(teacher ‖ scores), between the two distributions over whole trees.

    A tree's score is a sum over spans, so its mean under the teacher needs only marginals.
    """
    partitions, marginals = inside_outside(teacher[:, 1:].logsumexp(-1), layout)
    shares = marginals[:, None] * teacher[:, 1:].softmax(-1)
    gap = (shares * (teacher - scores)[:, 1:]).sum()
    return gap + _log_partition(scores, layout) - partitions.sum()


SPAN_LOSSES: dict[SpanLoss, Callable[[Tensor, Tensor, SpanLayout], Tensor]] = {
    "margin": margin,
    "cross_entropy": span_cross_entropy,
    "treecrf": tree_crf,
}
