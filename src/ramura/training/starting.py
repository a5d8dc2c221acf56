"""Training on from a model: its recipe, its labels and its weights."""

from collections.abc import Mapping
from typing import Any

from ramura.model.storage import store
from ramura.model.storage.ensemble import Member, ModelName, read_members
from ramura.support.errors import UsageError
from ramura.training.recipe import Recipe, load_recipe, recipe_from

# Adam's first steps move every weight by the whole learning rate, which would undo a trained model.
_WARMUP_STEPS = 50


def open_start(model: ModelName) -> Member:
    (start,) = read_members(model)
    store.require_weights(*start, "training on")
    store.verify(*start)
    return start


def recipe_after(start: Member, name: ModelName | None, given: Mapping[str, Any]) -> Recipe:
    """The named recipe or else the model's own, always with the model's encoder and shape."""
    folder, known = start
    fixed = {
        **known.architecture.model_dump(exclude={"dropout"}),
        **{
            key: getattr(task.options, key)
            for task in known.tasks.values()
            for key in task.shape_keys
        },
        "tags": known.tag_level,
        "encoder": str(folder / store.ENCODER),
        "encoder_layers": 0,
    }
    if clashes := [key for key in given if given[key] != fixed.get(key, given[key])]:
        raise UsageError(f"--init takes {', '.join(clashes)} from the model; leave that unset")
    own = load_recipe(name or folder / store.RECIPE).model_dump()
    warmup = {"warmup_steps": max(own["warmup_steps"], _WARMUP_STEPS)}
    return recipe_from(own | warmup | {"tasks": []} | fixed, given)
