"""Matches as lines of output, made one at a time."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal

from rich.cells import cell_len

from ramura.data.formats.notation import format_tree
from ramura.data.render.outline import draw_text
from ramura.support.results import Cell, show
from ramura.treebanks.patterns.found import table_header, table_row
from ramura.treebanks.patterns.matches import Match

Style = Literal["brackets", "text", "concordance", "tsv", "jsonl", "sentences"]

_COLUMNS_A_WORD = 8


def _concordance(match: Match, context: int) -> str:
    """The match starts in the same column on every line, so the left context may lose words."""
    (left, right), source = map(show, match.context(context)), match.sentence.source
    width = _COLUMNS_A_WORD * context + max(0, 6 - len(str(source.line)))
    while cell_len(left) > width:
        left = left.partition(" ")[2]
    return f"{source}: {' ' * (width - cell_len(left))}{left} [{show(match.text)}] {right}".rstrip()


def _tsv(row: Sequence[Cell]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    cells = (
        "'" * cell.startswith(("=", "+", "-", "@")) + show(cell) if isinstance(cell, str) else cell
        for cell in row
    )
    buffer = io.StringIO()
    csv.writer(buffer, delimiter="\t", lineterminator="").writerow(cells)
    return buffer.getvalue()


def _whole_trees(matches: Iterable[Match]) -> Iterator[str]:
    previous = None
    for match in matches:
        if match.sentence is not previous:
            previous = match.sentence
            yield format_tree(previous)


def match_lines(
    matches: Iterable[Match], style: Style, names: Sequence[str], context: int
) -> Iterable[str]:
    """``names`` are those of the pattern's nodes, and ``context`` is in words on either side."""
    match style:
        case "brackets":
            return (f"{one.sentence.source}: {format_tree(one.subtree())}" for one in matches)
        case "text":
            return (f"{one.sentence.source}\n{draw_text(one.subtree())}\n" for one in matches)
        case "concordance":
            return (_concordance(one, context) for one in matches)
        case "tsv":
            rows = (table_row(one, names, context) for one in matches)
            return chain([_tsv(table_header(names))], map(_tsv, rows))
        case "jsonl":
            return (json.dumps(one.to_dict(), ensure_ascii=False) for one in matches)
        case "sentences":
            return _whole_trees(matches)
