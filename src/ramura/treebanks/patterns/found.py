"""The public ``search``, its result, and matches as lines of output."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any, Literal

from rich.cells import cell_len

from ramura.data.formats import FORMATS
from ramura.data.formats.notation import format_tree
from ramura.data.formats.reader import Data, Reader
from ramura.data.render.outline import draw_dependencies_text, draw_text
from ramura.data.schemes.scheme import SchemeLike, load_scheme
from ramura.data.text.lines import display_name
from ramura.support.errors import UsageError
from ramura.support.results import Cell, Result, Table, show
from ramura.treebanks.patterns.groups import Counts, Groups
from ramura.treebanks.patterns.matches import Match
from ramura.treebanks.patterns.searches import GrewSearch, Search, read_pattern

Style = Literal["brackets", "text", "concordance", "tsv", "jsonl", "sentences"]

CONTEXT_WORDS = 5
_COLUMNS_A_WORD = 8
_MATCHES_SHOWN = 50
_FORMULA = re.compile(r"^(?!-[0-9]+$)[-=+@]")


def _shown(node: Match) -> str:
    return node.label if node.kind in ("edge", "word") else node.text


def _header(names: Sequence[str]) -> list[str]:
    columns = ["file", "line", "start", "end", "label", "left", "text", "right"]
    return columns + [f"name_{name}" for name in names]


def _row(match: Match, names: Sequence[str], context: int = CONTEXT_WORDS) -> list[Cell]:
    named = [_shown(match.named[name]) if name in match.named else None for name in names]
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
    by: tuple[str, ...] = ()
    """The keys by which the matches were counted."""
    counts: Counts = field(default_factory=dict)
    """With ``by``: for each tuple of the keys' values, its number of matches, largest first."""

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
        counts = {"counts": _count_records(self.by, self.counts)} if self.by else {}
        return {"pattern": self.pattern, "count": len(matches), "matches": matches, **counts}

    @property
    def tables(self) -> dict[str, Table]:
        """``matches``, with the words around each and its named nodes; with ``by``, ``counts``."""
        rows = [_row(match, self.names) for match in self.matches]
        tables = {"matches": Table("", _header(self.names), rows)}
        if self.by:
            groups: list[list[Cell]] = [[*group, count] for group, count in self.counts.items()]
            tables["counts"] = Table("", [*self.by, "count"], groups)
        return tables

    def _summary(self) -> str:
        return f"{len(self):,} {'match' if len(self) == 1 else 'matches'} of {self.pattern}"

    def _blocks(self) -> Iterable[str | Table]:
        shown = replace(self, matches=self.matches[:_MATCHES_SHOWN])
        if self.by:
            yield from (self._summary(), shown.tables["counts"])
            return
        note = f"; the first {len(shown)} are shown" if len(shown) < len(self) else ""
        yield self._summary() + note
        if shown:
            yield shown.tables["matches"]


def search(
    pattern: str,
    data: Data,
    *,
    scheme: SchemeLike | None = None,
    limit: int | None = None,
    by: str | Sequence[str] = (),
    tags: str | None = None,
) -> Matches:
    """Search constituents with a pattern of Tregex, or dependencies with one of Grew.

    Args:
        pattern: Such as ``"NP < PP"`` or ``"pattern { V -[obj]-> O }"``. A fault in it raises an
            error that shows its place. A warning names any part that nothing in the data matches.
        data: Files, folders or sentences.
        scheme: The name or file of a scheme that cleans the trees first, and gives the head rules.
            By default they are searched as they are written.
        limit: Stop after this many matches.
        by: Also count the matches by one key or several, such as ``"file"`` or ``"V.lemma"``.
        tags: The tag column that Tregex sees. By default ``xpos``, or else the first.
    """
    if limit is not None and limit < 0:
        raise UsageError(f"limit cannot be negative, and is {limit}")
    keys = (by,) if isinstance(by, str) else tuple(by)
    compiled = read_pattern(pattern, tags)
    groups, reader = Groups(keys, compiled), Reader(data)
    sentences = reader if scheme is None else reader.cleaned(load_scheme(scheme))
    found = tuple(islice(compiled.find(sentences), limit))
    counts = groups.counts(found, map(display_name, reader.files)) if keys else {}
    return Matches(pattern, found, compiled.names, keys, counts)


def _count_records(by: Sequence[str], counts: Counts) -> list[dict[str, Cell]]:
    return [
        {**dict(zip(by, group, strict=True)), "count": count} for group, count in counts.items()
    ]


def count_lines(by: Sequence[str], counts: Counts, style: Style | None) -> Iterable[str]:
    if style == "jsonl":
        return (json.dumps(one, ensure_ascii=False) for one in _count_records(by, counts))
    return [_tsv([*by, "count"]), *(_tsv([*group, count]) for group, count in counts.items())]


def _concordance(match: Match, context: int) -> str:
    """The match starts in the same column on every line, so the left context may lose words."""
    (left, right), source = map(show, match.context(context)), match.sentence.source
    width = _COLUMNS_A_WORD * context + max(0, 6 - len(str(source.line)))
    while cell_len(left) > width:
        left = left.partition(" ")[2]
    line = f"{source}: {' ' * (width - cell_len(left))}{left} [{show(match.text)}] {right}".rstrip()
    return f"{line}  | {_bindings(match)}" if match.kind == "graph" and match.named else line


def _bindings(match: Match) -> str:
    """Each name of a Grew pattern with its word's ID and form, or with its relation."""
    return " ".join(
        f"{name}={show(one.label)}" if one.kind == "edge" else f"{name}={one.end}:{show(one.label)}"
        for name, one in match.named.items()
    )


def _tsv(row: Sequence[Cell]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    cells = (_FORMULA.sub(r"'\g<0>", show(cell)) if isinstance(cell, str) else cell for cell in row)
    buffer = io.StringIO()
    csv.writer(buffer, delimiter="\t", lineterminator="").writerow(cells)
    return buffer.getvalue()


def _whole_sentences(matches: Iterable[Match]) -> Iterator[str]:
    previous = None
    for match in matches:
        if match.sentence is not previous:
            previous = match.sentence
            if match.kind == "graph":
                yield FORMATS["conllu"].write(previous).removesuffix("\n")
            else:
                yield format_tree(previous)


def match_lines(
    matches: Iterable[Match], style: Style | None, search: Search, context: int
) -> Iterable[str]:
    """``context`` is in words on either side."""
    names, of_grew = search.names, isinstance(search, GrewSearch)
    match style or ("concordance" if of_grew else "brackets"):
        case "brackets" if of_grew:
            raise UsageError("a match of a Grew pattern has no brackets; try --to text")
        case "text" if of_grew:
            return (
                f"{one.sentence.source}: {_bindings(one)}\n{draw_dependencies_text(one.sentence)}\n"
                for one in matches
            )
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
        case _:
            return _whole_sentences(matches)
