"""Systems' scores and their differences, over seeds and sentences together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import mean, stdev
from typing import NotRequired, TypedDict

import numpy as np

from ramura.analysis.experiments.plan import Run
from ramura.analysis.experiments.run_result import RAW, RunResult, SentenceCounts
from ramura.analysis.seeds import Estimate, Statistic, estimate, percentage
from ramura.analysis.significance import MIN_GOLD, bounded_p, holm


class MeanScore(TypedDict):
    mean: float
    sd: float | None
    interval: list[float] | None
    values: list[float]


class SystemRow(TypedDict):
    treebank: str
    system: str
    encoder: str
    tags: str
    finished: int
    planned: int
    seeds: list[int]
    measures: dict[str, MeanScore]


class DifferenceRow(TypedDict):
    treebank: str
    measure: NotRequired[str]
    label: NotRequired[str]
    first: str
    second: str
    difference: float
    low: float
    high: float
    p_value: float
    holm_p_value: float
    one_seed: list[str]


@dataclass(frozen=True)
class Group:
    """The runs of one system on one treebank."""

    treebank: str
    system: str
    planned: list[Run]
    results: dict[int, RunResult]
    """Of the finished runs, by seed."""

    def counts(self, measure: str, label: str | None = None) -> list[SentenceCounts]:
        """Those of each seed, or none unless every finished run has them."""
        found = [
            result.counts.get(measure) if label is None else result.label_counts.get(label)
            for result in self.results.values()
        ]
        return [] if None in found else list(filter(None, found))

    def same_tags(self, other: "Group") -> bool:
        """Whole tags and categories are different tasks, whose accuracies cannot be compared."""
        return self.planned[0].recipe.tags == other.planned[0].recipe.tags


def group_runs(planned: Sequence[Run], results: Mapping[str, RunResult]) -> list[Group]:
    groups: dict[tuple[str, str], Group] = {}
    for run in planned:
        key = run.treebank, run.system
        group = groups.setdefault(key, Group(*key, [], {}))
        group.planned.append(run)
        if run.name in results:
            group.results[run.seed] = results[run.name]
    return list(groups.values())


def _f1(counts: Sequence[SentenceCounts]) -> Statistic:
    matched, gold, predicted = np.array(counts).swapaxes(0, 1)
    return percentage(2 * matched, gold + predicted)


def mean_score(group: Group, measure: str) -> Estimate | None:
    counts = group.counts(measure)
    return estimate(_f1(counts)).as_percentage() if counts else None


def difference(
    first: Group, second: Group, measure: str, label: str | None = None
) -> Estimate | None:
    """The second system's mean minus the first's, if both have the measure."""
    before, after = first.counts(measure, label), second.counts(measure, label)
    column = measure.removeprefix(RAW).rpartition("_")[0]
    of_tags = any(column in result.scores["tags"] for result in first.results.values())
    if not (before and after) or (of_tags and not first.same_tags(second)):
        return None
    found = estimate(_f1(after), _f1(before))
    differing = int((np.mean(before, axis=0) != np.mean(after, axis=0)).any(axis=0).sum())
    return found._replace(p_value=bounded_p(found.p_value, differing))


def comparison(group: Group) -> SystemRow:
    figures = [result.figures() for result in group.results.values()]
    measures: dict[str, MeanScore] = {}
    for name in figures[0] if figures else ():
        if all(name in one for one in figures):
            values, found = [one[name] for one in figures], mean_score(group, name)
            measures[name] = {
                "mean": mean(values),
                "sd": stdev(values) if len(values) > 1 else None,
                "interval": [found.low, found.high] if found else None,
                "values": values,
            }
    return {
        "treebank": group.treebank,
        "system": group.system,
        "encoder": group.system,
        "tags": group.planned[0].recipe.tags,
        "finished": len(group.results),
        "planned": len(group.planned),
        "seeds": list(group.results),
        "measures": measures,
    }


def one_seed(*groups: Group) -> list[str]:
    """The systems whose variation between seeds is not known."""
    return [group.system for group in groups if len(group.results) == 1]


def differences(groups: Sequence[Group], *, by_label: bool = False) -> list[DifferenceRow]:
    """Every pair of systems on each measure, or else on the F1 of each label that is not rare.

    Holm's correction is over a treebank's pairs on one measure, and then over all its labels.
    """
    families: dict[tuple[str, str], list[DifferenceRow]] = {}
    for first, second in combinations([group for group in groups if group.results], 2):
        if first.treebank != second.treebank:
            continue
        result = next(iter(first.results.values()))
        labels = [("f1", key) for key, c in result.label_counts.items() if sum(c.gold) >= MIN_GOLD]
        for measure, label in labels if by_label else [(key, None) for key in result.counts]:
            if found := difference(first, second, measure, label):
                row: DifferenceRow = {
                    "treebank": first.treebank,
                    "first": first.system,
                    "second": second.system,
                    "difference": found.value,
                    "low": found.low,
                    "high": found.high,
                    "p_value": found.p_value,
                    "holm_p_value": found.p_value,
                    "one_seed": one_seed(first, second),
                }
                row.update({"measure": measure} if label is None else {"label": label})
                families.setdefault((first.treebank, measure), []).append(row)
    for family in families.values():
        for row, adjusted in zip(family, holm([one["p_value"] for one in family]), strict=True):
            row["holm_p_value"] = adjusted
    return [row for family in families.values() for row in family]
