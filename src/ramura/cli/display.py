"""Results for a person to read, or as JSON."""

import json
from collections.abc import Iterable, Mapping, Sequence
from textwrap import fill
from typing import Any

from ramura.reports.blocks import Section, Table
from ramura.reports.tables import as_text

Record = Mapping[str, Any]

_TEXT_WIDTH = 100


def print_json(record: Record) -> None:
    print(json.dumps(record, ensure_ascii=False, indent=2))


def print_table(rows: Iterable[Sequence[Any]], header: Sequence[str] = ()) -> None:
    print(as_text(Table("", header, list(rows))))


def print_sections(sections: Iterable[Section]) -> None:
    """The text and the tables. Figures and drawings are for the report."""
    for section in sections:
        print(f"== {section.title} ==\n")
        for block in section.blocks:
            if isinstance(block, str):
                print(fill(block, _TEXT_WIDTH), end="\n\n")
            elif isinstance(block, Table):
                note = [fill(block.note, _TEXT_WIDTH)] if block.note else []
                print(block.title, as_text(block), *note, sep="\n", end="\n\n")
