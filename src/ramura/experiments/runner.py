"""A whole study: every run, then the comparison table and the report."""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ramura.errors import RamuraError, UsageError, first_line
from ramura.experiments import runs
from ramura.experiments.plan import Plan, Run, load_plan
from ramura.experiments.summary import summarize, summary_table
from ramura.explain.findings import report_sections
from ramura.explain.inquiry import Inquiry, SavedModel
from ramura.files import write_whole
from ramura.formats.reader import PathLike
from ramura.reports.blocks import Section, Table
from ramura.reports.page import export, write_page
from ramura.reports.tables import WRITERS
from ramura.training.engine import distributed

log = logging.getLogger(__name__)

Record = dict[str, Any]


def run_study(study: PathLike, *, out: Path, data: Path | None = None) -> tuple[Table, Record]:
    """Do the runs that are not finished. Gives the comparison table, and ``results.json``."""
    if distributed.world_size() > 1:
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
    summary = summarize(planned, scores, plan.analysis)
    results = {"format_version": runs.FORMAT_VERSION, "title": plan.title, "comparison": summary}
    results |= {"runs": scores, "failed": failed}
    write_whole(out / "results.json", json.dumps(results, ensure_ascii=False, indent=1).encode())
    table = summary_table(summary)
    overview = Section("Study", [table, *(f"{name} failed: {why}" for name, why in failed.items())])
    export([overview], out, list(WRITERS))
    finished = [run for run in planned if run.name in scores]
    write_page(plan.title, [overview, *_details(plan, finished)], out / "report.html")
    return table, results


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
