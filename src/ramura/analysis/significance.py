"""Systems compared on one gold file, by the paired bootstrap over sentences."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import NormalDist
from typing import Any

import numpy as np

from ramura.analysis.bootstrap import percentile_interval, resampled_totals
from ramura.analysis.odds import Floats
from ramura.tasks.constituency.metric import SentenceCounts

Record = dict[str, Any]
Tally = tuple[Sequence[str], Sequence[str], Sequence[str]]
"""One sentence's matched, gold and predicted labels."""

# Below this many gold instances, a bootstrap interval for a label is not to be trusted.
MIN_GOLD = 20


def bracket_tally(counts: SentenceCounts) -> Tally:
    matched, gold, predicted = (
        [bracket.label for bracket in side.elements()]
        for side in (counts.matched, counts.gold, counts.predicted)
    )
    return matched, gold, predicted


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjustment of p-values that are tested together."""
    if len(p_values) < 2:  # statsmodels collects garbage at each call, which is slow.
        return list(p_values)
    from statsmodels.stats.multitest import multipletests

    return multipletests(p_values, method="holm")[1].tolist()


def _f1(totals: Floats) -> Floats:
    """From (..., 2), twice the matches and gold plus predicted, to percentages."""
    return 100 * totals[..., 0] / np.maximum(totals[..., 1], 1)


def compare_systems(systems: Mapping[str, Sequence[Tally]], *, samples: int, seed: int) -> Record:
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
    overall, *by_label = (
        _contrast(names, counts[:, :, column], resampled[:, :, column])
        for column in range(1 + len(labels))
    )
    for family in ([overall], by_label):
        pairs = [pair for record in family for pair in record["pairs"]]
        for pair, adjusted in zip(pairs, holm([pair["p_value"] for pair in pairs]), strict=True):
            pair["holm_p_value"] = adjusted
    return {
        **overall,
        "by_label": {
            label: {"gold": gold[label], **record}
            for label, record in zip(labels, by_label, strict=True)
        },
        "too_rare": {label: count for label, count in gold.most_common() if count < MIN_GOLD},
    }


def _contrast(names: Sequence[str], counts: Floats, resampled: Floats) -> Record:
    """From counts (sentences, systems, 2) and resampled scores (samples, systems)."""
    observed = _f1(counts.sum(axis=0))
    systems, pairs = {}, []
    for index, name in enumerate(names):
        low, high = percentile_interval(resampled[:, index])
        systems[name] = {"score": float(observed[index]), "low": low, "high": high}
    for first, second in combinations(range(len(names)), 2):
        difference = float(observed[second] - observed[first])
        differences = resampled[:, second] - resampled[:, first]
        low, high = percentile_interval(differences)
        differing = int((counts[:, first] != counts[:, second]).any(axis=1).sum())
        pairs.append(
            {
                "first": names[first],
                "second": names[second],
                "difference": difference,
                "low": low,
                "high": high,
                "p_value": _p_value(difference, differences, differing),
            }
        )
    return {"systems": systems, "pairs": pairs}


def _p_value(difference: float, resampled: Floats, differing: int) -> float:
    as_far = int((np.abs(resampled - difference) >= abs(difference) - 1e-9).sum())
    p_value = (as_far + 1) / (len(resampled) + 1)
    if not as_far:
        # Beyond every resample, a normal tail stands in: else Holm's p could never be small.
        p_value = min(p_value, 2 * NormalDist().cdf(-abs(difference) / max(resampled.std(), 1e-9)))
    # If only a few sentences differ, even all of them favouring one system is likely enough.
    return min(1.0, max(p_value, 2.0 ** (1 - differing)))
