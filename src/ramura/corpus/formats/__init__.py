"""A module for each file format."""

from ramura.corpus.formats import brackets, columns, conllu, jsonl, text, tokens
from ramura.corpus.formats.base import Format
from ramura.errors import UsageError

FORMATS = {m.FORMAT.name: m.FORMAT for m in (brackets, conllu, columns, tokens, jsonl, text)}


def find_format(name: str) -> Format:
    if name not in FORMATS:
        raise UsageError(f"no format '{name}': choose from {', '.join(FORMATS)}")
    return FORMATS[name]
