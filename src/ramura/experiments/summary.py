"""A study's comparison: each encoder's test scores on each treebank, over its seeds."""

import logging
from collections.abc import Mapping, Sequence
from statistics import mean, stdev
from typing import Any

from ramura.analysis.significance import Tally, mean_interval
from ramura.errors import RamuraError
from ramura.experiments.plan import Run
from ramura.experiments.runs import PREDICTIONS
from ramura.explain.inquiry import Inquiry, Options
from ramura.formats.reader import Reader
from ramura.reports.blocks import Cell, Table, interval

log = logging.getLogger(__name__)

Record = dict[str, Any]


def _measures(scores: Mapping[str, Any]) -> dict[str, float]:
    keys = ("precision", "recall", "f1") if scores["brackets"] else ()
    measures = {key: scores["brackets"][key] for key in keys}
    return measures | {
        f"{name}_accuracy": tags["accuracy"] for name, tags in scores["tags"].items()
    }


def _intervals(seeds: Sequence[Run], options: Options) -> dict[str, tuple[float, float]]:
    """For the mean F1 and accuracies of runs that differ only in their seed."""
    entry = seeds[0].treebank
    tallies: dict[str, list[list[Tally]]] = {}
    try:
        scheme = Reader(entry.train).scheme(entry.scheme)
        inquiry = Inquiry(entry.test, scheme=scheme, tags=seeds[0].recipe.tags)
        for run in seeds:
            inquiry.add(run.name, run.folder / PREDICTIONS)
    except RamuraError as error:
        log.warning("%s has no intervals: %s", entry.name, error)
        return {}
    for system in inquiry.systems.values():
        if system.scores.brackets:
            tallies.setdefault("f1", []).append(inquiry.bracket_tallies(system))
        for column in system.scores.tags:
            tallies.setdefault(f"{column}_accuracy", []).append(inquiry.tag_tallies(system, column))
    return {
        name: mean_interval(each, samples=options.samples, seed=options.seed)
        for name, each in tallies.items()
    }


def summarize(
    planned: Sequence[Run], scores: Mapping[str, Record], options: Options
) -> list[Record]:
    """``scores`` has those of the finished runs, by name."""
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in planned:
        groups.setdefault((run.treebank.name, run.encoder), []).append(run)
    rows = []
    for (treebank, encoder), group in groups.items():
        finished = [run for run in group if run.name in scores]
        found = [_measures(scores[run.name]) for run in finished]
        values = {name: [one[name] for one in found] for name in (found[0] if found else ())}
        intervals = _intervals(finished, options) if finished else {}
        measures = {
            name: {
                "mean": mean(each),
                "sd": stdev(each) if len(each) > 1 else None,
                "interval": intervals.get(name),
                "values": each,
            }
            for name, each in values.items()
        }
        counts = {"finished": len(finished), "planned": len(group)}
        rows.append({"treebank": treebank, "encoder": encoder, **counts, "measures": measures})
    return rows


def summary_table(summary: Sequence[Record]) -> Table:
    columns: dict[str, list[Cell]] = {
        "treebank": [row["treebank"] for row in summary],
        "encoder": [row["encoder"] for row in summary],
        "runs": [f"{row['finished']} of {row['planned']}" for row in summary],
    }
    for key in dict.fromkeys(key for row in summary for key in row["measures"]):
        name = "F1" if key == "f1" else key.replace("_", " ")
        found = [row["measures"].get(key, {}) for row in summary]
        columns[name] = [one.get("mean") for one in found]
        columns[f"{name} sd"] = [one.get("sd") for one in found]
        if any(bounds := [one.get("interval") for one in found]):
            columns[f"{name} 95% interval"] = [interval(*one) if one else None for one in bounds]
    return Table(
        "Comparison",
        tuple(columns),
        list(zip(*columns.values(), strict=True)),
        "Test scores over every word, punctuation included: the mean and deviation over seeds. "
        "An interval is the mean's, from resampling test sentences, and not seeds.",
    )
