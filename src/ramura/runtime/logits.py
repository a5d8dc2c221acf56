"""From a sentence's raw scores to its best tree, and to the probabilities of what it holds."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ramura.document.sentence import Confidence
from ramura.document.tree import Chain
from ramura.model.annotation import Annotation
from ramura.storage.metadata import Inventory, Temperatures
from ramura.structs.cpu import cky, inside_outside
from ramura.structs.layout import Indices, LabelledSpan, SpanLayout

Scores = NDArray[np.float32]
SpanScorer = Callable[[Indices, Indices], Scores]
"""From the starts and ends of some spans to (spans, chains). The empty label scores 0."""

# Spans are scored this many at a time: their hidden vectors then fit the processor's cache.
_CHUNK = 512


class Logits(NamedTuple):
    length: int
    tags: list[Scores]
    """For each column, (words, tags)."""
    spans: SpanScorer | None = None
    functions: SpanScorer | None = None
    """The same, for the inventory's function tags."""


def average(members: Sequence[Logits]) -> Logits:
    """Mean scores. Over tags and over trees, that is the geometric mean of the distributions."""
    scorers = [member.spans for member in members if member.spans]

    def spans(starts: Indices, ends: Indices) -> Scores:
        return np.mean([scorer(starts, ends) for scorer in scorers], 0)

    tags = [np.mean(column, 0) for column in zip(*(member.tags for member in members), strict=True)]
    return Logits(members[0].length, tags, spans if scorers else None, members[0].functions)


def softmax(scores: Scores) -> tuple[Scores, Scores]:
    """Each row's shares, and its log-sum-exp."""
    peaks = scores.max(-1, keepdims=True)
    weights = np.exp(scores - peaks)
    totals = weights.sum(-1, keepdims=True)
    return weights / totals, (peaks + np.log(totals))[:, 0]


def _chunks(scorer: SpanScorer, layout: SpanLayout) -> Iterator[tuple[slice, Scores]]:
    for first in range(0, len(layout.start), _CHUNK):
        part = slice(first, first + _CHUNK)
        yield part, scorer(layout.start[part], layout.end[part])


def best_tree(scorer: SpanScorer, length: int) -> list[LabelledSpan]:
    layout = SpanLayout.of([length])
    best, chains = np.empty(len(layout.start)), np.empty_like(layout.start)
    for part, scores in _chunks(scorer, layout):
        best[part], chains[part] = scores.max(-1), scores.argmax(-1)
    chosen = cky(best.clip(min=0), layout.lengths)
    return layout.by_sentence(chosen, np.where(best[chosen] > 0, chains[chosen], -1))[0]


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


def log_odds(probabilities: Sequence[float]) -> NDArray[np.float64]:
    """Scores are float32, so odds past a million are rounding error."""
    shares = np.clip(probabilities, 1e-300, 1 - 1e-6)
    return np.log(shares) - np.log1p(-shares)


def rescaled(probabilities: Sequence[float], slope: float, shift: float) -> list[float]:
    return np.exp(-np.logaddexp(0, -slope * log_odds(probabilities) - shift)).tolist()


def annotate(
    logits: Logits, inventory: Inventory, temperatures: Temperatures | None = None
) -> Annotation:
    """The best answer. Given temperatures, it comes with its probabilities."""
    tags = [scores.argmax(-1).tolist() for scores in logits.tags]
    tree = best_tree(logits.spans, logits.length) if logits.spans else None
    if temperatures is None:
        return Annotation(tags, tree)
    columns = {
        name: tuple(softmax(scores / temperatures.tags.get(name, 1))[0].max(-1).tolist())
        for name, scores in zip(inventory.tags, logits.tags, strict=True)
    }
    if logits.spans is None or tree is None:
        return Annotation(tags, tree, Confidence.of_tags(columns))
    whole, brackets = tree_probabilities(
        logits.spans, logits.length, tree, inventory.chains or (), temperatures.spans
    )
    brackets = rescaled(brackets, *temperatures.bracket_odds)
    # A tree is no likelier than any of its brackets.
    whole = min([*rescaled([whole], *temperatures.tree_odds), *brackets])
    return Annotation(tags, tree, Confidence(whole, columns, tuple(brackets)))
