"""Saying why a pattern cannot match: it asks for something that the data never has."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import NamedTuple

from ramura.data.heads import basic_category

# The field of a Tregex pattern's nodes. Other fields are named as in Grew.
NODES = "node"
RELATIONS = "deprel"
# Put before the name of a tag column that Tregex could search instead.
TAG_COLUMN = "tags:"


class Need(NamedTuple):
    """A part of a pattern that some value of a field must pass."""

    field: str
    written: str
    accepts: Callable[[str], object]


class Needs:
    """Watches the data's values until each need has been met once."""

    def __init__(self, needs: Iterable[Need]) -> None:
        self.unmet = list(needs)
        self._seen: dict[str, set[str]] = {}

    def see(self, fields: Mapping[str, Iterable[str | None]]) -> None:
        for field, values in fields.items():
            seen = self._seen.setdefault(field, set())
            if new := {value for value in values if value is not None and value not in seen}:
                seen |= new
                self.unmet = [
                    need
                    for need in self.unmet
                    if need.field != field or not any(map(need.accepts, new))
                ]

    def reasons(self) -> Iterator[str]:
        return iter(dict.fromkeys(map(self._reason, self.unmet)))

    def _reason(self, need: Need) -> str:
        field, written, accepts = need
        seen = self._seen.get(field, set())
        if not seen and field == RELATIONS:
            return "the data has no dependencies; a pattern such as 'NP < PP' searches constituents"
        if not seen:
            known = [name for name, values in self._seen.items() if values]
            return f"the data has no {field}{_nearest(field, known)}"
        reason = f"no {field} in the data matches {written}"
        others = [
            name
            for name, values in self._seen.items()
            if name != field and any(map(accepts, values))
        ]
        if field == NODES:
            return reason + _advice_for_nodes(written, seen, others)
        if others:
            return f"{reason}, but some {others[0]} does"
        if any(value.startswith(f"{written}:") for value in seen):
            return f"{reason}; write 1={written} to take its subtypes too"
        return reason + _nearest(written, seen)


def _advice_for_nodes(written: str, labels: set[str], other_fields: list[str]) -> str:
    if tags := [name.removeprefix(TAG_COLUMN) for name in other_fields if TAG_COLUMN in name]:
        return f"; the trees have xpos or the column of --tags, so choose --tags {tags[0]}"
    if other_fields:
        return f"; it is a {other_fields[0]}, which a pattern {{ ... }} of Grew can search"
    if (bracket := {"-LRB-": "(", "-RRB-": ")"}.get(written)) in labels:
        return f'; as a word, it is written "{bracket}"'
    if written == "*":
        return "; any node is written __"
    if written in map(basic_category, labels):
        return f"; write @{written} to take it with its function tags"
    return _nearest(written, labels)


def _nearest(written: str, values: Iterable[str]) -> str:
    by_case = {value.casefold(): value for value in sorted(values)}
    close = get_close_matches(written.casefold(), by_case, n=1, cutoff=0.7)
    return f"; did you mean {by_case[close[0]]}?" if close else ""
