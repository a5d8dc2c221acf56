"""A sentence as Grew sees it, and the search for nodes that satisfy a pattern's clauses."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ramura.data import notes
from ramura.data.layers import FEATURES, LEMMAS, NO_TAG
from ramura.data.sentence import Sentence
from ramura.treebanks.patterns.limits import Budget
from ramura.treebanks.patterns.needs import RELATIONS

ANCHOR_FORM = "__0__"
# Each name of a pattern with its word's number. That of an edge has its dependent's.
Binding = dict[str, int]
Values = Sequence[str | None]


def edge_features(relation: str) -> dict[str, str]:
    """``comp:obl@agent`` has the features ``1``, ``2`` and ``deep``."""
    surface, _, deep = relation.partition("@")
    kind, _, subtype = surface.partition(":")
    found = {"label": relation, "1": kind, "2": subtype, "deep": deep}
    return {name: value for name, value in found.items() if value}


class Graph:
    """Words are numbered from 1. Node 0 is the anchor, which is the head of the root."""

    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence
        self.nodes = range(len(sentence.words) + 1)
        heads = (
            sentence.dependencies.heads if sentence.dependencies else [None] * len(sentence.words)
        )
        self.heads = [None, *(head if head in self.nodes else None for head in heads)]
        self._values: dict[str, Values] = {}

    @cached_property
    def dependents(self) -> list[list[int]]:
        dependents: list[list[int]] = [[] for _ in self.nodes]
        for node, head in enumerate(self.heads):
            if head is not None:
                dependents[head].append(node)
        return dependents

    @cached_property
    def metadata(self) -> dict[str, str]:
        own = {"sent_id": self.sentence.id, "text": self.sentence.text}
        found = notes.comments(self.sentence) | own
        return {key: unicodedata.normalize("NFC", value) for key, value in found.items() if value}

    @cached_property
    def _columns(self) -> dict[str, Sequence[str]]:
        layers, arcs = self.sentence.word_layers(), self.sentence.dependencies
        columns = {"lemma" if name == LEMMAS else name: values for name, values in layers.items()}
        return {"form": self.sentence.words, RELATIONS: arcs.relations if arcs else (), **columns}

    @cached_property
    def _features(self) -> list[dict[str, str]]:
        """Each word's values in FEATS and MISC, and the two forms that Grew adds."""
        sentence = self.sentence
        written = list(sentence.words)
        for form, start, end in sentence.multiwords:
            written[start:end] = [form, *[NO_TAG] * (end - start - 1)]
        words = zip(
            sentence.words, written, notes.misc(sentence), sentence.column(FEATURES), strict=True
        )
        return [
            {"wordform": word, "textform": token, **misc, **notes.pairs(features)}
            for word, token, misc, features in words
        ]

    def fields(self) -> dict[str, Values]:
        """Every column and feature that some word has."""
        features = {name.replace("[", "__").rstrip("]") for one in self._features for name in one}
        return {name: self.values(name) for name in (*self._columns, *sorted(features))}

    def values(self, name: str) -> Values:
        """A column or feature for each node, with ``None`` where it is not defined."""
        if name not in self._values:
            found = (one and unicodedata.normalize("NFC", one) for one in self._of_words(name))
            self._values[name] = [{"form": ANCHOR_FORM, "__id__": "0"}.get(name), *found]
        return self._values[name]

    def _of_words(self, name: str) -> Iterable[str | None]:
        if name in ("id", "__id__"):
            return map(str, self.nodes[1:])
        if name == "head":
            return (None if head is None else str(head) for head in self.heads[1:])
        if name == "form":
            return self.sentence.words
        if column := self._columns.get(name):
            return (None if value == NO_TAG else value for value in column)
        layered = re.sub(r"(?<=.)__(\w+)", r"[\1]", name)
        return (features.get(layered) for features in self._features)

    def edge_value(self, dependent: int, name: str) -> str | None:
        """A feature of the edge that leads to a word."""
        delta = dependent - (self.heads[dependent] or 0)
        distances = {"delta": str(delta), "length": str(abs(delta))}
        return (edge_features(self.values(RELATIONS)[dependent] or NO_TAG) | distances).get(name)

    def edge_ends(self, dependent: int) -> list[int]:
        return sorted((self.heads[dependent] or 0, dependent))

    def dominates(self, ancestor: int, node: int) -> bool:
        for _ in self.nodes:  # Heads that were not checked may form a cycle.
            if (head := self.heads[node]) is None or head == ancestor:
                return head is not None
            node = head
        return False

    def is_projective(self) -> bool:
        edges = [self.edge_ends(node) for node in self.nodes if self.heads[node] is not None]
        return not any(a < c < b < d for a, b in edges for c, d in edges)


Candidates = Callable[[Graph, int], Iterable[int]]


class Constraint(NamedTuple):
    names: tuple[str, ...]
    holds: Callable[..., object]
    """Takes the graph, and the node of each name."""


class Link(NamedTuple):
    """The few nodes that ``target`` can be, once ``source`` is known."""

    source: str
    target: str
    candidates: Candidates


@dataclass
class Clauses:
    """What stands between one pair of braces."""

    names: list[str] = field(default_factory=list)
    constraints: list[Constraint] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)


class _Step(NamedTuple):
    name: str
    link: Link | None
    constraints: list[Constraint]
    """Those whose last name this step binds."""
    distinct_from: list[str]


class Solver:
    """Binds names one by one, following edges where it can, and checks each constraint early."""

    def __init__(self, clauses: Clauses, given: Sequence[str], edges: Collection[str]) -> None:
        def is_injective(name: str) -> bool:
            return name not in edges and not name.endswith("$")

        bound, left = (
            list(given),
            [name for name in dict.fromkeys(clauses.names) if name not in given],
        )
        self._first = [one for one in clauses.constraints if set(one.names) <= set(bound)]
        self._steps: list[_Step] = []
        while left:
            links = (one for one in clauses.links if one.source in bound and one.target in left)
            link = next(links, None)
            name = link.target if link else next(one for one in left if one not in edges)
            others = list(filter(is_injective, bound)) if is_injective(name) else []
            bound.append(name)
            left.remove(name)
            ready = [
                one
                for one in clauses.constraints
                if name in one.names and set(one.names) <= set(bound)
            ]
            self._steps.append(_Step(name, link, ready, others))

    def solutions(self, graph: Graph, given: Binding, budget: Budget) -> Iterator[Binding]:
        binding = dict(given)

        def hold(constraints: list[Constraint]) -> bool:
            return all(holds(graph, *map(binding.get, names)) for names, holds in constraints)

        def extended(depth: int) -> Iterator[Binding]:
            if depth == len(self._steps):
                yield dict(binding)
                return
            name, link, constraints, others = self._steps[depth]
            taken = [binding[other] for other in others]
            for node in link.candidates(graph, binding[link.source]) if link else graph.nodes:
                budget.spend(2)
                binding[name] = node
                if node not in taken and hold(constraints):
                    yield from extended(depth + 1)

        return extended(0) if hold(self._first) else iter(())
