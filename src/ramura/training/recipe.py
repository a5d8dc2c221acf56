"""A recipe: every setting of a training run."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import tomli_w
from pydantic import Field, ValidationError, model_validator

from ramura.corpus.scheme import TagLevel
from ramura.errors import InputError, UsageError
from ramura.files import digests
from ramura.folder.metadata import Architecture, Positive, Share
from ramura.settings import (
    Settings,
    built_in_names,
    describe,
    file_error,
    line_of,
    locate,
    read_toml,
)

BUILT_IN = Path(__file__).parent / "recipes"

Count = Annotated[int, Field(ge=0, strict=True)]
Amount = Annotated[float, Field(ge=0)]
Rate = Annotated[float, Field(gt=0)]


class Optimization(Settings):
    """What the training loop needs, whatever it trains. See ``docs/training.md`` for each key."""

    epochs: Positive = 10
    patience: Count = 5
    keep: Literal["best", "last"] = "best"
    seed: Annotated[int, Field(ge=0, lt=2**63, strict=True)] = 1
    sub_batch_pieces: Positive = 1500

    schedule: Literal["linear", "exponential", "plateau"] = "linear"
    warmup_share: Share = 0.0
    warmup_steps: Count = 0
    decay: Annotated[float, Field(gt=0, le=1)] = 0.9
    decay_patience: Positive = 2
    weight_decay: Amount = 0.0
    beta2: Share = 0.999
    clip_norm: Amount = 0.0

    checkpoint_seconds: Amount = 120.0

    def defaults(self) -> dict[str, Any]:
        """What a saved run had for the settings that it does not name.

        So a new setting's default must be the behaviour from before it.
        """
        fields = type(self).model_fields.items()
        return {key: field.default for key, field in fields if not field.is_required()}


# Settings that a resumed run may change.
ADJUSTABLE = {"epochs", "patience", "checkpoint_seconds", "sub_batch_pieces"}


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
