"""A whole training run: check everything, train, save."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ramura.corpus.reader import PathLike, Paths, Reader
from ramura.corpus.scheme import SchemeLike
from ramura.errors import InputError
from ramura.folder import store
from ramura.runtime.loading import load
from ramura.runtime.pipeline import Pipeline
from ramura.training.checkpoint import Checkpoints
from ramura.training.data import Treebank, prepare
from ramura.training.recipe import Recipe, load_recipe
from ramura.training.state import State

log = logging.getLogger(__name__)

# Settings that a resumed run may change.
_ADJUSTABLE = {"epochs", "patience", "checkpoint_seconds", "sub_batch_pieces"}


def train(
    train: Paths,
    *,
    out: PathLike,
    dev: Paths | None = None,
    recipe: PathLike = "default",
    settings: Mapping[str, Any] | None = None,
    encoder: PathLike | None = None,
    scheme: SchemeLike | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
) -> Pipeline:
    """Train on treebank files, save the best epoch in the folder ``out``, and return it.

    ``settings`` replaces keys of the recipe. ``resume`` goes on from ``OUT.checkpoint``, and
    ``overwrite`` allows an earlier model or run to be replaced.
    """
    named = {"encoder": encoder and os.fspath(encoder), "epochs": epochs, "seed": seed}
    overrides = {**(settings or {}), **{k: v for k, v in named.items() if v is not None}}
    chosen = load_recipe(recipe, overrides)
    reading: dict[str, Any] = {"format": format, "encoding": encoding, "skip_invalid": skip_invalid}
    reader = Reader(train, **reading)
    dev_reader = None if dev is None else Reader(dev, **reading)
    treebank = prepare(reader, dev_reader, reader.scheme(scheme), chosen)
    folder = Path(out).resolve()
    checkpoints = Checkpoints(
        folder, chosen.model_dump(exclude=_ADJUSTABLE) | {"data": treebank.digest()}
    )
    inputs = [*reader.files, *(dev_reader.files if dev_reader else ())]
    _check_output(folder, checkpoints, inputs, resume=resume, overwrite=overwrite)
    if resume and not checkpoints.exists() and _holds_run(folder, checkpoints):
        log.warning("%s is finished, and has no checkpoint left to train further from", out)
        return load(folder)
    with checkpoints.locked():
        return _run(chosen, treebank, checkpoints, folder, resume=resume)


def _holds_run(folder: Path, checkpoints: Checkpoints) -> bool:
    try:
        return store.read_metadata(folder).run == checkpoints.run
    except InputError:
        return False


def _check_output(
    folder: Path, checkpoints: Checkpoints, inputs: list[str], *, resume: bool, overwrite: bool
) -> None:
    def refuse(cause: str) -> InputError:
        return InputError(str(folder), None, cause)

    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        if not (folder / store.METADATA).is_file():
            raise refuse("it exists and is not a model folder; choose another --out")
        if any(Path(file).resolve().is_relative_to(folder) for file in inputs):
            raise refuse("it holds the training data; choose another --out")
        if resume and checkpoints.exists():
            checkpoints.read_state()
        if not overwrite and not (resume and _holds_run(folder, checkpoints)):
            raise refuse("a model is already here; choose another --out, or add --overwrite")
    if checkpoints.exists() and not resume and not overwrite:
        raise refuse("a run for this folder has begun; add --resume to go on, or --overwrite")
    if os.path.ismount(folder) or folder == Path.cwd():
        raise refuse("the model takes this folder's place, so give --out a folder inside it")


def _run(
    recipe: Recipe, treebank: Treebank, checkpoints: Checkpoints, folder: Path, *, resume: bool
) -> Pipeline:
    resuming = resume and checkpoints.exists()
    state = checkpoints.read_state() if resuming else State()
    log.info("loading the encoder %s", recipe.encoder)

    # torch takes seconds to import, so it comes after the checks that do not need it.
    from ramura.model.memory import memory_advice
    from ramura.training.learner import Learner
    from ramura.training.loop import fit
    from ramura.training.saving import save_model

    remedy = (
        f"Add --resume --set sub_batch_pieces={max(1, recipe.sub_batch_pieces // 4)}, which keeps "
        "the batch size, or choose a smaller encoder, as in --recipe fast"
    )
    with memory_advice(remedy):
        learner = Learner(recipe, treebank)
        if resuming:
            learner.restore(checkpoints.read_tensors())
            log.info("resuming after %d epochs and %d batches", state.epoch, state.batch)
        else:
            checkpoints.clear()
            if resume:
                log.info("there is no checkpoint yet, so training starts from the beginning")
        log.info(
            "training on %d sentences, with %d for dev, on the %s; metrics go to %s",
            *(len(treebank.train), len(treebank.dev)),
            *("CPU" if learner.network.device.type == "cpu" else "GPU", checkpoints.metrics),
        )
        fit(learner, state, checkpoints)
        save_model(learner, state, checkpoints, folder)
    log.info(
        "saved epoch %d (dev %.2f) in %s. Delete %s unless you may train further",
        *(state.best_epoch, state.best_score, folder, checkpoints.folder.name),
    )
    return learner.pipeline()
