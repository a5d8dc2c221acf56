"""Gathering the results of a study's runs: saved, merged from other folders, or newly trained."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ramura.analysis.experiments import runs
from ramura.analysis.experiments.plan import PARTS, Run
from ramura.analysis.experiments.run_result import RESULT, RunResult, differences, read_result
from ramura.analysis.experiments.study_file import StudyFile
from ramura.scoring.tables import headlines
from ramura.support.errors import InputError, RamuraError

log = logging.getLogger(__name__)

Finished = list[tuple[Run, RunResult]]


def collect(
    plan: StudyFile, planned: Sequence[Run], to_train: Sequence[Run]
) -> tuple[Finished, dict[str, str]]:
    """The finished runs with their results, and why each failed run failed."""
    finished: Finished = []
    failed = {}
    for number, run in enumerate(planned, 1):
        try:
            result = _open(run, plan)
            if result or run in to_train:
                done = " is done" if result else ""
                log.info("run %d of %d: %s%s", number, len(planned), run.name, done)
            if result is None and run in to_train:
                runs.perform_in_subprocess(run, plan.analysis, plan.raw)
                result = read_result(run)
            if result:
                _require_comparable(run, result, finished)
                finished.append((run, result))
        except Exception as error:  # Whatever it was, the other runs can still be done.
            failed[run.name] = runs.describe_failure(error)
            if "--overwrite" in failed[run.name]:
                failed[run.name] += f". In a study, delete {run.folder} to start this run again"
            log.warning("%s failed: %s", run.name, failed[run.name])
    return finished, failed


def merge(plan: StudyFile, planned: Sequence[Run], chosen: Sequence[Run], folder: Path) -> None:
    """Copy the chosen runs' results from another output folder of the same study."""
    names = {path.parent.relative_to(folder).as_posix() for path in folder.glob(f"*/*/*/{RESULT}")}
    if not names:
        raise InputError(str(folder), None, f"it holds no TREEBANK/SYSTEM/seed-N/{RESULT}")
    for name in sorted(names - {run.name for run in planned}):
        log.warning("%s is not a run of this study, and is left out", folder / name)
    for run in chosen:
        if theirs := _open(replace(run, out=folder), plan):
            ours = read_result(run)
            if ours is None:
                saved = [(one, result) for one in planned if (result := read_result(one))]
                _require_comparable(run, theirs, saved)
                theirs.save(run.folder)
            elif ours.scores != theirs.scores:
                log.warning("%s has two results; the one in %s is kept", run.name, run.out)


def _open(run: Run, plan: StudyFile) -> RunResult | None:
    """A saved result. What it lacks is measured again, if the run's other files allow."""
    result = read_result(run)
    if result is None:
        return None
    analysed = result.analyses and result.analyses.options == runs.kept_options(plan.analysis)
    lacking = not analysed or (plan.raw and not result.raw_scores)
    if (lacking and runs.has_model(run)) or (not result.counts and runs.has_predictions(run)):
        raw = runs.has_model(run) and (plan.raw or result.raw_scores is not None)
        measured = runs.measure(run, result.identity, plan.analysis, raw=raw)
        # The saved scores stay as they are, unless scoring has since been corrected or extended.
        if headlines(measured.scores) == headlines(result.scores):
            measured = measured.model_copy(update={"scores": result.scores})
        measured.save(run.folder)
        return measured
    return result if analysed else result.model_copy(update={"analyses": None})


def _require_comparable(run: Run, result: RunResult, others: Finished) -> None:
    """A treebank's results must agree on their data, and a system's on all but their seed."""
    for other, theirs in others:
        if other.treebank == run.treebank:
            keys = set(result.identity) if other.system == run.system else {*PARTS, "scheme"}
            compared = {key: one for key, one in result.identity.items() if key in keys - {"seed"}}
            if changed := differences(compared, theirs.identity):
                raise RamuraError(f"{run.name} differs from {other.name} in: {', '.join(changed)}")
