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
    if name not in FORMATS:
        raise UsageError(f"no format '{name}': choose from {', '.join(FORMATS)}")
    return FORMATS[name]
