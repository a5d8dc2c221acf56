"""A module for each file format."""

from ramura.data.formats import (
    brackets,
    columns,
    conllu,
    jsonl,
    negra,
    text,
    tiger,
    tokens,
    word_tag,
)
from ramura.data.formats.base import Format
from ramura.support.errors import UsageError

# A file has the first of these formats that recognises it.
_MODULES = (negra, tiger, conllu, jsonl, brackets, columns, word_tag, tokens, text)
FORMATS: dict[str, Format] = {module.FORMAT.name: module.FORMAT for module in _MODULES}


def find_format(name: str) -> Format:
    """A format by its name, which may have an argument: ``columns:word,lemma,xpos``."""
    name, colon, argument = name.partition(":")
    if name not in FORMATS:
        raise UsageError(f"no format '{name}': choose from {', '.join(FORMATS)}")
    if not colon:
        return FORMATS[name]
    if not (with_argument := FORMATS[name].with_argument):
        raise UsageError(f"the format '{name}' takes nothing after a colon")
    return with_argument(argument)
