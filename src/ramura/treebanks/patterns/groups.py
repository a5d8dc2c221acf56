"""Counting matches by their file, or by values of their nodes."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from ramura.data.layers import NO_TAG
from ramura.support.errors import UsageError
from ramura.treebanks.patterns.graphs import Graph
from ramura.treebanks.patterns.matches import Match
from ramura.treebanks.patterns.searches import GrewSearch, Search

log = logging.getLogger(__name__)

Key = Callable[[Match, Graph], str | None]
Counts = dict[tuple[str, ...], int]

FILE = "file"


def _value(match: Match | None, graph: Graph, feature: str) -> str | None:
    """A phrase has the columns and features of its head word."""
    if match is None:
        return None
    if feature in ("label", "text"):
        return getattr(match, feature)
    if match.kind == "edge":
        return graph.edge_value(match.end, feature)
    head = match.head
    return graph.values(feature)[0 if head is None else head + 1]


def _places(match: Match, names: Sequence[str]) -> list[int]:
    """Where each of these nodes ends, or nothing if an optional one is missing."""
    found = [match.named[name].end for name in names if name in match.named]
    return found if len(found) == len(names) else []


def _key(text: str, search: Search) -> Key:
    def known(*names: str) -> Sequence[str]:
        for name in names:
            if name not in search.names:
                listed = ", ".join(search.names) or "none"
                raise UsageError(
                    f"cannot count by {text}: the pattern names no {name}, but {listed}"
                )
        return names

    if text == FILE:
        return lambda match, _: match.sentence.source.file
    if text == "document":
        return lambda match, _: match.sentence.document
    if text.startswith("meta."):
        return lambda _, graph: graph.metadata.get(text.removeprefix("meta."))
    if "#" in text:
        order = known(*text.split("#"))
        return lambda match, _: " << ".join(
            name for _, name in sorted(zip(_places(match, order), order, strict=False))
        )
    if distance := re.fullmatch(r"(length|delta)\(\s*(\S+?)\s*,\s*(\S+?)\s*\)", text):
        pair = known(distance[2], distance[3])

        def between(match: Match, _: Graph) -> str | None:
            if not (places := _places(match, pair)):
                return None
            delta = places[1] - places[0]
            return str(abs(delta) if distance[1] == "length" else delta)

        return between
    if not re.fullmatch(r"[\w$-]+(\.[\w:-]+)?(/[\w:-]+)*", text):
        raise UsageError(f"cannot count by {text}; give file, or a node's value such as V.lemma")
    name, dot, features = text.partition(".")
    if not dot and name not in search.names and not isinstance(search, GrewSearch):
        name, features = "", text
    else:
        known(name)

    def value(match: Match, graph: Graph) -> str | None:
        node = match.named.get(name) if name else match
        default = "label" if node and node.kind == "edge" else "text"
        values = (_value(node, graph, feature) for feature in (features or default).split("/"))
        return next(filter(None, values), None)

    return value


class Groups:
    """The keys of ``--by``, read before the search starts."""

    def __init__(self, by: Sequence[str], search: Search) -> None:
        self._by, self._keys = list(by), [_key(text, search) for text in by]

    def counts(self, matches: Iterable[Match], files: Iterable[str]) -> Counts:
        """The largest group comes first. By file alone, a file with no match is listed too."""
        counts: Counter[tuple[str, ...]] = Counter()
        if self._by == [FILE]:
            counts.update({(file,): 0 for file in files})
        graph = None
        for match in matches:
            if graph is None or graph.sentence is not match.sentence:
                graph = Graph(match.sentence)
            counts[tuple(key(match, graph) or NO_TAG for key in self._keys)] += 1
        for index, text in enumerate(self._by):
            if {group[index] for group in counts} == {NO_TAG}:
                log.warning("no match has a value for %s", text)
        return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
