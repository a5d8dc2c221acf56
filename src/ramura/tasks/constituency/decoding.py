"""From a batch's span scores to its best trees, and to the probabilities of brackets."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramura.data.tree import Chain, Tree
from ramura.tasks.base.arrays import Scores, best_of_rows, is_on_host, joined, log_totals, on_host
from ramura.tasks.base.calibration import fit_odds, fit_temperature, rescaled, softmax
from ramura.tasks.structs import cpu
from ramura.tasks.structs.layout import Indices, SpanLayout

SpanScorer = Callable[[Indices, Indices, Indices], Scores]
"""From some spans' sentences, starts and ends to (spans, labels). The empty label scores 0."""
ScoredTree = tuple[Tree, NDArray[Any], int]
"""A gold tree, the scores of its sentence's spans, and the sentence's length."""

# Spans are scored this many at a time. On the host, their hidden vectors then fit the cache.
_CHUNK, _GPU_CHUNK = 256, 100_000
# What a span gains if a tree must have it: more than all other spans together can.
_KEPT_BONUS = 1e5


class Chart:
    """All the spans of a batch. Of a span's scores, only a summary is ever held."""

    def __init__(
        self, scorer: SpanScorer, lengths: Sequence[int], chains: tuple[Chain, ...]
    ) -> None:
        self._scorer, self._chains, self._layout = scorer, chains, SpanLayout.of(lengths)

    def _chunks(self) -> Iterator[Scores]:
        layout, first, size = self._layout, 0, _CHUNK
        while first < len(layout.start):
            part = slice(first, first + size)
            yield (
                scores := self._scorer(layout.sentence[part], layout.start[part], layout.end[part])
            )
            first, size = first + size, _CHUNK if is_on_host(scores) else _GPU_CHUNK

    def decode(
        self, kept: Sequence[Tree] = (), temperature: float | None = None
    ) -> list[list[tuple[int, int, int]]]:
        """The labelled spans of each best tree that crosses no ``kept`` bracket, parents first.

        With a ``temperature``, the same pass over the scores prepares for ``probabilities``.
        """
        summaries = [
            (*best_of_rows(scores), *([log_totals(scores / temperature)] if temperature else []))
            for scores in self._chunks()
        ]
        best, labels, *totals = map(joined, zip(*summaries, strict=True))
        gains, places = best.clip(min=0), self._places(kept)
        if len(places):
            gains = on_host(gains).astype(np.float64)
            gains[places] = _KEPT_BONUS
        if temperature:
            self._weigh(totals[0], temperature, kept)
        chosen = _cky(gains, self._layout)
        labels = np.where(on_host(best[chosen]) > 0, on_host(labels[chosen]), -1)
        return self._layout.by_sentence(chosen, labels)

    def _places(self, trees: Sequence[Tree]) -> Indices:
        """Where each bracket of these trees lies in the layout."""
        spans = [(n, start, end) for n, tree in enumerate(trees) for _, start, end in tree.brackets]
        return self._layout.index(*np.array(spans, np.int64).reshape(-1, 3).T)

    def weigh(self, temperature: float) -> None:
        """Prepare for ``probabilities``."""
        totals = [log_totals(scores / temperature) for scores in self._chunks()]
        self._weigh(joined(totals), temperature, ())

    def _weigh(self, totals: Scores, temperature: float, kept: Sequence[Tree]) -> None:
        self._temperature, self._kept = temperature, self._places(kept)
        if len(self._kept):
            totals = on_host(totals).astype(np.float64)
            totals[self._kept] = _KEPT_BONUS
        self._partitions, self._marginals = _inside_outside(totals, self._layout)

    def probabilities(self, trees: Sequence[Tree]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The probability of each tree, and of all their brackets in order.

        A bracket is in every tree whose chain on that span holds its label. The second ``NP`` of a
        chain needs a chain that holds two.
        """
        layout, places = self._layout, self._places(trees)
        if not len(places):
            return np.exp(-self._partitions), np.zeros(0)
        spans = layout.sentence[places], layout.start[places], layout.end[places]
        scores = on_host(self._scorer(*spans)) / self._temperature
        indices, holders = _holders(self._chains)
        none = np.zeros(len(self._chains), bool)
        chains = [chain for tree in trees for chain in tree.chains().values()]
        holding = [
            holders.get((label, chain[:depth].count(label) + 1), none)
            for chain in chains
            for depth, label in enumerate(chain)
        ]
        brackets = self._marginals[places] * (softmax(scores)[0] * np.array(holding)).sum(-1)
        firsts = np.cumsum([0, *map(len, chains[:-1])])
        labels = np.array([indices.get(chain, -1) for chain in chains])
        own = np.where(labels < 0, -np.inf, scores[firsts, labels].astype(np.float64))
        own[np.isin(places[firsts], self._kept)] = _KEPT_BONUS
        totals = np.bincount(spans[0][firsts], own, len(trees))
        return np.exp(totals - self._partitions).clip(max=1), brackets.clip(max=1)


@lru_cache(maxsize=16)
def _holders(chains: tuple[Chain, ...]) -> tuple[dict[Chain, int], dict[tuple[str, int], Any]]:
    """Each chain's index; and for a label and a count, which chains have it at least so often."""
    counts = list(map(Counter, chains))
    needs = {(label, n + 1) for own in counts for label in own for n in range(own[label])}
    holders = {(label, n): np.array([own[label] >= n for own in counts]) for label, n in needs}
    return {chain: index for index, chain in enumerate(chains)}, holders


def _cky(scores: Scores, layout: SpanLayout) -> Indices:
    if is_on_host(scores):
        return cpu.cky(scores.astype(np.float64), layout.lengths)
    from ramura.tasks.structs import tensors  # An export runs without torch.

    return on_host(tensors.cky(scores, layout))


def _inside_outside(scores: Scores, layout: SpanLayout) -> tuple[NDArray[Any], NDArray[Any]]:
    if is_on_host(scores):
        return cpu.inside_outside(scores.astype(np.float64), layout.lengths)
    from ramura.tasks.structs import tensors

    partitions, marginals = tensors.inside_outside(scores, layout)
    return on_host(partitions), on_host(marginals)


def calibrated_probabilities(
    chart: Chart, trees: Sequence[Tree], calibration: Mapping[str, float]
) -> tuple[Sequence[float], Sequence[tuple[float, ...]]]:
    """The probability of each tree, and of each tree's brackets."""
    value, (wholes, shares) = calibration.get, chart.probabilities(trees)
    each = iter(rescaled(shares, value("bracket_slope", 1), value("bracket_shift", 0)))
    brackets = [tuple(next(each) for _ in tree.brackets) for tree in trees]
    return rescaled(wholes, value("tree_slope", 1), value("tree_shift", 0)), brackets


def parsed(dev: Sequence[ScoredTree], chains: tuple[Chain, ...]) -> tuple[Chart, list[Tree]]:
    """The chart of these scores, and its best trees."""
    _, parts, lengths = zip(*dev, strict=True)
    table, layout = np.concatenate(parts), SpanLayout.of(lengths)
    chart = Chart(lambda *spans: table[layout.index(*spans)], lengths, chains)
    return chart, [Tree.of_chains(spans, chains) for spans in chart.decode()]


def calibrate(dev: Sequence[ScoredTree], chains: tuple[Chain, ...]) -> dict[str, float]:
    """A temperature, then Platt scaling."""
    golds = [gold for gold, _, _ in dev]
    chart, trees = parsed(dev, chains)
    right = [
        found for tree, gold in zip(trees, golds, strict=True) for found in tree.found_in(gold)
    ]
    exact = [tree == gold for tree, gold in zip(trees, golds, strict=True)]

    def probabilities(temperature: float) -> tuple[NDArray[Any], NDArray[Any]]:
        chart.weigh(temperature)
        return chart.probabilities(trees)

    temperature = fit_temperature(lambda tried: probabilities(tried)[1], right)
    wholes, brackets = probabilities(temperature)
    names = ("temperature", "bracket_slope", "bracket_shift", "tree_slope", "tree_shift")
    values = (temperature, *fit_odds(brackets, right), *fit_odds(wholes, exact))
    return dict(zip(names, values, strict=True))
