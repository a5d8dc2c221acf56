"""Are unseen words tagged as well as rarely seen ones? Odds ratios, with 95% intervals, say.

A table is ``[[seen right, seen wrong], [unseen right, unseen wrong]]``, so a ratio above 1 means
that seen words are tagged better.
"""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ramura.analysis.significance import Floats, Interval, percentile_interval, resampled_totals
from ramura.analysis.words import MIN_WORDS, Word

Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class OddsRatio(Interval):
    odds_ratio: float


class Estimate(NamedTuple):
    """A log odds ratio and its standard error."""

    log: float
    error: float

    def interval(self) -> OddsRatio:
        low, high = (math.exp(self.log + sign * Z_95 * self.error) for sign in (-1, 1))
        return OddsRatio(low, high, math.exp(self.log))


def _corrected(tables: ArrayLike) -> Floats:
    """The Haldane-Anscombe correction: add 0.5 to every cell of a table that has a zero."""
    cells = np.asarray(tables, dtype=np.float64)
    return cells + 0.5 * (cells == 0).any(axis=(-2, -1), keepdims=True)


def log_odds_ratios(tables: ArrayLike) -> Floats:
    """From (..., 2, 2) to (...)."""
    logs = np.log(_corrected(tables))
    return logs[..., 0, 0] - logs[..., 0, 1] - logs[..., 1, 0] + logs[..., 1, 1]


def woolf(table: ArrayLike) -> Estimate:
    """Woolf's estimate, which assumes that the words are independent."""
    from statsmodels.stats.contingency_tables import Table2x2

    found = Table2x2(_corrected(table))
    return Estimate(float(found.log_oddsratio), float(found.log_oddsratio_se))


def mantel_haenszel(strata: ArrayLike) -> Estimate | None:
    """The odds ratio common to (strata, 2, 2), or ``None`` if it is 0, infinite or undefined."""
    from statsmodels.stats.contingency_tables import StratifiedTable

    tables = np.asarray(strata, dtype=np.float64)
    with np.errstate(all="ignore"):
        found = StratifiedTable(tables[tables.any(axis=(1, 2))].transpose(1, 2, 0))
        estimate = Estimate(float(found.logodds_pooled), float(found.logodds_pooled_se))
    return estimate if math.isfinite(estimate.log) else None


def equivalence_p(estimate: Estimate, margin: float) -> float:
    """Two one-sided tests. A small value shows the ratio to lie between 1/margin and margin."""
    return NormalDist().cdf((abs(estimate.log) - math.log(margin)) / estimate.error)


@dataclass(frozen=True)
class WordGroup:
    count: int
    correct: int
    types: int


@dataclass(frozen=True)
class Equivalence:
    margin: float
    p_value: float
    equivalent: bool


@dataclass
class OddsPoint:
    """Content words seen 1 to ``max_frequency`` times, against unseen ones."""

    max_frequency: int
    seen: WordGroup
    unseen: WordGroup
    zero_cell: bool
    not_estimable: str | None = None
    """Why the figures below are ``None``."""
    odds_ratio: float | None = None
    low: float | None = None
    high: float | None = None
    type_bootstrap: Interval | None = None
    mantel_haenszel: OddsRatio | None = None
    equivalence: Equivalence | None = None

    def cautious(self) -> OddsRatio | None:
        """The ratio, with an interval that covers both Woolf's and the bootstrap's."""
        if self.odds_ratio is None or self.low is None or self.high is None:
            return None
        other = self.type_bootstrap or Interval(self.low, self.high)
        return OddsRatio(min(self.low, other.low), max(self.high, other.high), self.odds_ratio)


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
) -> list[OddsPoint]:
    """For each k, compare content words seen 1 to k times with unseen ones."""
    words = [w for w in words if w.word_class == "content" and w.frequency <= max_frequency]
    by_type = _counts(words, [word.type for word in words], max_frequency)
    by_category = _tables(_counts(words, [word.category for word in words], max_frequency))
    types = _tables((by_type.sum(axis=-1, keepdims=True) > 0).sum(axis=0))
    totals = resampled_totals(by_type.reshape(len(by_type), -1), samples=samples, seed=seed)
    resampled = log_odds_ratios(_tables(totals.astype(np.float64).reshape(samples, -1, 2)))
    return [
        _point(at + 1, table, types[at, :, 0], resampled[:, at], by_category[:, at], margin)
        for at, table in enumerate(_tables(by_type.sum(axis=0)))
    ]


def _point(
    k: int, table: Floats, types: Floats, resampled: Floats, strata: Floats, margin: float
) -> OddsPoint:
    seen, unseen = (WordGroup(int(table[i].sum()), int(table[i, 0]), int(types[i])) for i in (0, 1))
    point = OddsPoint(k, seen, unseen, zero_cell=bool((table == 0).any()))
    if min(seen.count, unseen.count) < MIN_WORDS:
        point.not_estimable = f"fewer than {MIN_WORDS} words in a group"
    elif not table.sum(axis=0).all():
        point.not_estimable = "every word is right" if seen.correct else "every word is wrong"
    else:
        estimate, stratified = woolf(table), mantel_haenszel(strata)
        point.low, point.high, point.odds_ratio = astuple(estimate.interval())
        # Resampling cannot put a word into an empty cell, so its interval would be too narrow.
        if not point.zero_cell:
            point.type_bootstrap = Interval(*map(math.exp, percentile_interval(resampled)))
        point.mantel_haenszel = stratified.interval() if stratified else None
        cautious = Estimate(estimate.log, max(estimate.error, float(resampled.std())))
        p_value = equivalence_p(cautious, margin)
        point.equivalence = Equivalence(margin, p_value, p_value < 0.05)
    return point


def verdict(point: OddsPoint) -> str:
    """A plain sentence about one point of the curve, worded by what its tests show."""
    k, seen, unseen, ratio = point.max_frequency, point.seen, point.unseen, point.cautious()
    rare = "words seen once" if k == 1 else f"words seen 1 to {k} times"
    if not ratio or not point.equivalence or min(seen.types, unseen.types) < MIN_WORDS:
        reason = point.not_estimable or f"fewer than {MIN_WORDS} distinct words in a group"
        counts = f"{unseen.count:,} unseen content words, {seen.count:,} {rare}"
        return f"Not estimable: {reason} ({counts})."
    figures = f"odds ratio {ratio.odds_ratio:.2f}, 95% interval {ratio.low:.2f} to {ratio.high:.2f}"
    if point.zero_cell:
        figures += "; a cell was 0, so this is rough"
    text = f"{_finding(point, point.equivalence, ratio, rare)} ({figures})."
    if within := point.mantel_haenszel:
        bounds = f"{within.low:.2f} to {within.high:.2f}"
        text += f" Within gold categories the ratio is {within.odds_ratio:.2f} ({bounds})."
    return text


def _finding(point: OddsPoint, test: Equivalence, ratio: Interval, rare: str) -> str:
    margin, within = test.margin, point.mantel_haenszel
    if test.equivalent:
        if within and not 1 / margin < within.odds_ratio < margin:
            return (
                f"Unseen content words match {rare} overall, but not within categories, so the "
                "match may come from their mix of categories"
            )
        return (
            f"Unseen content words are tagged as well as {rare}, to within a factor of {margin:g} "
            "in odds"
        )
    # Adding 0.5 to a table with a zero can reverse the ratio, so the accuracies must agree with it.
    seen, unseen = (group.correct / group.count for group in (point.seen, point.unseen))
    worse, better = ratio.low > 1 and seen > unseen, ratio.high < 1 and seen < unseen
    if worse or better:
        text = f"Unseen content words are tagged {'worse' if worse else 'better'} than {rare}"
        if within and (within.low <= 1 if worse else within.high >= 1):
            text += ", though that may come from their mix of categories"
        return text
    return (
        f"The data cannot tell whether unseen content words are tagged as well as {rare}: they "
        f"show neither a difference nor equivalence within a factor of {margin:g}"
    )
