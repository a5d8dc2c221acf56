"""The public ``search``, and its result."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from ramura.data.formats.reader import Data, Reader
from ramura.data.schemes.scheme import SchemeLike, load_scheme
from ramura.support.errors import UsageError
from ramura.support.results import Cell, Result, Table
from ramura.treebanks.patterns.matches import Match, Pattern

CONTEXT_WORDS = 5
_MATCHES_SHOWN = 50


def table_header(names: Sequence[str]) -> list[str]:
    columns = ["file", "line", "start", "end", "label", "left", "text", "right"]
    return columns + [f"name_{name}" for name in names]


def table_row(match: Match, names: Sequence[str], context: int = CONTEXT_WORDS) -> list[Cell]:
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
        rows = [table_row(match, self.names) for match in self.matches]
        return {"matches": Table("", table_header(self.names), rows)}

    def _summary(self) -> str:
        return f"{len(self):,} match{'es' * (len(self) != 1)} of {self.pattern}"

    def _blocks(self) -> Iterable[str | Table]:
        shown = replace(self, matches=self.matches[:_MATCHES_SHOWN])
        yield self._summary() + f"; the first {len(shown)} are shown" * (len(shown) < len(self))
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
