"""Resuming a run that an earlier release began, whose recipe had fewer keys."""

import logging
from collections.abc import Container
from pathlib import Path
from typing import Any

from ramura.data.formats.reader import PathLike
from ramura.model.storage import store
from ramura.support.settings import read_toml
from ramura.training.engine import distributed
from ramura.training.engine.checkpoint import Checkpoints
from ramura.training.engine.settings import ADJUSTABLE
from ramura.training.recipe import Kind

log = logging.getLogger(__name__)


def as_begun(recipe: Kind, out: PathLike, given: Container[str]) -> tuple[Kind, dict[str, Any]]:
    """The recipe for the run in ``out``, and its identity.

    Built-in recipes gain keys and change between releases. So a run from an earlier release keeps
    its own settings, with the default for each key that it lacks, unless the user has ``given`` it.
    """
    saved = distributed.on_main_process(lambda: _saved_settings(Path(out).resolve()))
    free = {k: v for k, v in recipe.defaults().items() if k not in given and k not in ADJUSTABLE}
    newer = free.keys() - saved.keys()
    if not (saved and newer):
        return recipe, recipe.identity()
    begun = {key: saved.get(key, default) for key, default in free.items()}
    if changed := [key for key, value in begun.items() if getattr(recipe, key) != value]:
        log.info("an earlier release began this run, which keeps its own %s", ", ".join(changed))
    recipe = recipe.model_copy(update=begun)
    return recipe, {key: value for key, value in recipe.identity().items() if key not in newer}


def _saved_settings(out: Path) -> dict[str, Any]:
    if (checkpoints := Checkpoints(out, {})).exists():
        return checkpoints.read_header()[0]
    return read_toml(out / store.RECIPE) if (out / store.RECIPE).is_file() else {}
