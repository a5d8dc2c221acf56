"""A recipe: every setting of a training run."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import tomli_w
from pydantic import Field, ValidationError, model_validator

from ramura.errors import InputError, UsageError
from ramura.files import digests
from ramura.schemes.scheme import TagLevel
from ramura.settings import (
    Amount,
    Count,
    Positive,
    Rate,
    Share,
    built_in_names,
    describe,
    file_error,
    line_of,
    locate,
    read_toml,
)
from ramura.storage.metadata import Architecture
from ramura.training.engine.settings import ADJUSTABLE, Optimization

BUILT_IN = Path(__file__).parent / "recipes"


class Recipe(Optimization, Architecture):
    """See ``docs/training.md`` for each key."""

    encoder: Annotated[str, Field(min_length=1)]
    encoder_layers: Count = 0
    inner_space: Literal["auto", "space", "underscore"] = "auto"
    tags: TagLevel = "whole"
    tag_columns: list[str] = Field(default=[])
    parse: bool = True
    segment_words: Count = 0

    span_loss: Literal["margin", "cross_entropy", "treecrf"] = "cross_entropy"
    tag_loss_weight: Rate = 5.0
    function_loss_weight: Amount = 0.0
    word_dropout: Share = 0.0
    phrase_swaps: Annotated[float, Field(ge=0, le=1)] = 0.0

    batch_size: Positive = 16
    even_batches: bool = False
    encoder_rate: Amount = 1e-4
    head_rate: Rate = 2e-3

    def identity(self) -> dict[str, Any]:
        """What a resumed run must not change. An encoder's folder can be filled anew."""
        folder = Path(self.encoder)
        files = digests(sorted(folder.iterdir())) if folder.is_dir() else []
        return self.model_dump(exclude=ADJUSTABLE) | {"encoder_files": files}

    def architecture(self) -> Architecture:
        return Architecture(**{key: getattr(self, key) for key in Architecture.model_fields})

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump())


class StudentRecipe(Recipe):
    """See ``docs/speed.md`` for each key."""

    temperature: Rate = 2.0
    teacher_share: Annotated[float, Field(gt=0, le=1)] = 0.7

    @model_validator(mode="after")
    def _sentences_are_the_teachers(self) -> Self:
        if self.phrase_swaps:
            raise ValueError("phrase_swaps must be 0: a teacher reads each sentence only once")
        return self


Kind = TypeVar("Kind", bound=Recipe)


def load_recipe(name: str | os.PathLike[str], overrides: Mapping[str, Any] | None = None) -> Recipe:
    """A built-in recipe by name, or the user's from a TOML file, with some settings replaced."""
    return _read(Recipe, locate(name, BUILT_IN, "recipe"), {}, overrides or {})


def load_student_recipe(
    file: Path | None, inherited: Mapping[str, Any], overrides: Mapping[str, Any]
) -> StudentRecipe:
    """``student.toml``, and then ``inherited``, fill in what the file leaves open."""
    usual = BUILT_IN.with_name("student.toml")
    return _read(StudentRecipe, file or usual, {**inherited, **read_toml(usual)}, overrides)


def _over(given: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A number of layers that Ramura chose for one encoder does not cut another."""
    merged = {**given, **changes}
    if merged.get("encoder") != given.get("encoder") and "encoder_layers" not in changes:
        merged.pop("encoder_layers", None)
    return merged


def _with_base(path: Path, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A file's settings, over those of the built-in recipe that its ``base`` names."""
    settings, names = read_toml(path), built_in_names(BUILT_IN)
    base = settings.pop("base", None)
    settings = _over(settings, overrides) if path.parent == BUILT_IN else {**settings, **overrides}
    if base is None:
        return settings
    if base not in names:
        cause = f"base = {base!r}: it must be one of {', '.join(names)}"
        raise InputError(str(path), line_of(path, "base"), cause)
    return _with_base(BUILT_IN / f"{base}.toml", settings)


def _read(
    kind: type[Kind], path: Path, defaults: Mapping[str, Any], overrides: Mapping[str, Any]
) -> Kind:
    try:
        return kind.model_validate(_over(defaults, _with_base(path, overrides)))
    except ValidationError as error:
        key, cause = describe(error, kind)
        if key in overrides or (overrides and not key):
            raise UsageError(cause) from None
        raise file_error(path, error, kind) from None
