"""Cross-validation: each sentence is scored by a model that was trained without it."""

import gc
import hashlib
import json
import logging
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING, Any, NamedTuple

from ramura.data.sentence import Sentence
from ramura.model.storage.ensemble import Member
from ramura.pipeline.pipeline import Pipeline
from ramura.scoring.totals import Scores
from ramura.support.files import write_whole
from ramura.training.data import Treebank, assemble, clean
from ramura.training.dev_scores import dev_record, figure_table, named_figures
from ramura.training.engine import distributed
from ramura.training.engine.checkpoint import Checkpoints
from ramura.training.engine.state import State
from ramura.training.held_out import fold_numbers, seen_by
from ramura.training.recipe import Recipe
from ramura.training.sources import Source

if TYPE_CHECKING:
    from ramura.training.learner import Learner

log = logging.getLogger(__name__)


class Fold(NamedTuple):
    pipeline: Pipeline
    sentences: list[Sentence]
    """The cleaned gold sentences that the pipeline was not trained on."""


class Validation(NamedTuple):
    """What the folds together show about each treebank, by its name."""

    record: dict[str, Any]
    """The pooled scores, as ``dev_record`` gives them."""
    calibrations: dict[str, dict[str, dict[str, float]]]
    """For each task, the mean over the folds."""


class Folds:
    """The cleaned treebanks, dealt into ``count`` folds. Their dev files are not used."""

    def __init__(
        self, treebanks: Sequence[Treebank], recipe: Recipe, count: int, start: Member | None = None
    ) -> None:
        self._treebanks, self._recipe, self._count, self._start = treebanks, recipe, count, start
        given = [(own.train, own.scheme) for own in treebanks]
        self._numbers = fold_numbers(given, count, recipe.seed, seen_by([start] if start else []))

    def train(self, fold: int, workspace: Path) -> "Learner":
        """A model of the other folds, with this one as its dev data.

        It gets that only after its last epoch, so the fold decides nothing but the calibration.
        """
        from ramura.training.engine.loop import fit
        from ramura.training.learner import Learner

        log.info("fold %d of %d", fold + 1, self._count)
        gc.collect()  # The last fold's optimizer is in reference cycles.
        parts, tested = [], {}
        for own, numbers in zip(self._treebanks, self._numbers, strict=True):
            pairs = list(zip(own.train, numbers, strict=True))
            rest = [one for one, number in pairs if number != fold]
            tested[own.name] = [one for one, number in pairs if number == fold and rest]
            parts.append(replace(own, train=rest or own.train, dev=[]))
        treebank = assemble(parts, self._recipe, start=self._start, quiet=True)
        checkpoints = Checkpoints(workspace / f"fold-{fold + 1}", {})
        state = distributed.on_main_process(
            lambda: checkpoints.read_state({}) if checkpoints.exists() else State()
        )
        learner = Learner(self._recipe, treebank, self._start)
        fit(learner, state, checkpoints)
        distributed.on_main_process(lambda: shutil.rmtree(checkpoints.folder))
        for own in treebank.with_others():
            own.dev = (
                tested[own.name] if treebank.others else [s for p in tested.values() for s in p]
            )
            own.for_segmenter = own.for_segmenter[0], tested[own.name]
        learner.calibrate()
        return learner

    def validate(self, run: Checkpoints) -> Validation:
        """Train and score every fold. A finished fold of the same ``run`` is not trained again."""
        digest = hashlib.sha256((run.run + self._recipe.to_toml()).encode()).hexdigest()
        folder, records = run.folder / f"folds-{digest[:12]}", []
        for fold in range(self._count):
            path = folder / f"fold-{fold + 1}.json"
            if not distributed.on_main_process(path.is_file):
                learner = self.train(fold, folder)
                distributed.on_main_process(partial(_save_result, learner, path))
                del learner
            records.append(json.loads(distributed.on_main_process(path.read_bytes)))
        each = {name: [record[name] for record in records] for name in records[0]}
        record = dev_record({name: _pooled(own) for name, own in each.items()}, folds=self._count)
        log.info("%s", figure_table(named_figures(record), f"pooled from {self._count} folds:"))
        return Validation(record, {name: _mean_calibrations(own) for name, own in each.items()})


def _save_result(learner: "Learner", path: Path) -> None:
    record = {}
    for own in learner.treebank.with_others():
        scores = learner.score(own)
        record[own.name] = {
            "convention": scores.convention,
            "sentences": scores.sentences,
            "counts": {name: scores.by_sentence[name] for name in scores._headlines()},
            "calibration": {task.name: task.calibration for task in own.tasks.annotators},
        }
    write_whole(path, json.dumps(record).encode())


def _pooled(folds: Sequence[dict[str, Any]]) -> Scores:
    convention = max(fold["convention"] for fold in folds)  # An empty fold has none.
    scores = Scores(convention, sum(fold["sentences"] for fold in folds))
    for fold in folds:
        for name, rows in fold["counts"].items():
            scores.by_sentence.setdefault(name, []).extend(rows)
    return scores


def _mean_calibrations(folds: Sequence[dict[str, Any]]) -> dict[str, dict[str, float]]:
    values: dict[str, dict[str, list[float]]] = {}
    for fold in folds:
        for task, calibration in fold["calibration"].items():
            for key, value in calibration.items():
                values.setdefault(task, {}).setdefault(key, []).append(value)
    return {task: {key: mean(each) for key, each in own.items()} for task, own in values.items()}


def train_folds(sources: Sequence[Source], recipe: Recipe, count: int) -> Iterator[Fold]:
    """Train ``count`` models. Each comes once for each treebank, with the sentences left out."""
    folds = Folds(clean(sources, recipe), recipe, count)
    with tempfile.TemporaryDirectory() as workspace:
        for number in range(count):
            learner = folds.train(number, Path(workspace))
            for own in learner.treebank.with_others():
                yield Fold(learner.pipeline(treebank=own), own.dev)
            del learner
