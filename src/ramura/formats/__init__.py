"""A module for each file format."""

from ramura.errors import UsageError
from ramura.formats import brackets, columns, conllu, jsonl, text, tokens
from ramura.formats.base import Format

# A file has the first of these formats that recognises it.
FORMATS = {m.FORMAT.name: m.FORMAT for m in (conllu, jsonl, brackets, columns, tokens, text)}


def find_format(name: str) -> Format:
    if name not in FORMATS:
        raise UsageError(f"no format '{name}': choose from {', '.join(FORMATS)}")
    return FORMATS[name]
