"""Whether answers given with probability p are right p of the time."""

from collections.abc import Container, Iterable, Sequence
from typing import Any

import numpy as np

from ramura.analysis.answers import DEPENDENCIES, LEMMAS, answers
from ramura.data.sentence import Sentence

BINS = 10

Record = dict[str, Any]


def reliability(outcomes: Sequence[tuple[float, bool]]) -> Record:
    """Bin (probability, is right) pairs by probability, in bins of equal width.

    ``error`` is the expected calibration error: the gap between a bin's mean probability and its
    share of right answers, averaged over the bins in proportion to their counts.
    """
    shares, right = np.array(outcomes, float).T
    bins = np.minimum((shares * BINS).astype(int), BINS - 1)
    rows = [
        {
            "low": index / BINS,
            "high": (index + 1) / BINS,
            "count": int(inside.sum()),
            "confidence": float(shares[inside].mean()),
            "right": float(right[inside].mean()),
        }
        for index in range(BINS)
        if (inside := bins == index).any()
    ]
    error = sum(row["count"] * abs(row["confidence"] - row["right"]) for row in rows) / len(shares)
    return {"count": len(shares), "error": error, "bins": rows}


def calibration(
    gold: Iterable[Sentence], predicted: Iterable[Sentence], layers: Container[str]
) -> dict[str, Record]:
    """The reliability of each of the scored ``layers`` that has probabilities.

    A failed parse states no probability, so it is left out.
    """
    outcomes: dict[str, list[tuple[float, bool]]] = {"brackets": [], "trees": []}
    for truth, guess in zip(gold, predicted, strict=True):
        if not guess.words:
            continue
        if not (known := guess.confidence):
            return {}  # The sentences that do have probabilities could be the easy ones.
        if truth.tree and guess.tree and len(known.brackets) == len(guess.tree.brackets):
            found = guess.tree.found_in(truth.tree)
            outcomes["brackets"] += zip(known.brackets, found, strict=True)
            outcomes["trees"].append((known.sentence, guess.tree == truth.tree))
        stated = [(f"{column} tags", column, shares) for column, shares in known.tags.items()]
        stated += [("lemmas", LEMMAS, known.lemmas), ("arcs", DEPENDENCIES, known.arcs)]
        for name, layer, shares in stated:
            if shares and layer in layers:
                pairs = ((shares[one.position], one.right) for one in answers(truth, guess, layer))
                outcomes.setdefault(name, []).extend(pairs)
    return {name: reliability(found) for name, found in outcomes.items() if found}
