"""Resuming a run that an earlier release began, whose recipe had fewer keys."""

import logging
from collections.abc import Container
from pathlib import Path
from typing import Any

from ramura.formats.reader import PathLike
from ramura.settings import read_toml
from ramura.storage import store
from ramura.training.engine import distributed
from ramura.training.engine.checkpoint import Checkpoints
from ramura.training.engine.settings import ADJUSTABLE
from ramura.training.recipe import Kind

log = logging.getLogger(__name__)


def as_begun(recipe: Kind, out: PathLike, given: Container[str]) -> tuple[Kind, dict[str, Any]]:
    """The recipe for the run in ``out``, and its identity.

    A key that the saved run lacks takes its default, unless the user has ``given`` it.
    """
    saved = distributed.on_main_process(lambda: _saved_keys(Path(out).resolve()))
    newer = {
        key: default
        for key, default in recipe.defaults().items()
        if saved and not (key in saved or key in given or key in ADJUSTABLE)
    }
    if changed := [key for key, default in newer.items() if getattr(recipe, key) != default]:
        log.info("the run began without these settings, and goes on so: %s", ", ".join(changed))
    recipe = recipe.model_copy(update=newer)
    return recipe, {key: value for key, value in recipe.identity().items() if key not in newer}


def _saved_keys(out: Path) -> set[str]:
    if (checkpoints := Checkpoints(out, {})).exists():
        return set(checkpoints.read_header()[0])
    return set(read_toml(out / store.RECIPE)) if (out / store.RECIPE).is_file() else set()
