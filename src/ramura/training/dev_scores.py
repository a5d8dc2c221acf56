"""A run's dev scores as a checkpoint and a model keep them, each with its interval."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ramura.scoring.totals import Scores
from ramura.support.results import Table, interval
from ramura.tasks.base.metric_counts import Counts

Figures = dict[str, tuple[float, float, float]]
"""For each measure: the score, and the two ends of its 95% interval."""

OTHERS = "other_treebanks"


def dev_record(scores: Mapping[str, Scores], **more: Any) -> dict[str, Any]:
    """The first treebank's scores, and under ``OTHERS`` those of the rest by name."""
    records = {
        name: own.to_dict() | {"figures": _figures(own), **more} for name, own in scores.items()
    }
    main = records.pop(next(iter(records)))
    return main | {OTHERS: records} if records else main


def _figures(scores: Scores) -> Figures:
    """The headline figures. Scores that were pooled have only those, and only as counts."""
    names = scores._headlines() or scores.by_sentence
    return {name: with_interval(scores.by_sentence[name]) for name in names}


def with_interval(counts: Sequence[Counts]) -> tuple[float, float, float]:
    """The F1 of the sentences' counts, with Wilson's interval for the effective sample size.

    That size allows for errors that come together in a sentence (Korn and Graubard). Unlike a
    bootstrap, this gives a few sentences with no error a wide interval.
    """
    from scipy.special import stdtrit

    pairs = [(matched, (gold + found) / 2) for matched, gold, found in counts if gold + found]
    if not (total := sum(size for _, size in pairs)):
        return 0.0, 0.0, 100.0
    score, freedom = sum(matched for matched, _ in pairs) / total, max(1, len(pairs) - 1)
    squares = sum((matched - score * size) ** 2 for matched, size in pairs)
    variance = squares * len(pairs) / freedom / total**2
    effective = min(total, score * (1 - score) / variance) if variance else total
    spread = float(stdtrit(freedom, 0.975)) ** 2 / effective
    centre, margin = score + spread / 2, math.sqrt(spread * (score * (1 - score) + spread / 4))
    low, high = ((centre + sign * margin) / (1 + spread) for sign in (-1, 1))
    return 100 * score, 100 * max(0.0, low), 100 * min(1.0, high)


def named_figures(record: Mapping[str, Any]) -> Figures:
    """Every treebank's figures. Those of all but the main one start with the treebank's name."""
    found = dict(record.get("figures", {}))
    for treebank, own in record.get(OTHERS, {}).items():
        found |= {f"{treebank}: {name}": figure for name, figure in own["figures"].items()}
    return found


def figure_table(figures: Figures, title: str) -> Table:
    rows = [(name, score, interval(low, high)) for name, (score, low, high) in figures.items()]
    return Table(title, ("measure", "%", "95% interval"), rows)
