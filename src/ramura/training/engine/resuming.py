"""Resuming a run that an earlier release began, whose recipe had fewer keys."""

import logging
from collections.abc import Container
from pathlib import Path
from typing import Any, TypeVar

from ramura.data.formats.reader import PathLike
from ramura.model.storage import store
from ramura.support.settings import changed_keys, read_toml
from ramura.training.engine import distributed
from ramura.training.engine.checkpoint import Checkpoints
from ramura.training.engine.settings import ADJUSTABLE, Optimization

log = logging.getLogger(__name__)

Kind = TypeVar("Kind", bound=Optimization)


def as_begun(recipe: Kind, out: PathLike, given: Container[str]) -> tuple[Kind, dict[str, Any]]:
    """The recipe for the run in ``out``, and its identity.

    Built-in recipes gain keys and change between releases. So a run from an earlier release keeps
    its own settings, and takes the earlier value of each key that it lacks. Keys that the user has
    ``given`` stay as they are.
    """
    saved = distributed.on_main_process(lambda: _saved_settings(Path(out).resolve()))
    earlier = recipe.earlier_values().items()
    free = {key: value for key, value in earlier if key not in given and key not in ADJUSTABLE}
    newer = free.keys() - saved.keys()
    if not (saved and newer):
        return recipe, recipe.identity()
    begun = {key: saved.get(key, value) for key, value in free.items()}
    if changed := changed_keys(begun, dict(recipe)):
        log.info("an earlier release began this run, which keeps its own %s", ", ".join(changed))
    recipe = recipe.model_copy(update=begun)
    return recipe, {key: value for key, value in recipe.identity().items() if key not in newer}


def _saved_settings(out: Path) -> dict[str, Any]:
    if (checkpoints := Checkpoints(out, {})).exists():
        return checkpoints.read_header()[0]
    return read_toml(out / store.RECIPE) if (out / store.RECIPE).is_file() else {}
