"""The public ``search``, its result, and matches as lines of output."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, Literal

from rich.cells import cell_len

from ramura.data.formats.notation import format_tree
from ramura.data.formats.reader import Data, Reader
from ramura.data.render.outline import draw_text
from ramura.data.schemes.scheme import SchemeLike, load_scheme
from ramura.support.errors import UsageError
from ramura.support.results import Cell, Result, Table, show
from ramura.treebanks.patterns.matches import Match, Pattern

Style = Literal["brackets", "text", "concordance", "tsv", "jsonl", "sentences"]

CONTEXT_WORDS = 5
_COLUMNS_A_WORD = 8
_MATCHES_SHOWN = 50


def _header(names: Sequence[str]) -> list[str]:
    columns = ["file", "line", "start", "end", "label", "left", "text", "right"]
    return columns + [f"name_{name}" for name in names]


def _row(match: Match, names: Sequence[str], context: int = CONTEXT_WORDS) -> list[Cell]:
    named = [match.named[name].text if name in match.named else None for name in names]
    left, right = match.context(context)
    place = [*match.sentence.source, match.start, match.end]
    return [*place, match.label, left, match.text, right, *named]


@dataclass(frozen=True, repr=False)
class Matches(Result):
    """What a search found. It has a length, and can be indexed and iterated."""

    pattern: str
    """The pattern that was searched for."""
    matches: tuple[Match, ...]
    """Each ``Match``, in reading order."""
    names: tuple[str, ...] = ()
    """The names that the pattern gives to nodes."""

    def __len__(self) -> int:
        return len(self.matches)

    def __iter__(self) -> Iterator[Match]:
        return iter(self.matches)

    def __getitem__(self, index: int) -> Match:
        return self.matches[index]

    def __repr__(self) -> str:
        return f"<{self._summary()}>"

    def to_dict(self) -> dict[str, Any]:
        """The pattern, the count, and each match as ``ramura search --to jsonl`` prints it."""
        matches = [match.to_dict() for match in self.matches]
        return {"pattern": self.pattern, "count": len(matches), "matches": matches}

    @property
    def tables(self) -> dict[str, Table]:
        """``matches``: a row for each match, with the words around it and its named nodes."""
        rows = [_row(match, self.names) for match in self.matches]
        return {"matches": Table("", _header(self.names), rows)}

    def _summary(self) -> str:
        return f"{len(self):,} {'match' if len(self) == 1 else 'matches'} of {self.pattern}"

    def _blocks(self) -> Iterable[str | Table]:
        shown = replace(self, matches=self.matches[:_MATCHES_SHOWN])
        note = f"; the first {len(shown)} are shown" if len(shown) < len(self) else ""
        yield self._summary() + note
        if shown:
            yield shown.tables["matches"]


def search(
    pattern: str, data: Data, *, scheme: SchemeLike | None = None, limit: int | None = None
) -> Matches:
    """Find the nodes that match a pattern of Tregex or TGrep2.

    Args:
        pattern: Such as ``"NP < PP"``. A fault in it raises an error that shows its place.
        data: Files, folders or sentences.
        scheme: The name or file of a scheme that cleans the trees first. By default they are
            searched as they are written.
        limit: Stop after this many matches.
    """
    if limit is not None and limit < 0:
        raise UsageError(f"limit cannot be negative, and is {limit}")
    compiled, reader = Pattern(pattern), Reader(data)
    found = compiled.find(reader if scheme is None else reader.cleaned(load_scheme(scheme)))
    return Matches(pattern, tuple(islice(found, limit)), compiled.names)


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
        re.sub(r"^[-=+@]", r"'\g<0>", show(cell)) if isinstance(cell, str) else cell for cell in row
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
            rows = (_row(one, names, context) for one in matches)
            return chain([_tsv(_header(names))], map(_tsv, rows))
        case "jsonl":
            return (json.dumps(one.to_dict(), ensure_ascii=False) for one in matches)
        case "sentences":
            return _whole_trees(matches)
