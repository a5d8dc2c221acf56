"""A recipe: every setting of a training run."""

import math
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import tomli_w
from pydantic import Field, ValidationError, create_model, field_validator

from ramura.data.schemes.scheme import TagLevel
from ramura.model.storage import migrations, store
from ramura.model.storage.metadata import Architecture
from ramura.support.errors import InputError, UsageError
from ramura.support.files import digests
from ramura.support.settings import (
    Amount,
    Count,
    Positive,
    Rate,
    Settings,
    Share,
    built_in_names,
    describe,
    file_error,
    from_arguments,
    line_of,
    locate,
    read_toml,
)
from ramura.tasks.registry import task_classes
from ramura.training.engine.settings import Optimization

BUILT_IN = Path(__file__).parent / "recipes"
WHOLE_ENCODER = {"encoder_layers": 0, "encoder_feed_forward": 0, "pool_after_layer": 0}
# A tiny treebank gets no more epochs than this for the sake of ``steps``.
_MOST_EPOCHS = 40

Part = TypeVar("Part", bound=Settings)


class Recipe(Optimization, Architecture):
    """``load_recipe`` adds each task's options to these. ``docs/training.md`` explains each key."""

    encoder: Annotated[str, Field(min_length=1)]
    encoder_layers: Count | list[Positive] = 0
    encoder_feed_forward: Count = 0
    inner_space: Literal["auto", "space", "underscore"] = "auto"
    plain_typing: bool = True
    tags: TagLevel = "whole"
    tasks: list[str] = Field(default=[])
    separate_treebanks: bool = True
    pool_treebanks: bool = False
    head_seed: Count = 0
    word_dropout: Share = 0.1

    epochs: Count = 0
    steps: Count = 600
    min_epochs: Positive = 10
    batch_size: Positive = 16
    even_batches: bool = True
    encoder_rate: Amount = 1e-4
    new_language_rate: Amount = 3e-3
    layer_decay: Annotated[float, Field(gt=0, le=1)] = 1.0
    head_rate: Rate = 2e-3

    def identity(self) -> dict[str, Any]:
        """With the digests of a local encoder, whose folder may be filled anew."""
        folder = Path(self.encoder)
        files = digests(sorted(folder.iterdir())) if folder.is_dir() else []
        return super().identity() | {"encoder_files": files}

    def sized(self, sentences: int) -> Self:
        """The recipe for epochs of so many sentences: if ``epochs`` is 0, enough for ``steps``."""
        if self.epochs:
            return self
        wanted = math.ceil(self.steps / math.ceil(sentences / self.batch_size))
        epochs = max(self.min_epochs, min(wanted, _MOST_EPOCHS))
        patience = round(self.patience * epochs / self.min_epochs)
        return self.model_copy(update={"epochs": epochs, "patience": patience})

    def part(self, kind: type[Part]) -> Part:
        """The keys that belong to ``Architecture``, or to a task's options."""
        return kind(**{key: getattr(self, key) for key in kind.model_fields})

    @field_validator("tasks")
    @classmethod
    def _tasks_are_known(cls, names: list[str]) -> list[str]:
        if not set(names) <= set(known := [kind.name for kind in task_classes()]):
            raise ValueError(f"choose from {', '.join(known)}")
        return names

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump())


class StudentRecipe(Recipe):
    """The recipe of a model that learns from a teacher. ``docs/speed.md`` explains each key."""

    teacher_recipe: str = "default"
    teacher_settings: dict[str, Any] = Field(default={})
    targets: Literal["predicted", "soft"] = "soft"

    epochs: Positive = 10
    text_epochs: Positive = 10
    gold_share: Share = 0.2
    no_dropout_ratio: Amount = 0.0

    temperature: Rate = 2.0
    teacher_share: Annotated[float, Field(gt=0, le=1)] = 0.7
    hidden_loss_weight: Amount = 0.0


Kind = TypeVar("Kind", bound=Recipe)


def load_recipe(name: str | os.PathLike[str], overrides: Mapping[str, Any] | None = None) -> Recipe:
    """A built-in recipe by name, or the user's from a TOML file, with some settings replaced.

    One that names a ``teacher_recipe`` is a ``StudentRecipe``.
    """
    path, overrides = locate(name, BUILT_IN, "recipe"), overrides or {}
    kind = StudentRecipe if "teacher_recipe" in _with_base(path, overrides) else Recipe
    return _read(kind, path, {}, overrides)


def recipe_from(saved: Mapping[str, Any], overrides: Mapping[str, Any]) -> Recipe:
    """A recipe from the settings of an earlier run, less any that only distillation has."""
    kind = _with_task_options(Recipe)
    kept = {key: value for key, value in saved.items() if key in kind.model_fields}
    return from_arguments(kind, {**kept, **overrides})


def read_student_settings(name: str | os.PathLike[str]) -> dict[str, Any]:
    """What a student's recipe file sets. It need not name an encoder."""
    path = locate(name, BUILT_IN, "recipe")
    _read(StudentRecipe, path, {"encoder": "the teacher's"}, {})
    return _with_base(path, {})


def _over(given: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The settings after the changes. A new encoder stays whole, unless told otherwise."""
    merged = {**given, **changes}
    if merged.get("encoder") != given.get("encoder"):
        for key in WHOLE_ENCODER.keys() - changes.keys():
            merged.pop(key, None)
    return merged


def _with_base(path: Path, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A file's settings, over those of the built-in recipe that its ``base`` names."""
    settings, names = read_toml(path), built_in_names(BUILT_IN)
    base = settings.pop("base", None)
    if path.name == store.RECIPE and path.with_name(store.METADATA).is_file():
        settings = migrations.earlier_values(_with_task_options(Recipe)) | settings
    settings = _over(settings, overrides) if path.parent == BUILT_IN else {**settings, **overrides}
    if base is None:
        return settings
    if base not in names:
        cause = f"base = {base!r}: it must be one of {', '.join(names)}"
        raise InputError(str(path), line_of(path, "base"), cause)
    return _with_base(BUILT_IN / f"{base}.toml", settings)


def _with_task_options(kind: type[Kind]) -> type[Kind]:
    return _joined(kind, *(task.options_type() for task in task_classes()))


@cache
def _joined(*kinds: Any) -> Any:
    return create_model(kinds[0].__name__, __base__=kinds)


def _read(
    kind: type[Kind], path: Path, defaults: Mapping[str, Any], overrides: Mapping[str, Any]
) -> Kind:
    kind = _with_task_options(kind)
    try:
        return kind.model_validate(_over(defaults, _with_base(path, overrides)))
    except ValidationError as error:
        key, cause = describe(error, kind)
        if key in overrides or (overrides and not key):
            raise UsageError(cause) from None
        raise file_error(path, error, kind) from None
