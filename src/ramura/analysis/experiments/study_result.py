"""What a study found, as plain data and as tables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ramura.analysis.experiments.claims import ClaimRow
from ramura.analysis.experiments.run_result import FORMAT_VERSION
from ramura.analysis.experiments.summary import DifferenceRow, MeanScore, SystemRow
from ramura.analysis.reports.blocks import measure_name
from ramura.analysis.reports.comparison import PAIR_HEADER
from ramura.analysis.significance import MIN_GOLD
from ramura.support.results import Cell, Numbers, PValue, Result, Table, interval


@dataclass(frozen=True, repr=False)
class StudyResult(Result):
    """The outcome of ``ramura.study``.

    Attributes:
        title: The study's title.
        comparison: For each treebank and system, each measure's mean, deviation and interval.
        differences: For each treebank, measure and pair of systems, the test of their difference.
        label_differences: The same for the F1 of each bracket label.
        claims: The study file's claims, each with its interval and verdict.
        runs: Each finished run's test scores, by the run's name.
        raw_runs: The same from raw text.
        failed: Why each failed run failed.
        pending: The names of the runs that are still to be done.
        report: The HTML page with every table and figure.
    """

    title: str
    comparison: list[SystemRow]
    differences: list[DifferenceRow]
    label_differences: list[DifferenceRow]
    claims: list[ClaimRow]
    runs: dict[str, dict[str, Any]]
    raw_runs: dict[str, dict[str, Any]]
    failed: dict[str, str]
    pending: list[str]
    report: Path
    _system_header: str = field(default="system", kw_only=True)

    def to_dict(self) -> dict[str, Any]:
        hidden = ("report", "_system_header")
        shown = {key: value for key, value in vars(self).items() if key not in hidden}
        return {"format_version": FORMAT_VERSION, **shown}

    @property
    def tables(self) -> dict[str, Table]:
        """``comparison``; and, where they have rows, ``scores``, ``runs``, ``differences``,
        ``label_differences`` and ``claims``."""
        by_label = _differences("Differences in F1 by label", "label", self.label_differences)
        tables = {
            "scores": self._scores(),
            "runs": self._runs(),
            "differences": _differences("Differences", "measure", self.differences),
            "label_differences": by_label,
            "claims": _claims(self.claims),
        }
        return {"comparison": self._comparison()} | {n: t for n, t in tables.items() if t.rows}

    def unfinished(self) -> list[str]:
        """A sentence on each failed run, and one on the runs that are still to be done."""
        pending = [f"Not run yet: {', '.join(self.pending)}."] if self.pending else []
        return [*(f"{name} failed: {why}" for name, why in self.failed.items()), *pending]

    def _blocks(self) -> Iterator[str | Table]:
        tables = self.tables
        yield self.title
        yield from (tables[name] for name in ("scores", "differences", "claims") if name in tables)
        yield from self.unfinished()
        yield f"The report is {self.report}"

    def _scores_note(self) -> str:
        note = (
            "Test scores over every word, punctuation included: the mean and deviation over seeds."
        )
        coarse = [row["system"] for row in self.comparison if row["tags"] == "category"]
        if coarse:
            names = ", ".join(dict.fromkeys(coarse))
            whose = f" of {names}" if len(coarse) < len(self.comparison) else ""
            note += f" The tags{whose} are the scheme's categories, and not whole tags."
        single = (row["system"] for row in self.comparison if row["finished"] == 1)
        return f"{note} {_coverage_note(single)}"

    def _comparison(self) -> Table:
        header, rows = (
            ["treebank", self._system_header, "runs"],
            list(map(_system, self.comparison)),
        )
        for key in dict.fromkeys(key for row in self.comparison for key in row["measures"]):
            name, found = measure_name(key), [row["measures"].get(key) for row in self.comparison]
            width = 3 if any(map(_interval, found)) else 2
            header += [name, f"{name} sd", f"{name} 95% interval"][:width]
            for row, one in zip(rows, found, strict=True):
                row += ([one["mean"], one["sd"], _interval(one)] if one else [None] * 3)[:width]
        return Table("Comparison", header, rows, self._scores_note())

    def _scores(self) -> Table:
        rows = [
            (*_system(row), measure_name(key), one["mean"], one["sd"], _interval(one))
            for row in self.comparison
            for key, one in row["measures"].items()
        ]
        header = ("treebank", "system", "runs", "measure", "mean", "sd", "95% interval")
        return Table("Scores", header, rows, self._scores_note())

    def _runs(self) -> Table:
        keys = list(dict.fromkeys(key for row in self.comparison for key in row["measures"]))
        rows: list[Sequence[Cell]] = []
        for row in self.comparison:
            for index, seed in enumerate(row["seeds"]):
                values = {key: one["values"][index] for key, one in row["measures"].items()}
                rows.append((row["treebank"], row["system"], seed, *map(values.get, keys)))
        return Table("Runs", ("treebank", "system", "seed", *map(measure_name, keys)), rows)


def _interval(score: MeanScore | None) -> Cell:
    return interval(*score["interval"]) if score and score["interval"] else None


def _system(row: SystemRow) -> list[Cell]:
    return [row["treebank"], row["system"], f"{row['finished']} of {row['planned']}"]


def _coverage_note(one_seed: Iterable[str]) -> str:
    if not (names := ", ".join(dict.fromkeys(one_seed))):
        return "Intervals count the choice of seeds and of test data together."
    return (
        "Intervals count the choice of test data, and of seeds where there are several. "
        f"With one seed, variation between seeds is not counted: {names}."
    )


def _seeds_counted(record: DifferenceRow | ClaimRow, systems: int) -> str:
    single = len(record["one_seed"])
    return "no" if single == systems else "partly" if single else "yes"


def _differences(title: str, key: str, records: Sequence[DifferenceRow]) -> Table:
    rows = [
        (
            one["treebank"],
            measure_name(one["measure"]) if key == "measure" else one["label"],
            *(one["first"], one["second"], one["difference"], interval(one["low"], one["high"])),
            *(PValue(one["p_value"]), PValue(one["holm_p_value"]), _seeds_counted(one, 2)),
        )
        for one in records
    ]
    header = ("treebank", key, *PAIR_HEADER)
    family = (
        "pairs on one measure."
        if key == "measure"
        else f"rows. Labels with under {MIN_GOLD} gold brackets are too rare to test."
    )
    single = (name for one in records for name in one["one_seed"])
    note = f"Paired and two-sided. Holm p allows for all of a treebank's {family}"
    return Table(title, (*header, "seeds counted"), rows, f"{note} {_coverage_note(single)}")


def _claims(claims: Sequence[ClaimRow]) -> Table:
    rows = []
    for one in claims:
        bounds = {"above": one["above"], "below": one["below"]}
        claimed = ", ".join(f"{key} {n:g}" for key, n in bounds.items() if n is not None)
        span = seeds = None
        if one["low"] is not None and one["high"] is not None:
            span = interval(one["low"], one["high"])
            seeds = _seeds_counted(one, len({one["system"], one["versus"] or one["system"]}))
        about = one["claim"], one["treebank"], one["system"], one["versus"]
        rows.append((*about, Numbers(claimed), one["value"], span, one["verdict"], seeds))
    header = ("claim", "treebank", "system", "versus", "claimed", "found", "95% interval")
    note = (
        "A claim holds if its whole interval lies within what is claimed, and does not hold if "
        "none of it does. The intervals are not widened for the number of claims. Where seeds are "
        "not counted, a verdict is about the trained models, and another seed could change it."
    )
    return Table("Claims", (*header, "verdict", "seeds counted"), rows, note)
