"""A module for each file format."""

from ramura.errors import UsageError
from ramura.formats import brackets, columns, conllu, jsonl, text, tokens
from ramura.formats.base import Format

FORMATS = {m.FORMAT.name: m.FORMAT for m in (brackets, conllu, columns, tokens, jsonl, text)}


def find_format(name: str) -> Format:
    if name not in FORMATS:
        raise UsageError(f"no format '{name}': choose from {', '.join(FORMATS)}")
    return FORMATS[name]
