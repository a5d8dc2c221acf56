"""One run of a study: its model, its predictions and its saved result."""

import json
import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

from ramura.document.sentence import Sentence
from ramura.errors import InputError, RamuraError
from ramura.experiments.plan import Run
from ramura.files import digests, write_whole
from ramura.formats.reader import Reader
from ramura.formats.writer import write_sentences
from ramura.messages import shown
from ramura.scoring.scorer import score_sentences
from ramura.training.run import train

FORMAT_VERSION = 1
MODEL = "model"
PREDICTIONS = "predictions.jsonl"
RESULT = "result.json"


def _identity(run: Run) -> dict[str, Any]:
    """What the result depends on. Data counts by its content, so a study can be moved."""
    entry = run.treebank
    identity = run.recipe.identity() | run.recipe.model_dump(include={"epochs", "patience"})
    if identity["encoder_files"]:
        del identity["encoder"]
    # Without defaults, so that a result outlives the coming of a new key.
    known = Reader(entry.train).scheme(entry.scheme)
    scheme = known.model_dump(mode="json", exclude={"name"}, exclude_defaults=True)
    data = {part: digests(map(Path, getattr(entry, part))) for part in ("train", "dev", "test")}
    return identity | data | {"scheme": scheme}


def saved_result(run: Run) -> dict[str, Any] | None:
    """The result of a finished run. One from other settings or data is never passed off as it."""
    path = run.folder / RESULT
    if not path.is_file():
        return None
    try:
        result = json.loads(path.read_text(encoding="utf-8"))
        if result["format_version"] > FORMAT_VERSION:
            raise InputError(
                str(path), None, "a newer Ramura wrote this. Upgrade Ramura to read it"
            )
        was = run.recipe.defaults() | result["identity"]
        changed = [key for key, value in _identity(run).items() if was.get(key, value) != value]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            str(path), None, "the result is damaged; delete it to make it again"
        ) from None
    if changed:
        cause = (
            f"this finished run differs from the study in: {', '.join(changed)}. Delete its "
            "folder, or choose another --out"
        )
        raise InputError(str(run.folder), None, cause)
    return result


def perform(run: Run) -> None:
    """Train, going on from any checkpoint, then predict and score the test files."""
    entry, identity = run.treebank, _identity(run)
    gold = list(Reader(entry.test).cleaned(Reader(entry.train).scheme(entry.scheme)))
    pipeline = train(
        entry.train,
        dev=entry.dev or None,
        out=run.folder / MODEL,
        settings=run.recipe.model_dump(),
        scheme=entry.scheme,
        resume=True,
    )
    bare = (Sentence(one.words, source=one.source) for one in gold)
    predicted = list(pipeline.predict(bare, confidence=True))
    write_sentences(predicted, "jsonl", run.folder / PREDICTIONS)
    scores = score_sentences(gold, predicted, scheme=pipeline._scheme, level=run.recipe.tags)
    result = {"format_version": FORMAT_VERSION, "identity": identity, "scores": scores.to_dict()}
    write_whole(run.folder / RESULT, json.dumps(result, ensure_ascii=False, indent=1).encode())
    shutil.rmtree(run.folder / f"{MODEL}.checkpoint", ignore_errors=True)


def _perform_aloud(run: Run) -> None:
    with shown():
        perform(run)


def perform_apart(run: Run) -> None:
    """``perform`` in a process of its own, so that even a killed run does not end the study."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        try:
            pool.submit(_perform_aloud, run).result()
        except BrokenProcessPool:
            raise RamuraError("its process was killed, perhaps for lack of memory") from None
