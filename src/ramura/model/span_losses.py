"""Three ways to train span scores.

Each takes packed ``scores`` (spans, 1 + chains), whose first column is the empty label's 0, and
the ``gold`` column of each span. Each gives the sum over the batch's sentences.
"""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ramura.chart.cpu import cky, inside_outside
from ramura.chart.layout import SpanLayout

SpanLoss = Literal["margin", "cross_entropy", "treecrf"]


def span_cross_entropy(scores: Tensor, gold: Tensor, layout: SpanLayout) -> Tensor:
    """Each span is a classification of its own."""
    return cross_entropy(scores, gold, reduction="sum")


def margin(scores: Tensor, gold: Tensor, layout: SpanLayout) -> Tensor:
    """max over trees of (score + Hamming cost), less the gold tree's score.

    The gold tree is among the rivals and costs nothing, so this is never below 0.
    """
    cost = torch.ones_like(scores).scatter_(1, gold[:, None], 0.0)
    best = (scores + cost).max(-1).values
    rival = cky(best.detach().cpu().double().numpy(), layout.lengths)
    rival_score = best.index_select(0, torch.from_numpy(rival).to(best.device)).sum()
    return rival_score - scores.gather(1, gold[:, None]).sum()


def tree_crf(scores: Tensor, gold: Tensor, layout: SpanLayout) -> Tensor:
    """The negative log probability of the gold tree among all trees."""
    labelled = scores[:, 1:].logsumexp(-1)
    partitions, marginals = inside_outside(labelled.detach().cpu().double().numpy(), layout.lengths)
    # The marginals are the gradient of the log partition: this term is 0 and has that gradient.
    slope = (torch.from_numpy(marginals).to(labelled) * (labelled - labelled.detach())).sum()
    return float(partitions.sum()) + slope - scores.gather(1, gold[:, None]).sum()


SPAN_LOSSES: dict[SpanLoss, Callable[[Tensor, Tensor, SpanLayout], Tensor]] = {
    "margin": margin,
    "cross_entropy": span_cross_entropy,
    "treecrf": tree_crf,
}
