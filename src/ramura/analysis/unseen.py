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
    """(keys, frequency 0 to top, right or wrong)."""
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
    """For each k, content words of frequency 1 to k against those of frequency 0."""
    words = [w for w in words if w.word_class == "content" and w.frequency <= max_frequency]
    by_type = _counts(words, [word.type for word in words], max_frequency)
    by_category = _tables(_counts(words, [word.category for word in words], max_frequency))
    resampled = log_odds_ratios(_tables(resampled_totals(by_type, samples=samples, seed=seed)))
    return [
        {"max_frequency": index + 1}
        | _point(table, resampled[:, index], by_category[:, index], margin)
        for index, table in enumerate(_tables(by_type.sum(axis=0)))
    ]


def _point(table: Floats, resampled: Floats, strata: Floats, margin: float) -> Record:
    point: Record = {
        name: {"count": int(row.sum()), "correct": int(row[0])}
        for name, row in zip(("seen", "unseen"), table, strict=True)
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


def verdict(point: Record) -> str:
    """One point of the curve in plain words, by the wider of its two intervals."""
    k = point["max_frequency"]
    rare = "words seen once" if k == 1 else f"words seen 1 to {k} times"
    if point["not_estimable"]:
        return (
            f"Not estimable: {point['not_estimable']} ({point['unseen']['count']:,} unseen content "
            f"words, {point['seen']['count']:,} {rare})."
        )
    resampled, margin = point["type_bootstrap"] or point, point["equivalence"]["margin"]
    low, high = min(point["low"], resampled["low"]), max(point["high"], resampled["high"])
    figures = f"odds ratio {point['odds_ratio']:.2f}, 95% interval {low:.2f} to {high:.2f}"
    if point["equivalence"]["equivalent"]:
        text = (
            f"Unseen content words are tagged as well as {rare}, to within a factor of "
            f"{margin:g} in odds ({figures})."
        )
    elif low > 1 or high < 1:
        text = (
            f"Unseen content words are tagged {'worse' if low > 1 else 'better'} than {rare} "
            f"({figures})."
        )
    else:
        text = (
            f"The data cannot tell whether unseen content words are tagged as well as {rare}: they "
            f"show neither a difference nor equivalence within a factor of {margin:g} ({figures})."
        )
    if stratified := point["mantel_haenszel"]:
        ratio, low, high = stratified.values()
        text += f" Within gold categories the ratio is {ratio:.2f} ({low:.2f} to {high:.2f})."
    return text
