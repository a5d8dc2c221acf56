"""A module for each file format."""

from ramura.data.formats import (
    brackets,
    columns,
    conllu,
    conllu_plus,
    jsonl,
    negra,
    table,
    text,
    tiger,
    tokens,
    word_rows,
    word_tag,
)
from ramura.data.formats.base import UNCHECKED, Format
from ramura.support.errors import UsageError

# A file has the first of these formats that recognises it.
_MODULES = (
    negra,
    tiger,
    conllu_plus,
    conllu,
    table,
    jsonl,
    brackets,
    columns,
    word_tag,
    tokens,
    text,
    word_rows,
)
FORMATS: dict[str, Format] = {module.FORMAT.name: module.FORMAT for module in _MODULES}


def find_format(name: str) -> Format:
    """A format by its name, which may have an argument: ``columns:word,lemma,xpos``."""
    name, colon, argument = name.partition(":")
    if name not in FORMATS:
        raise UsageError(f"no format '{name}': choose from {', '.join(FORMATS)}")
    if not colon:
        return FORMATS[name]
    if not (make := FORMATS[name].with_argument):
        raise UsageError(f"the format '{name}' takes nothing after a colon")
    return make(argument)


def with_argument(asked: str | None, name: str, argument: str) -> str:
    """The format that ``--columns`` or ``--text-column`` stands for, given any ``--from``."""
    allowed = (None, name, name + UNCHECKED, *(["jsonl", "parquet"] if name == "table" else ()))
    if asked not in allowed:
        raise UsageError(f"naming a column means the format '{name}', and not '{asked}'")
    return f"{name}:{argument}{UNCHECKED if asked == name + UNCHECKED else ''}"
