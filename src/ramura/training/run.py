"""A whole training run: check everything, train, save."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from ramura.errors import InputError
from ramura.formats.reader import Data, PathLike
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
from ramura.training.sources import open_sources
from ramura.training.starting import open_start, recipe_after

log = logging.getLogger(__name__)


def training_memory_advice() -> AbstractContextManager[None]:
    """The advice for running out of memory even on batches of one sentence."""
    return memory_advice(
        "Free some and add --resume, or choose a smaller encoder, as in --recipe fast"
    )


def train(
    train: Data,
    *,
    out: PathLike,
    dev: Data | None = None,
    recipe: PathLike | None = None,
    init: PathLike | None = None,
    tasks: Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    encoder: PathLike | None = None,
    scheme: SchemeLike | Sequence[SchemeLike] | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
) -> Pipeline:
    """Train a model, save its best epoch, and return it.

    Args:
        train: Treebank files or folders, or sentences.
        out: The model folder to make.
        dev: The data that picks the best epoch. By default, a tenth of ``train`` is held out.
        recipe: A built-in recipe or a TOML file. By default ``default``, or that of ``init``.
        init: A model to train on from. Its weights, labels and scheme are kept.
        tasks: The tasks to learn. By default, all that the recipe and the data allow.
        settings: Values for keys of the recipe.
        encoder: A Hugging Face id or a folder, in place of the recipe's.
        scheme: How to clean the data: one scheme, or a list with one for each training path.
        epochs: The most epochs to train.
        seed: Fixes every random choice.
        resume: Go on from the checkpoint in ``OUT.checkpoint``.
        overwrite: Replace an earlier model or run.
        format: The files' format. By default their content decides.
        encoding: The files' encoding, if it is not UTF-8 or UTF-16.
        skip_invalid: Go on past malformed sentences, and count them.
    """
    distributed.initialize()
    named = {
        "encoder": encoder and os.fspath(encoder),
        "epochs": epochs,
        "seed": seed,
        "tasks": tasks,
    }
    overrides = {**(settings or {}), **{k: v for k, v in named.items() if v is not None}}
    start = open_start(init) if init else None
    chosen = (
        recipe_after(start, recipe, overrides)
        if start
        else load_recipe(recipe or "default", overrides)
    )
    chosen, identity = as_begun(chosen, out, overrides) if resume else (chosen, chosen.identity())
    scheme = scheme or (start.metadata.scheme if start else [])
    schemes = list(scheme) if isinstance(scheme, list | tuple) else [scheme]
    reading = {"format": format, "encoding": encoding, "skip_invalid": skip_invalid}
    sources = open_sources(train, dev, schemes, separate=chosen.separate_treebanks, **reading)
    treebank = prepare(sources, chosen, start=start.metadata.tasks if start else None)
    output = Output(out, identity | {"data": treebank.digest()}, record=store.METADATA)
    if start and start.folder.resolve().is_relative_to(output.folder):
        raise InputError(os.fspath(out), None, "it holds the --init model; choose another --out")
    named_files = [
        os.fspath(one) for one in (recipe, *schemes) if isinstance(one, str | os.PathLike)
    ]
    inputs = [
        *(file for one in sources for file in one.files),
        *filter(os.path.isfile, named_files),
    ]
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
            learner = Learner(chosen, treebank, start)
            fit(learner, state, output.checkpoints)
            save_model(
                learner, state, output, encoder=(start.metadata if start else chosen).encoder
            )
        return learner.pipeline(partial(load, output.folder))
