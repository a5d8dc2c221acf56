"""Odds ratios and their 95% intervals.

A table is ``[[seen right, seen wrong], [unseen right, unseen wrong]]``, so a ratio above 1 means
that seen words are tagged better.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ramura.analysis.significance import Floats, Interval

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
