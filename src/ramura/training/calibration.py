"""Fitting the temperatures that make a model's probabilities true on dev."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ramura.document.sentence import Sentence, is_tagged
from ramura.document.tree import Chain, Tree
from ramura.runtime.backend import Backend
from ramura.runtime.batches import Batcher
from ramura.runtime.logits import Logits, best_tree, log_odds, rescaled, softmax, tree_probabilities
from ramura.storage.metadata import Temperatures
from ramura.structs.layout import SpanLayout, span_count
from ramura.subwords.batch import Batch
from ramura.subwords.splitter import Splitter

# A larger dev set is sampled down to this many scores, which are all held in memory.
_MOST_SCORES = 40_000_000
_RANGE = math.log(20)
# A pull towards 1, which counts only where dev is tiny or has no errors.
_PULL = 0.1
_GOLDEN = (math.sqrt(5) - 1) / 2


def fit_temperatures(backend: Backend, splitter: Splitter, dev: Sequence[Sentence]) -> Temperatures:
    """Each minimises the Brier score of the predicted tags of a column, or of the brackets."""
    inventory = backend.inventory
    chains, tag_count = inventory.chains or (), sum(map(len, inventory.tags.values()))
    sample, room = [], _MOST_SCORES
    for index in np.random.default_rng(0).permutation(len(dev)):
        length = len(dev[index].words)
        if (size := span_count(length) * len(chains) + length * tag_count) <= room:
            sample.append(dev[index])
            room -= size

    def scored(batch: Batch) -> list[Logits]:
        return list(map(_remembered, backend.logits(batch, parse=True)))

    pieces = [splitter.split(one.words) for one in sample]
    pairs = list(
        zip(sample, Batcher(backend, splitter.settings).start(pieces, scored)(), strict=True)
    )
    tags = {}
    for column, (name, known) in enumerate(inventory.tags.items()):
        rows = [
            (row, known[row.argmax()] == tag)
            for one, logits in pairs
            if name in one.tags
            for row, tag in zip(logits.tags[column], one.tags[name], strict=True)
            if is_tagged(name, tag)
        ]
        tags[name] = _for_tags(*map(np.array, zip(*rows, strict=True))) if rows else 1.0
    return Temperatures(tags=tags, **_for_trees(pairs, chains))


def _remembered(logits: Logits) -> Logits:
    if logits.spans is None:
        return logits
    layout = SpanLayout.of([logits.length])
    scores = logits.spans(layout.start, layout.end)
    places = np.zeros((logits.length + 1,) * 2, np.int64)
    places[layout.start, layout.end] = np.arange(len(scores))
    return logits._replace(spans=lambda starts, ends: scores[places[starts, ends]])


def _for_tags(scores: Any, right: Any) -> float:
    return _fit(lambda heat: softmax(scores / heat)[0].max(-1), right)


def _for_trees(pairs: Sequence[tuple[Sentence, Logits]], chains: Sequence[Chain]) -> dict[str, Any]:
    parses, right, exact = [], [], []
    for one, (length, _, scorer, _) in pairs:
        if one.tree and scorer:
            spans = best_tree(scorer, length)
            tree = Tree.of_chains(spans, chains)
            parses.append((scorer, length, spans))
            right += tree.found_in(one.tree)
            exact.append(tree == one.tree)

    def probabilities(heat: float) -> tuple[list[float], list[float]]:
        found = [tree_probabilities(*parse, chains, heat) for parse in parses]
        return [whole for whole, _ in found], [share for _, own in found for share in own]

    heat = _fit(lambda heat: probabilities(heat)[1], right)
    trees, brackets = probabilities(heat)
    return {
        "spans": heat,
        "bracket_odds": fit_odds(brackets, right),
        "tree_odds": fit_odds(trees, exact),
    }


def fit_odds(probabilities: Sequence[float], right: Sequence[bool]) -> tuple[float, float]:
    """Platt scaling: a logistic regression on the log odds, by Newton's method.

    It is pulled towards changing nothing, and never reverses the order of two probabilities.
    """
    inputs = np.stack([log_odds(probabilities), np.ones(len(right))], 1)
    neutral, truth = np.array([1.0, 0.0]), np.array(right, float)

    def cost(weights: Any) -> float:
        odds = inputs @ weights
        return float(
            (np.logaddexp(0, odds) - truth * odds).sum() + ((weights - neutral) ** 2).sum() / 2
        )

    weights = neutral
    for _ in range(50):
        shares = np.array(rescaled(probabilities, *weights))
        gradient = inputs.T @ (shares - truth) + weights - neutral
        step = np.linalg.solve((inputs.T * shares * (1 - shares)) @ inputs + np.eye(2), gradient)
        tries = (weights - step / 2**halvings for halvings in range(20))
        weights = min([weights, *(one for one in tries if one[0] >= 0.01)], key=cost)
    return round(float(weights[0]), 3), round(float(weights[1]), 3)


def _fit(probabilities: Callable[[float], Any], right: Any) -> float:
    """A golden-section search over the temperature's logarithm."""

    def cost(point: float) -> float:
        errors = np.array(probabilities(math.exp(point)), float) - np.array(right, float)
        return float(errors @ errors + _PULL * point**2)

    if not len(right):
        return 1.0
    far, near = -_RANGE, _RANGE
    best = far + _GOLDEN * (near - far)
    lowest = cost(best)
    while abs(near - far) > 0.02:
        other = far + _GOLDEN * (best - far)
        if (found := cost(other)) < lowest:
            near, best, lowest = best, other, found
        else:
            far, near = near, other
    return round(math.exp(best), 3)
