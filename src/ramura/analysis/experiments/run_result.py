"""A finished run's result file: counts and figures, and none of the treebank's words or trees."""

import io
import json
import logging
from collections.abc import Mapping
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from ramura.analysis.dimensions import ModelDimensions, Profile
from ramura.analysis.experiments.plan import PARTS, Run
from ramura.analysis.findings import Findings
from ramura.analysis.options import Options
from ramura.data.formats.reader import Reader
from ramura.data.schemes.scheme import load_scheme
from ramura.scoring.tables import headlines
from ramura.support.errors import InputError
from ramura.support.files import digests, write_whole
from ramura.support.settings import Count, Settings, changed_keys

log = logging.getLogger(__name__)

FORMAT_VERSION = 2
MODEL = "model"
PREDICTIONS = "predictions.jsonl"
RESULT = "result.json"
STATES = "states.npy"
RAW = "raw_"
"""Starts the name of each measure from raw text."""

Identity = dict[str, Any]
"""A run's settings, and the digests of its data."""


class SentenceCounts(NamedTuple):
    """For one measure, a count for each test sentence. The score is their F1."""

    matched: list[Count]
    gold: list[Count]
    predicted: list[Count]


class TypeCounts(NamedTuple):
    """A value for each word type in each word class, sorted by class, frequency and total.

    In the text's order, the frequencies and a model's word counts would spell out the test text.
    """

    word_class: list[str]
    frequency: list[Count]
    correct: list[Count]
    total: list[Count]
    single_piece_correct: list[Count]
    single_piece_total: list[Count]


class KeptDimensions(Settings):
    width: int
    words: int
    words_kept: int
    head_seed: int = 0
    categories: dict[str, Profile]
    """With the probabilities of the likeliest dimensions only."""


class Analyses(Settings):
    options: Options
    records: list[Findings]
    """For all words, then for single-piece words if asked."""
    types: TypeCounts | None
    dimensions: KeptDimensions | None

    @field_validator("records", mode="before")
    @classmethod
    def _add_scores_by_label(cls, records: list[Any]) -> list[Any]:
        """Earlier releases saved them under ``scores`` alone."""
        for one in records:
            if isinstance(one, dict) and one["parsing"]:
                one["parsing"].setdefault("by_label", one["scores"]["brackets"]["by_label"])
        return records


class RunResult(Settings):
    """Format 1 has only ``identity`` and ``scores``."""

    format_version: int = FORMAT_VERSION
    identity: Identity
    scores: dict[str, Any]
    raw_scores: dict[str, Any] | None = None
    counts: Mapping[str, SentenceCounts] = {}
    label_counts: Mapping[str, SentenceCounts] = {}
    analyses: Analyses | None = None
    states: Any = Field(default=None, exclude=True)
    """Hidden states of a sample of the test words, for CKA. They have a file of their own."""

    @model_validator(mode="before")
    @classmethod
    def _sort_types(cls, saved: dict[str, Any]) -> dict[str, Any]:
        """Earlier releases kept the text's order. With no dev file, their runs' frequencies differ,
        and sorting would part a word's rows."""
        analyses = saved.get("analyses")
        if isinstance(analyses, dict) and analyses["types"] and saved["identity"].get("dev"):
            rows = sorted(zip(*analyses["types"], strict=True), key=itemgetter(0, 1, 3))
            analyses["types"] = list(map(list, zip(*rows, strict=True)))
        return saved

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        self.figures()
        tables: list[Any] = [*self.counts.values(), *self.label_counts.values()]
        if self.analyses and self.analyses.types:
            tables.append(self.analyses.types)
        if any(len(set(map(len, columns))) > 1 for columns in tables):
            raise ValueError("the lists of counts differ in length")
        return self

    def figures(self) -> dict[str, float]:
        """The run's score on each measure."""
        brackets = self.scores["brackets"]
        figures = {key: brackets[key] for key in ("precision", "recall", "f1") if brackets}
        figures |= headlines(self.scores)
        for name, (matched, gold, predicted) in self.counts.items():
            figures.setdefault(name, 200 * sum(matched) / max(sum(gold) + sum(predicted), 1))
        return figures

    def dimensions(self) -> ModelDimensions | None:
        if not (kept := self.analyses and self.analyses.dimensions):
            return None
        profiles = {}
        for name, one in kept.categories.items():
            shares = np.bincount(one.likeliest or [0], one.probabilities or [0], kept.width)
            profiles[name] = replace(one, probabilities=shares.tolist())
        start = self.identity["seed"], kept.head_seed
        return ModelDimensions(
            kept.width, kept.words, kept.words_kept, profiles, self.states, start
        )

    def save(self, folder: Path) -> None:
        if self.states is not None:
            np.save(buffer := io.BytesIO(), self.states)
            write_whole(folder / STATES, buffer.getvalue())
        write_whole(folder / RESULT, self.model_dump_json().encode())


def identity(run: Run) -> Identity:
    """What the result depends on, as far as this machine can tell.

    Data and local encoders count by their content, so a study can be moved.
    """
    known = run.recipe.identity() | run.recipe.model_dump(include={"epochs", "patience"})
    if known["encoder_files"]:
        del known["encoder"]
        known["encoder_folder"] = Path(run.recipe.encoder).name
    known["stated"] = [Path(run.recipe_name).name, *sorted(run.settings)]
    for part in filter(run.has, (*PARTS, "text")):
        known[part] = digests(map(Path, run.files(part)))
    if run.scheme or run.has("train"):
        scheme = load_scheme(run.scheme) if run.scheme else Reader(run.files("train")).scheme(None)
        known["scheme"] = json.loads(scheme.identity())
    return json.loads(json.dumps(known))


def differences(current: Identity, saved: Identity) -> list[str]:
    """The names of the encoder's folder and of the stated keys describe a run, and may change."""
    return [key for key in changed_keys(saved, current) if key not in ("encoder_folder", "stated")]


def read_result(run: Run) -> RunResult | None:
    """The result of a finished run. One from other settings or data is an error."""
    path = run.folder / RESULT
    if not path.is_file():
        return None
    try:
        saved = json.loads(path.read_bytes())
        if saved["format_version"] > FORMAT_VERSION:
            cause = "a newer Ramura wrote this. Upgrade Ramura to read it"
            raise InputError(str(path), None, cause)
        states = np.load(run.folder / STATES) if (run.folder / STATES).is_file() else None
        result = RunResult(**saved, states=states)
    except (ValueError, KeyError, TypeError, AttributeError, EOFError):
        cause = "the result is damaged; delete it to make it again"
        raise InputError(str(path), None, cause) from None
    was, now = json.loads(json.dumps(run.recipe.earlier_values())) | result.identity, identity(run)
    if not now["encoder_files"] and was.get("encoder_folder") == Path(run.recipe.encoder).name:
        del now["encoder_files"]  # The encoder's folder is on the machine that did the run.
    changed = differences(now, was)
    # A built-in recipe can change between releases, which does not outdate a finished run.
    # Format 1 does not say what its study stated, so it is taken to be the same.
    if not Path(run.recipe_name).is_file() and was.get("stated", now["stated"]) == now["stated"]:
        own = {*run.settings, *run.paths, "scheme", "encoder", "encoder_files"}
        if revised := [key for key in changed if key not in own]:
            log.warning("%s was trained with other values of %s", run.name, ", ".join(revised))
        changed = [key for key in changed if key in own]
    if changed:
        cause = (
            f"this finished run differs from the study in: {', '.join(changed)}. Delete its "
            "folder, or choose another --out"
        )
        raise InputError(str(run.folder), None, cause)
    return result
