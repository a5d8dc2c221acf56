"""The bootstrap, and systems compared by it on one gold set."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ramura.analysis.answers import Tally

Floats = NDArray[np.float64]

MIN_GOLD = 20
"""Below this many gold instances, a bootstrap interval for a label is not to be trusted."""
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Interval:
    low: float
    high: float


@dataclass(frozen=True)
class SystemScore(Interval):
    score: float


@dataclass
class Difference:
    first: str
    second: str
    difference: float
    low: float
    high: float
    p_value: float
    holm_p_value: float = 1.0


@dataclass(frozen=True)
class Contrast:
    systems: dict[str, SystemScore]
    pairs: list[Difference]


@dataclass(frozen=True)
class LabelContrast(Contrast):
    gold: int


@dataclass(frozen=True)
class ContrastByLabel(Contrast):
    by_label: dict[str, LabelContrast]
    too_rare: dict[str, int]


def resampled_totals(counts: ArrayLike, *, samples: int, seed: int) -> Floats:
    """From (units, ...) to (samples, ...): the totals of units drawn with replacement."""
    array = np.asarray(counts, dtype=np.float64)
    units, flat = len(array), array.reshape(len(array), -1)
    generator = np.random.default_rng(seed)
    block = max(1, _CELLS_AT_ONCE // units)
    totals = []
    for done in range(0, samples, block):
        rows = min(block, samples - done)
        drawn = generator.integers(units, size=(rows, units)) + units * np.arange(rows)[:, None]
        times = np.bincount(drawn.ravel(), minlength=rows * units).reshape(rows, units)
        totals.append(times.astype(np.float64) @ flat)
    return np.concatenate(totals).reshape(samples, *array.shape[1:])


def percentile_interval(values: ArrayLike) -> tuple[float, float]:
    low, high = np.percentile(np.asarray(values), [2.5, 97.5])
    return float(low), float(high)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjustment of p-values that are tested together."""
    if len(p_values) < 2:  # statsmodels collects garbage at each call, which is slow.
        return list(p_values)
    from statsmodels.stats.multitest import multipletests

    return multipletests(p_values, method="holm")[1].tolist()


def bounded_p(p_value: float, differing: int) -> float:
    """If only a few sentences differ, even all of them favouring one system is likely enough."""
    return min(1.0, max(p_value, 2.0 ** (1 - differing)))


def _f1(totals: Floats) -> Floats:
    """From (..., 2), twice the matches and gold plus predicted, to percentages."""
    return 100 * totals[..., 0] / np.maximum(totals[..., 1], 1)


def compare_systems(
    systems: Mapping[str, Sequence[Tally]], *, samples: int, seed: int
) -> ContrastByLabel:
    """Each system's score and each pair's difference, overall and for each label.

    All systems are scored on the same resampled sentences. A p-value is two-sided: the share of
    resamples whose difference lies as far from the observed one as that lies from 0.
    """
    names, tallies = list(systems), list(systems.values())
    gold = Counter(label for _, truths, _ in tallies[0] for label in truths)
    labels = [label for label, count in gold.most_common() if count >= MIN_GOLD]
    columns = {label: column for column, label in enumerate(labels, 1)}
    counts = np.zeros((len(tallies[0]), len(names), 1 + len(labels), 2))
    for system, sentences in enumerate(tallies):
        for row, (matched, truths, answers) in zip(counts[:, system], sentences, strict=True):
            for cell, weight, found in ((0, 2, matched), (1, 1, truths), (1, 1, answers)):
                for label, times in Counter(found).items():
                    row[0, cell] += weight * times
                    if label in columns:
                        row[columns[label], cell] += weight * times
    resampled = _f1(resampled_totals(counts, samples=samples, seed=seed))
    overall, *others = (
        _contrast(names, counts[:, :, column], resampled[:, :, column])
        for column in range(1 + len(labels))
    )
    for family in ([overall], others):
        pairs = [pair for contrast in family for pair in contrast.pairs]
        for pair, adjusted in zip(pairs, holm([pair.p_value for pair in pairs]), strict=True):
            pair.holm_p_value = adjusted
    by_label = {
        label: LabelContrast(one.systems, one.pairs, gold[label])
        for label, one in zip(labels, others, strict=True)
    }
    too_rare = {label: count for label, count in gold.most_common() if count < MIN_GOLD}
    return ContrastByLabel(overall.systems, overall.pairs, by_label, too_rare)


def _contrast(names: Sequence[str], counts: Floats, resampled: Floats) -> Contrast:
    """From counts (sentences, systems, 2) and resampled scores (samples, systems)."""
    observed = _f1(counts.sum(axis=0)).tolist()
    systems = {
        name: SystemScore(*percentile_interval(resampled[:, index]), observed[index])
        for index, name in enumerate(names)
    }
    pairs = []
    for first, second in combinations(range(len(names)), 2):
        difference = observed[second] - observed[first]
        differences = resampled[:, second] - resampled[:, first]
        differing = int((counts[:, first] != counts[:, second]).any(axis=1).sum())
        p_value = bounded_p(_p_value(difference, differences), differing)
        bounds = percentile_interval(differences)
        pairs.append(Difference(names[first], names[second], difference, *bounds, p_value))
    return Contrast(systems, pairs)


def _p_value(difference: float, resampled: Floats) -> float:
    as_far = int((np.abs(resampled - difference) >= abs(difference) - 1e-9).sum())
    p_value = (as_far + 1) / (len(resampled) + 1)
    if as_far:
        return p_value
    # Beyond every resample, a normal tail stands in: else Holm's p could never be small.
    return min(p_value, 2 * NormalDist().cdf(-abs(difference) / max(resampled.std(), 1e-9)))
