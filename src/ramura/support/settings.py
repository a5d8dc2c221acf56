"""Validated settings that live in TOML files: the common ground of schemes and recipes."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ramura.support.errors import InputError, UsageError

Positive = Annotated[int, Field(gt=0, strict=True)]
Share = Annotated[float, Field(ge=0, lt=1)]
Count = Annotated[int, Field(ge=0, strict=True)]
Amount = Annotated[float, Field(ge=0)]
Rate = Annotated[float, Field(gt=0)]


class Settings(BaseModel):
    """An immutable record that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


Kind = TypeVar("Kind", bound=Settings)


def built_in_names(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.toml"))


def locate(name: str | os.PathLike[str], folder: Path, kind: str) -> Path:
    """The file behind a built-in name or a user's path."""
    names = built_in_names(folder)
    if name in names:
        return folder / f"{name}.toml"
    if Path(name).is_file():
        return Path(name)
    raise UsageError(f"no {kind} '{name}': give a TOML file or one of {', '.join(names)}")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(str(path), None, "a TOML file must be saved as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"line (\d+)", str(error))
        raise InputError(str(path), int(line[1]) if line else None, f"bad TOML: {error}") from None


def describe(error: ValidationError, kind: type[BaseModel]) -> tuple[str, str]:
    """The key at fault in a failed validation, and a sentence about it."""
    fault = error.errors()[0]
    keys = [part for part in fault["loc"] if isinstance(part, str)]
    name = ".".join(keys)
    message = fault["msg"].removeprefix("Value error, ")
    if not keys:
        return "", message
    if fault["type"] == "extra_forbidden":
        close = difflib.get_close_matches(name, kind.model_fields, n=1)
        hint = f"; did you mean '{close[0]}'?" if close else ""
        return keys[-1], f"unknown setting '{name}'{hint}"
    if fault["type"] == "missing":
        return keys[-1], f"'{name}' is missing"
    return keys[-1], f"{name} = {fault['input']!r}: {message}"


def line_of(path: Path, key: str) -> int | None:
    """The line of a TOML file that sets a key."""
    setter = re.compile(rf"\s*\[?{re.escape(key)}\s*[=\]]")
    lines = enumerate(path.read_text(encoding="utf-8-sig").split("\n"), 1)
    return next((number for number, text in lines if key and setter.match(text)), None)


def file_error(path: Path, error: ValidationError, kind: type[BaseModel]) -> InputError:
    """A failed validation, placed on the line that sets the key at fault."""
    key, cause = describe(error, kind)
    return InputError(str(path), line_of(path, key), cause)


def parse_assignments(assignments: list[str]) -> Mapping[str, Any]:
    """``KEY=VALUE`` arguments as settings. A value that is not TOML is a string."""
    values = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise UsageError(f"expected KEY=VALUE, got '{assignment}'")
        try:
            values[key] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            values[key] = text
    return values


def from_arguments(kind: type[Kind], values: Mapping[str, Any]) -> Kind:
    """Settings that came from the command line, where a fault is a wrong call."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise UsageError(describe(error, kind)[1]) from None


def changed_keys(saved: Mapping[str, Any], current: Mapping[str, Any]) -> list[str]:
    """The keys that both runs' settings have, with different values. With none, it is one run."""
    return [key for key, value in current.items() if saved.get(key, value) != value]
