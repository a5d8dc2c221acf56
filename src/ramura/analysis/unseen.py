"""Are unseen words tagged as well as rarely seen ones?"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ramura.analysis.bootstrap import percentile_interval, resampled_totals
from ramura.analysis.odds import (
    Estimate,
    Floats,
    equivalence_p,
    log_odds_ratios,
    mantel_haenszel,
    woolf,
)
from ramura.analysis.words import Word

MIN_WORDS = 10
Record = dict[str, Any]


def _counts(words: Sequence[Word], keys: Sequence[str], top: int) -> Floats:
    """Counts of the words, with the shape (distinct keys, frequencies 0 to top, right or wrong)."""
    rows = {key: row for row, key in enumerate(dict.fromkeys(keys))}
    counts = np.zeros((max(1, len(rows)), top + 1, 2))
    for word, key in zip(words, keys, strict=True):
        counts[rows[key], word.frequency, int(not word.correct)] += 1
    return counts


def _tables(counts: Floats) -> Floats:
    """From (..., frequency, 2) to a table for each k from 1: (..., k, 2, 2)."""
    seen = counts[..., 1:, :].cumsum(axis=-2)
    return np.stack([seen, np.broadcast_to(counts[..., :1, :], seen.shape)], axis=-2)


def odds_ratio_curve(
    words: Sequence[Word], *, max_frequency: int, margin: float, samples: int, seed: int
) -> list[Record]:
    """For each k, compare content words seen 1 to k times with unseen ones."""
    words = [w for w in words if w.word_class == "content" and w.frequency <= max_frequency]
    by_type = _counts(words, [word.type for word in words], max_frequency)
    by_category = _tables(_counts(words, [word.category for word in words], max_frequency))
    types = _tables((by_type.sum(axis=-1, keepdims=True) > 0).sum(axis=0))
    resampled = log_odds_ratios(_tables(resampled_totals(by_type, samples=samples, seed=seed)))
    return [
        {"max_frequency": index + 1}
        | _point(table, types[index, :, 0], resampled[:, index], by_category[:, index], margin)
        for index, table in enumerate(_tables(by_type.sum(axis=0)))
    ]


def _point(
    table: Floats, types: Floats, resampled: Floats, strata: Floats, margin: float
) -> Record:
    point: Record = {
        name: {"count": int(row.sum()), "correct": int(row[0]), "types": int(distinct)}
        for name, row, distinct in zip(("seen", "unseen"), table, types, strict=True)
    }
    point["zero_cell"] = bool((table == 0).any())
    reason = None
    if table.sum(axis=1).min() < MIN_WORDS:
        reason = f"fewer than {MIN_WORDS} words in a group"
    elif not table.sum(axis=0).all():
        reason = "every word is right" if table[0, 0] else "every word is wrong"
    point["not_estimable"] = reason
    if reason:
        blank = ("odds_ratio", "low", "high", "type_bootstrap", "mantel_haenszel", "equivalence")
        return point | dict.fromkeys(blank)
    estimate, stratified = woolf(table), mantel_haenszel(strata)
    # Resampling cannot put a word into an empty cell, so its interval would be too narrow.
    low, high = map(math.exp, percentile_interval(resampled))
    cautious = Estimate(estimate.log, max(estimate.error, float(resampled.std())))
    p_value = equivalence_p(cautious, margin)
    return point | {
        **estimate.interval(),
        "type_bootstrap": None if point["zero_cell"] else {"low": low, "high": high},
        "mantel_haenszel": stratified and stratified.interval(),
        "equivalence": {"margin": margin, "p_value": p_value, "equivalent": p_value < 0.05},
    }
