"""The span losses, and their gradients, against sums and maxima over every labelled tree."""

from itertools import product

import pytest
import torch
from brute_force import all_trees, binary_trees

from ramura.tasks.constituency.losses import SPAN_LOSSES, tree_divergence
from ramura.tasks.structs.layout import SpanLayout

GOLD = [{(0, 3): 1, (1, 2): 2}, {(0, 1): 2}]
LAYOUT = SpanLayout.of([3, 2])


def score_of(scores, number, labelled):
    return sum(scores[LAYOUT.index(number, *span), label] for span, label in labelled)


def every_total(scores, number):
    totals = [
        scores.new_zeros(()) + score_of(scores, number, zip(tree, labels, strict=True))
        for tree in all_trees(LAYOUT.lengths[number])
        for labels in product((1, 2), repeat=len(tree))
    ]
    return torch.stack(totals)


def by_enumeration(kind, scores, number, gold):
    length = LAYOUT.lengths[number]
    if kind == "treecrf":
        return every_total(scores, number).logsumexp(0) - score_of(scores, number, gold.items())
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


def test_tree_divergence_equals_enumeration():
    torch.manual_seed(0)
    free = torch.randn(len(LAYOUT.start), 2, dtype=torch.float64, requires_grad=True)
    scores, teacher = (torch.nn.functional.pad(s, (1, 0)) for s in (free, torch.randn_like(free)))
    ours, expected = tree_divergence(scores, teacher, LAYOUT), 0
    for number in range(2):
        theirs, own = (every_total(s, number).log_softmax(0) for s in (teacher, scores))
        expected += (theirs.exp() * (theirs - own)).sum()
    torch.testing.assert_close(ours, expected)
    gradients = (torch.autograd.grad(loss, free, retain_graph=True) for loss in (ours, expected))
    torch.testing.assert_close(*gradients)
