"""A whole study: every run, then the comparison table and the report."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from ramura.corpus.reader import PathLike
from ramura.errors import RamuraError, UsageError, first_line
from ramura.files import write_whole
from ramura.report.blocks import Cell, Section, Table
from ramura.report.page import export, write_page
from ramura.report.tables import WRITERS
from ramura.study import runs
from ramura.study.findings import report_sections
from ramura.study.inquiry import Inquiry, SavedModel
from ramura.study.plan import Plan, Run, load_plan
from ramura.training import team

log = logging.getLogger(__name__)

Record = dict[str, Any]


def run_study(study: PathLike, *, out: Path, data: Path | None = None) -> tuple[Table, Record]:
    """Do the runs that are not finished. Gives the comparison table, and ``results.json``."""
    if team.size() > 1:
        raise UsageError("a study starts its own processes; run it without a launcher")
    plan, planned = load_plan(study, data=data, out=out)
    out.mkdir(parents=True, exist_ok=True)
    scores, failed = {}, {}
    for number, run in enumerate(planned, 1):
        try:
            result = runs.saved_result(run)
            log.info(
                "run %d of %d: %s%s", number, len(planned), run.name, " is done" * bool(result)
            )
            if result is None:
                runs.perform_apart(run)
                result = runs.saved_result(run)
            assert result
            scores[run.name] = result["scores"]
        except Exception as error:  # Whatever it was, the other runs can still be done.
            failed[run.name] = str(error) if isinstance(error, RamuraError) else first_line(error)
            if "--overwrite" in failed[run.name]:
                failed[run.name] += f". In a study, delete {run.folder} to start this run again"
            log.warning("%s failed: %s", run.name, failed[run.name])
    summary = _summary(planned, scores)
    results = {"format_version": runs.FORMAT_VERSION, "title": plan.title, "comparison": summary}
    results |= {"runs": scores, "failed": failed}
    write_whole(out / "results.json", json.dumps(results, ensure_ascii=False, indent=1).encode())
    table = _table(summary)
    overview = Section("Study", [table, *(f"{name} failed: {why}" for name, why in failed.items())])
    export([overview], out, list(WRITERS))
    finished = [run for run in planned if run.name in scores]
    write_page(plan.title, [overview, *_details(plan, finished)], out / "report.html")
    return table, results


def _measures(scores: Mapping[str, Any]) -> dict[str, float]:
    names = {"precision": "precision", "recall": "recall", "f1": "F1"} if scores["brackets"] else {}
    measures = {name: scores["brackets"][key] for key, name in names.items()}
    return measures | {
        f"{name} accuracy": tags["accuracy"] for name, tags in scores["tags"].items()
    }


def _summary(planned: Sequence[Run], scores: Mapping[str, Record]) -> list[Record]:
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in planned:
        groups.setdefault((run.treebank.name, run.encoder), []).append(run)
    rows = []
    for (treebank, encoder), group in groups.items():
        found = [_measures(scores[run.name]) for run in group if run.name in scores]
        values = {name: [one[name] for one in found] for name in (found[0] if found else ())}
        measures = {
            name: {"mean": mean(each), "sd": stdev(each) if len(each) > 1 else None, "values": each}
            for name, each in values.items()
        }
        counts = {"finished": len(found), "planned": len(group)}
        rows.append({"treebank": treebank, "encoder": encoder, **counts, "measures": measures})
    return rows


def _table(summary: Sequence[Record]) -> Table:
    names = list(dict.fromkeys(name for row in summary for name in row["measures"]))
    rows: list[list[Cell]] = [
        [row["treebank"], row["encoder"], f"{row['finished']} of {row['planned']}"]
        + [row["measures"].get(name, {}).get(key) for name in names for key in ("mean", "sd")]
        for row in summary
    ]
    header = ("treebank", "encoder", "runs", *(text for n in names for text in (n, f"{n} sd")))
    return Table(
        "Comparison",
        header,
        rows,
        "Test scores over every word, punctuation included: the mean and deviation over seeds.",
    )


def _details(plan: Plan, finished: Sequence[Run]) -> list[Section]:
    """For each treebank, the analyses of each encoder's first finished seed."""
    sections = []
    for name in dict.fromkeys(run.treebank.name for run in finished):
        chosen: dict[str, Run] = {}
        for run in finished:
            if run.treebank.name == name:
                chosen.setdefault(run.encoder, run)
        entry = next(iter(chosen.values())).treebank
        seeds = ", ".join(
            f"{encoder} with seed {run.recipe.seed}" for encoder, run in chosen.items()
        )
        try:
            models = {
                encoder: SavedModel(run.folder / runs.MODEL) for encoder, run in chosen.items()
            }
            # With no dev files, part of the training files was held out: the models know the rest.
            train = entry.train if entry.dev else None
            inquiry = Inquiry(entry.test, models=list(models.values()), train=train)
            for encoder, run in chosen.items():
                inquiry.add(encoder, run.folder / runs.PREDICTIONS, models[encoder])
            found = report_sections(inquiry, plan.analysis)
            found[0].blocks.insert(0, f"The analyses of {name} are of single runs: {seeds}.")
        except RamuraError as error:
            log.warning("%s could not be analysed: %s", name, error)
            found = [Section("Not analysed", [str(error)])]
        sections += [replace(section, title=f"{name}: {section.title}") for section in found]
    return sections
