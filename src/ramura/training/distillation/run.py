"""The public function ``distil``, whose student starts from its teacher's own layers."""

import json
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ramura.data.formats.reader import Data, PathLike
from ramura.model.storage import store
from ramura.model.storage.metadata import Metadata
from ramura.training.distillation.stages import open_teachers, train_student
from ramura.training.engine import distributed
from ramura.training.job import Job, overridden
from ramura.training.recipe import StudentRecipe, load_student_recipe
from ramura.training.result import TrainingResult

log = logging.getLogger(__name__)


def distil(
    teacher: PathLike | Sequence[PathLike],
    train: Data,
    *,
    out: PathLike,
    dev: Data | None = None,
    text: Data | None = None,
    text_format: str | None = None,
    encoder: PathLike | None = None,
    layers: int | None = None,
    recipe: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
) -> TrainingResult:
    """Train a smaller, quicker model to answer as a trained one does.

    Args:
        teacher: A model's folder or name. Several teach as an ensemble, and the first one gives
            the student its scheme and its first weights.
        train: Treebank files or folders, or sentences.
        out: The model folder to make.
        dev: The data that picks the best epoch. It should be the teacher's own dev data.
        text: Plain text for the teacher to divide and annotate, as paths or sentences.
        text_format: Its format. ``tokens`` says that it is already divided into words.
        encoder: A Hugging Face id or a folder to start from, in place of the teacher's encoder.
        layers: How many encoder layers to keep. By default, half of the teacher's.
        recipe: A TOML file of the settings to change.
        settings: Values for keys of the recipe.
        epochs: The most epochs to train.
        seed: Fixes every random choice.
        resume: Go on from the checkpoint in ``OUT.checkpoint``.
        overwrite: Replace an earlier model or run.
        format: The treebank's format. By default its content decides.
        encoding: The files' encoding, if it is not UTF-8 or UTF-16.
        skip_invalid: Go on past malformed sentences, and count them.
    """
    distributed.initialize()
    name = encoder and os.fspath(encoder)
    given = overridden(settings, encoder=name, encoder_layers=layers, epochs=epochs, seed=seed)
    teachers = open_teachers(teacher, out)
    chosen = _student_recipe(recipe, given, *teachers[0])
    reading = {"format": format, "encoding": encoding, "skip_invalid": skip_invalid}
    job = Job(train, dev, [teachers[0].metadata.scheme], reading, recipe, out, resume, overwrite)
    train_student(job, chosen, given, teachers, text=text, text_format=text_format)
    return TrainingResult.read(out, store.METADATA)


def _student_recipe(
    name: PathLike | None, settings: Mapping[str, Any], teacher: Path, known: Metadata
) -> StudentRecipe:
    """Whatever the recipe leaves open is as the teacher has it."""
    config = json.loads((teacher / store.ENCODER / "config.json").read_text("utf-8"))
    layers = config.get("num_hidden_layers", config.get("n_layers", 12))
    inherited = {
        **known.architecture.model_dump(),
        **{key: value for task in known.tasks.annotators for key, value in task.options},
        "encoder": str(teacher / store.ENCODER),
        "encoder_layers": (layers + 1) // 2,
        "tags": known.tag_level,
    }
    recipe = load_student_recipe(name, inherited, settings)
    if not known.tasks.segmenter and "segment_words" not in settings:
        recipe = recipe.model_copy(update={"segment_words": 0})
    if recipe.encoder == inherited["encoder"]:
        if recipe.encoder_layers in (0, layers):
            log.warning("the student has all of its teacher's layers; give --layers for fewer")
        if recipe.inner_space == "auto":
            taught = "underscore" if known.pieces["inner_space"] == "_" else "space"
            recipe = recipe.model_copy(update={"inner_space": taught})
    log.info("the student keeps %s layers of %s", recipe.encoder_layers or "all", recipe.encoder)
    return recipe
