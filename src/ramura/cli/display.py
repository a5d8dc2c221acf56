"""Results for a person to read, or as JSON."""

import json
from collections.abc import Iterable, Mapping, Sequence
from textwrap import fill
from typing import Any

from ramura.reports.blocks import Section
from ramura.results import Result, Table

Record = Mapping[str, Any]

_TEXT_WIDTH = 100


def print_json(record: Record) -> None:
    print(json.dumps(record, ensure_ascii=False, indent=2))


def print_table(rows: Iterable[Sequence[Any]], header: Sequence[str] = ()) -> None:
    print(Table("", header, list(rows)))


def print_sections(sections: Iterable[Section]) -> None:
    """The text and the tables. Figures and drawings are for the report."""
    for section in sections:
        print(f"== {section.title} ==\n")
        for block in section.blocks:
            if isinstance(block, str):
                print(fill(block, _TEXT_WIDTH), end="\n\n")
            elif isinstance(block, Table):
                print(block, end="\n\n")


def print_result(result: Result, as_json: bool) -> None:
    print_json(result.to_dict()) if as_json else print(result)
