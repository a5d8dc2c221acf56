"""The settings of a run that starts from a model: with ``--init``, or cut from a teacher."""

import json
import logging
from collections.abc import Mapping
from typing import Any

from ramura.model.storage import store
from ramura.model.storage.ensemble import Member, ModelName, read_members
from ramura.support.errors import UsageError
from ramura.training.recipe import WHOLE_ENCODER, Recipe, load_recipe, recipe_from

log = logging.getLogger(__name__)

# Adam's first steps move every weight by the whole learning rate, which would undo a trained model.
_WARMUP_STEPS = 50
_RATES_OF_A_CUT_STUDENT = {"encoder_rate": 2e-4, "head_rate": 1e-3}


def open_start(model: ModelName) -> Member:
    (start,) = read_members(model)
    store.require_weights(*start, "training on")
    store.verify(*start)
    return start


def recipe_after(start: Member, name: ModelName | None, given: Mapping[str, Any]) -> Recipe:
    """The named recipe or else the model's own, always with the model's encoder and shape."""
    fixed = WHOLE_ENCODER | _shape(start)
    if clashes := [key for key in given if given[key] != fixed.get(key, given[key])]:
        raise UsageError(f"--init takes {', '.join(clashes)} from the model; leave that unset")
    own = load_recipe(name or start.folder / store.RECIPE).model_dump()
    if not name:
        del own["pool_treebanks"]  # Models of earlier releases have it without anyone's asking.
    warmup = {"warmup_steps": max(own["warmup_steps"], _WARMUP_STEPS)}
    return recipe_from(own | warmup | {"tasks": []} | fixed, given)


def cut_from(teacher: Member, given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of a student that starts as the lower half of its teacher, unless ``given``."""
    folder, known = teacher
    settings = WHOLE_ENCODER | _shape(teacher) | _RATES_OF_A_CUT_STUDENT
    if not known.tasks.segmenter:
        settings["segment_words"] = 0
    if given.get("encoder", settings["encoder"]) != settings["encoder"]:
        return {**settings, **WHOLE_ENCODER, **given}
    config = json.loads((folder / store.ENCODER / "config.json").read_text("utf-8"))
    layers = config.get("num_hidden_layers", config.get("n_layers", 12))
    space = "underscore" if known.pieces["inner_space"] == "_" else "space"
    settings |= {"encoder_layers": (layers + 1) // 2, "inner_space": space, **given}
    if settings["encoder_layers"] in (0, layers):
        log.warning("the student has all of its teacher's layers; give --layers for fewer")
    return settings


def _shape(model: Member) -> dict[str, Any]:
    """The settings under which the model's weights fit a new network."""
    folder, known = model
    settings = known.architecture.model_dump(exclude={"dropout"})
    for task in known.tasks.values():
        settings |= task.options.model_dump(include=set(task.shape_keys))
    return settings | {"tags": known.tag_level, "encoder": str(folder / store.ENCODER)}
