"""The span losses, and their gradients, against sums and maxima over every labelled tree."""

from itertools import product

import pytest
import torch
from brute_force import all_trees, binary_trees

from ramura.chart.layout import SpanLayout
from ramura.model.span_losses import SPAN_LOSSES

GOLD = [{(0, 3): 1, (1, 2): 2}, {(0, 1): 2}]
LAYOUT = SpanLayout.of([3, 2])


def score_of(scores, number, labelled):
    return sum(scores[LAYOUT.index(number, *span), label] for span, label in labelled)


def by_enumeration(kind, scores, number, gold):
    length = LAYOUT.lengths[number]
    if kind == "treecrf":
        totals = [
            scores.new_zeros(()) + score_of(scores, number, zip(tree, labels, strict=True))
            for tree in all_trees(length)
            for labels in product((1, 2), repeat=len(tree))
        ]
        return torch.stack(totals).logsumexp(0) - score_of(scores, number, gold.items())
    rivals = [
        list(zip(tree, labels, strict=True))
        for tree in binary_trees(length)
        for labels in product((0, 1, 2), repeat=len(tree))
    ]
    return max(
        score_of(scores, number, rival) + sum(gold.get(span, 0) != label for span, label in rival)
        for rival in rivals
    ) - score_of(scores, number, gold.items())


def gold_columns():
    columns = torch.zeros(len(LAYOUT.start), dtype=torch.long)
    for number, gold in enumerate(GOLD):
        for span, label in gold.items():
            columns[LAYOUT.index(number, *span)] = label
    return columns


@pytest.mark.parametrize("kind", ["margin", "treecrf"])
@pytest.mark.parametrize("seed", range(3))
def test_loss_and_gradient_equal_enumeration(kind, seed):
    torch.manual_seed(seed)
    free = torch.randn(len(LAYOUT.start), 2, dtype=torch.float64, requires_grad=True)
    scores = torch.nn.functional.pad(free, (1, 0))
    ours = SPAN_LOSSES[kind](scores, gold_columns(), LAYOUT)
    expected = sum(by_enumeration(kind, scores, *numbered) for numbered in enumerate(GOLD))
    torch.testing.assert_close(ours, expected)
    gradients = (torch.autograd.grad(loss, free, retain_graph=True) for loss in (ours, expected))
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("kind", SPAN_LOSSES)
def test_sure_and_right_scores_cost_nothing(kind):
    scores = torch.nn.functional.one_hot(gold_columns(), 3) * 60.0 - 30
    scores[:, 0] = 0
    assert SPAN_LOSSES[kind](scores, gold_columns(), LAYOUT) == pytest.approx(0, abs=1e-4)
