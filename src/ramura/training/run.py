"""A whole training run: check everything, train, save."""

import logging
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from ramura.formats.reader import PathLike, Paths, Reader
from ramura.memory import memory_advice
from ramura.runtime.loading import load
from ramura.runtime.pipeline import Pipeline
from ramura.schemes.scheme import SchemeLike
from ramura.storage import store
from ramura.training.data import prepare
from ramura.training.engine import distributed
from ramura.training.engine.output import Output
from ramura.training.recipe import load_recipe
from ramura.training.resuming import as_begun

log = logging.getLogger(__name__)


def training_memory_advice() -> AbstractContextManager[None]:
    """The advice for running out of memory even on batches of one sentence."""
    return memory_advice(
        "Free some and add --resume, or choose a smaller encoder, as in --recipe fast"
    )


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
    distributed.initialize()
    named = {"encoder": encoder and os.fspath(encoder), "epochs": epochs, "seed": seed}
    overrides = {**(settings or {}), **{k: v for k, v in named.items() if v is not None}}
    chosen = load_recipe(recipe, overrides)
    chosen, identity = as_begun(chosen, out, overrides) if resume else (chosen, chosen.identity())
    reading: dict[str, Any] = {"format": format, "encoding": encoding, "skip_invalid": skip_invalid}
    reader = Reader(train, **reading)
    dev_reader = None if dev is None else Reader(dev, **reading)
    treebank = prepare(reader, dev_reader, reader.scheme(scheme), chosen)
    output = Output(out, identity | {"data": treebank.digest()}, record=store.METADATA)
    inputs = [*reader.files, *(dev_reader.files if dev_reader else ())]
    with output.claimed(inputs, chosen, resume=resume, overwrite=overwrite) as state:
        if state is None:
            return load(output.folder)
        log.info(
            "%d sentences to train on, and %d for dev; loading the encoder %s",
            *(len(treebank.train), len(treebank.dev), chosen.encoder),
        )
        # torch takes seconds to import, so it comes after the checks that do not need it.
        from ramura.training.engine.loop import fit
        from ramura.training.learner import Learner
        from ramura.training.saving import save_model

        with training_memory_advice():
            learner = Learner(chosen, treebank)
            fit(learner, state, output.checkpoints)
            save_model(learner, state, output, encoder=chosen.encoder)
        return learner.pipeline(partial(load, output.folder))
