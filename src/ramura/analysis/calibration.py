"""Whether answers given with probability p are right p of the time."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ramura.document.sentence import Sentence, is_tagged

BINS = 10

Record = dict[str, Any]


def reliability(outcomes: Sequence[tuple[float, bool]]) -> Record:
    """Bins of equal width, and the expected calibration error: their mean gap, by their counts."""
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


def calibration(gold: Iterable[Sentence], predicted: Iterable[Sentence]) -> dict[str, Record]:
    """For brackets, whole trees and each column's tags, as far as they have probabilities."""
    outcomes: dict[str, list[tuple[float, bool]]] = {"brackets": [], "trees": []}
    for truth, answer in zip(gold, predicted, strict=True):
        if not answer.words:
            continue
        if not (known := answer.confidence):
            return {}  # The sentences that have them could be the easy ones.
        if truth.tree and answer.tree and len(known.brackets) == len(answer.tree.brackets):
            found = answer.tree.found_in(truth.tree)
            outcomes["brackets"] += zip(known.brackets, found, strict=True)
            outcomes["trees"].append((known.sentence, answer.tree == truth.tree))
        for column in filter(truth.tags.__contains__, known.tags):
            rows = zip(known.tags[column], answer.column(column), truth.tags[column], strict=True)
            outcomes.setdefault(f"{column} tags", []).extend(
                (share, tag == right) for share, tag, right in rows if is_tagged(column, right)
            )
    return {name: reliability(found) for name, found in outcomes.items() if found}
