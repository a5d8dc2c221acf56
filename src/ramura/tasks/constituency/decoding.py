"""From a sentence's span scores to its best tree, and to the probabilities of its brackets."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ramura.data.tree import Chain, Span, Tree
from ramura.tasks.base.calibration import fit_odds, fit_temperature, rescaled, softmax
from ramura.tasks.structs.layout import Indices, LabelledSpan, SpanLayout, span_count

Scores = NDArray[np.float32]
SpanScorer = Callable[[Indices, Indices], Scores]
"""From the starts and ends of some spans to (spans, labels). The empty label scores 0."""

# Spans are scored this many at a time: their hidden vectors then fit the processor's cache.
_CHUNK = 512
# Calibration holds span scores in memory, and uses only as many dev trees as have this many.
_MOST_SCORES = 40_000_000


class Parse(NamedTuple):
    spans: list[LabelledSpan]
    confidence: tuple[float, list[float]] | None = None
    """The probability of the tree, and of each bracket."""
    function_scores: Mapping[Span, Any] | None = None


def _chunks(scorer: SpanScorer, layout: SpanLayout) -> Iterator[tuple[slice, Scores]]:
    for first in range(0, len(layout.start), _CHUNK):
        part = slice(first, first + _CHUNK)
        yield part, scorer(layout.start[part], layout.end[part])


def best_tree(scorer: SpanScorer, length: int) -> list[LabelledSpan]:
    from ramura.tasks.structs.cpu import cky  # numba is slow to import, and scoring needs none.

    layout = SpanLayout.of_one(length)
    best, chains = np.empty(len(layout.start)), np.empty_like(layout.start)
    for part, scores in _chunks(scorer, layout):
        chains[part] = own = scores.argmax(-1)
        best[part] = scores[np.arange(len(own)), own]
    chosen = cky(np.maximum(best, 0), layout.lengths)
    chosen = chosen[best[chosen] > 0]
    columns = (column[chosen].tolist() for column in (layout.start, layout.end, chains))
    return list(zip(*columns, strict=True))


def tree_probabilities(
    scorer: SpanScorer,
    length: int,
    tree: Sequence[LabelledSpan],
    chains: Sequence[Chain],
    temperature: float,
) -> tuple[float, list[float]]:
    """The probability of a tree, and of each of its brackets in order.

    A bracket is in every tree whose chain on that span holds its label. The second ``NP`` of a
    chain needs a chain that holds two.
    """
    from ramura.tasks.structs.cpu import inside_outside

    layout = SpanLayout.of([length])
    labelled = np.empty(len(layout.start))
    for part, scores in _chunks(scorer, layout):
        labelled[part] = softmax(scores / temperature)[1]
    (partition,), marginals = inside_outside(labelled, layout.lengths)
    total, brackets = 0.0, []
    if tree:
        starts, ends, _ = np.array(tree).T.copy()
        scores = scorer(starts, ends) / temperature
        for (start, end, own), row, shares in zip(tree, scores, softmax(scores)[0], strict=True):
            total += float(row[own])
            for depth, label in enumerate(chains[own]):
                needed = chains[own][: depth + 1].count(label)
                holders = [chain.count(label) >= needed for chain in chains]
                marginal = marginals[layout.index(0, start, end)]
                brackets.append(min(1.0, float(marginal * shares[holders].sum())))
    return min(1.0, float(np.exp(total - partition))), brackets


def calibrated_probabilities(
    scorer: SpanScorer,
    length: int,
    tree: Sequence[LabelledSpan],
    chains: Sequence[Chain],
    calibration: Mapping[str, float],
) -> tuple[float, list[float]]:
    value = calibration.get
    whole, brackets = tree_probabilities(scorer, length, tree, chains, value("temperature", 1))
    brackets = rescaled(brackets, value("bracket_slope", 1), value("bracket_shift", 0))
    (whole,) = rescaled([whole], value("tree_slope", 1), value("tree_shift", 0))
    return min([whole, *brackets]), brackets  # A tree is no likelier than any of its brackets.


def calibrate(
    dev: Sequence[tuple[Tree, SpanScorer, int]], chains: Sequence[Chain]
) -> dict[str, float]:
    """A temperature, then Platt scaling, from gold trees with their scorers and lengths."""
    parses, right, exact, room = [], [], [], _MOST_SCORES
    for gold, scorer, length in dev:
        if (size := span_count(length) * len(chains)) <= room:
            room, scorer = room - size, _cached(scorer, length)
            parses.append((scorer, length, best_tree(scorer, length)))
            tree = Tree.of_chains(parses[-1][2], chains)
            right += tree.found_in(gold)
            exact.append(tree == gold)

    def probabilities(temperature: float) -> tuple[list[float], list[float]]:
        found = [tree_probabilities(*parse, chains, temperature) for parse in parses]
        return [whole for whole, _ in found], [share for _, own in found for share in own]

    temperature = fit_temperature(lambda tried: probabilities(tried)[1], right)
    trees, brackets = probabilities(temperature)
    names = ("temperature", "bracket_slope", "bracket_shift", "tree_slope", "tree_shift")
    values = (temperature, *fit_odds(brackets, right), *fit_odds(trees, exact))
    return dict(zip(names, values, strict=True))


def _cached(scorer: SpanScorer, length: int) -> SpanScorer:
    layout = SpanLayout.of([length])
    scores = scorer(layout.start, layout.end)
    rows = np.zeros((length + 1, length + 1), np.int64)
    rows[layout.start, layout.end] = np.arange(len(scores))
    return lambda starts, ends: scores[rows[starts, ends]]
