"""A whole distillation: check everything, train a student, save it."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ramura.document.sentence import Sentence
from ramura.errors import InputError, UsageError
from ramura.formats.reader import PathLike, Reader
from ramura.storage import store
from ramura.storage.ensemble import read_members
from ramura.storage.metadata import Metadata
from ramura.training.data import Treebank, prepare
from ramura.training.engine import distributed
from ramura.training.engine.output import Output
from ramura.training.recipe import StudentRecipe, load_student_recipe
from ramura.training.resuming import as_begun
from ramura.training.run import training_memory_advice
from ramura.training.sources import open_sources

log = logging.getLogger(__name__)


def distil(
    teachers: Sequence[PathLike],
    train: Reader,
    *,
    out: PathLike,
    dev: Reader | None,
    text: Reader | None,
    recipe: Path | None,
    settings: Mapping[str, Any],
    resume: bool,
    overwrite: bool,
) -> None:
    """The student predicts what its teachers do. It takes its start and scheme from the first."""
    distributed.initialize()
    members = read_members(teachers)
    for teacher, known in members:
        store.require_weights(teacher, known, "teaching a student")
        if teacher.resolve().is_relative_to(Path(out).resolve()):
            raise InputError(str(out), None, "it holds the teacher; choose another --out")
        store.verify(teacher, known)
    teacher, known = members[0]
    chosen = _student_recipe(recipe, settings, teacher, known)
    chosen, identity = as_begun(chosen, out, settings) if resume else (chosen, chosen.identity())
    if dev is None:
        log.warning(
            "without --dev, dev scores will be too high if the teacher trained on these files"
        )
    treebank = prepare(open_sources(train, dev, [known.scheme]), chosen, teacher=known.tasks)
    if treebank.tasks.layers != known.tasks.layers or chosen.tags != known.tag_level:
        raise UsageError("a student predicts what its teacher does: leave tags and parse unset")
    if text:
        treebank = replace(treebank, text=_plain_sentences(text, treebank))
    origins = {
        "data": treebank.digest(),
        "teacher": sum(one.metadata.files[store.HEADS].crc32 for one in members),
    }
    output = Output(out, identity | origins, record=store.METADATA)
    inputs = [file for reader in (train, dev, text) if reader for file in reader.files]
    with output.claimed(inputs, chosen, resume=resume, overwrite=overwrite) as state:
        if state is None:
            return
        from ramura.training.distillation.student import Student
        from ramura.training.distillation.teacher import Teacher
        from ramura.training.engine.loop import fit
        from ramura.training.saving import save_model

        with training_memory_advice():
            student = Student(chosen, treebank)
            sentences = [example.sentence.words for example in student.examples]
            student.learn_from(
                [Teacher(*one, sentences, output.checkpoints.folder) for one in members]
            )
            fit(student, state, output.checkpoints)
            own = chosen.encoder == str(teacher / store.ENCODER)
            save_model(student, state, output, encoder=known.encoder if own else chosen.encoder)


def _student_recipe(
    file: Path | None, settings: Mapping[str, Any], teacher: Path, known: Metadata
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
    recipe = load_student_recipe(file, inherited, settings)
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


def _plain_sentences(reader: Reader, treebank: Treebank) -> list[Sentence]:
    """The words alone, without the sentences of dev, however they are divided into words."""
    scheme = treebank.scheme

    def letters(sentence: Sentence) -> str:
        return "".join("".join(map(scheme.spelling.plain, sentence.words)).casefold().split())

    held_out = set(map(letters, treebank.dev))
    found = [Sentence(one.words) for one in map(scheme.clean, reader) if one.words]
    if not found:
        raise InputError(reader.name, None, "there are no sentences")
    kept = [sentence for sentence in found if letters(sentence) not in held_out]
    log.info("%d sentences of text; left out %d that dev has", len(kept), len(found) - len(kept))
    return kept
