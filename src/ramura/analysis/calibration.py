"""Whether answers given with probability p are right p of the time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ramura.analysis.answers import answers
from ramura.analysis.inputs import System
from ramura.data.layers import NAMED_LAYERS, TREE
from ramura.data.tree import Tree

_BINS = 10


@dataclass(frozen=True)
class Bin:
    low: float
    high: float
    count: int
    confidence: float
    right: float


@dataclass(frozen=True)
class Reliability:
    count: int
    error: float
    """The expected calibration error: the gap between a bin's mean probability and its share of
    right answers, averaged over the bins in proportion to their counts."""
    bins: list[Bin]


def reliability(outcomes: Sequence[tuple[float, bool]]) -> Reliability:
    """Bin (probability, is right) pairs by probability, in bins of equal width."""
    shares, right = np.array(outcomes, float).T
    places, bins = np.minimum((shares * _BINS).astype(int), _BINS - 1), []
    for index in np.unique(places).tolist():
        inside = places == index
        means = float(shares[inside].mean()), float(right[inside].mean())
        bins.append(Bin(index / _BINS, (index + 1) / _BINS, int(inside.sum()), *means))
    error = sum(one.count * abs(one.confidence - one.right) for one in bins) / len(shares)
    return Reliability(len(shares), error, bins)


def calibration(system: System) -> dict[str, Reliability]:
    """For each scored layer that has probabilities. A failed parse states none, and is left out."""
    outcomes: dict[str, list[tuple[float, bool]]] = defaultdict(list, brackets=[], trees=[])
    for gold, predicted in system.pairs:
        if not predicted.words:
            continue
        if not (known := predicted.confidence):
            return {}  # The sentences that do have probabilities could be the easy ones.
        for layer, shares in known.by_layer().items():
            if layer not in system.layers:
                continue
            name = f"{layer} tags" if layer in known.tags else NAMED_LAYERS.get(layer, layer)
            truth, guess = gold.annotation().get(layer), predicted.annotation().get(layer)
            if not isinstance(guess, Tree):
                found = answers(gold, predicted, layer)
                outcomes[name] += ((shares[one.position], one.right) for one in found)
            elif isinstance(truth, Tree) and len(shares) == len(guess.brackets):
                outcomes[name] += zip(shares, guess.found_in(truth), strict=True)
                if layer == TREE:
                    outcomes["trees"].append((known.sentence, guess == truth))
    return {name: reliability(found) for name, found in outcomes.items() if found}
