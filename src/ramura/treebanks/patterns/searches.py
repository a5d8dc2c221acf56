"""Running a pattern of either kind over sentences, one at a time."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from itertools import compress

from ramura.data.layers import NO_TAG
from ramura.data.sentence import Sentence
from ramura.support.errors import UsageError
from ramura.treebanks.patterns.conditions import Names, first_solution
from ramura.treebanks.patterns.graphs import ANCHOR_FORM, Binding, Graph
from ramura.treebanks.patterns.grew import is_grew, read_grew
from ramura.treebanks.patterns.limits import Budget
from ramura.treebanks.patterns.matches import Kind, Match
from ramura.treebanks.patterns.needs import NODES, RELATIONS, TAG_COLUMN, Need, Needs
from ramura.treebanks.patterns.nodes import Nodes
from ramura.treebanks.patterns.syntax import PatternError
from ramura.treebanks.patterns.tregex import read_tregex

log = logging.getLogger(__name__)


class Search(ABC):
    """A pattern, read once."""

    names: tuple[str, ...]
    _needs: list[Need]

    @abstractmethod
    def find(self, sentences: Iterable[Sentence]) -> Iterator[Match]:
        """The matches in reading order."""

    @abstractmethod
    def count(self, sentences: Iterable[Sentence]) -> int:
        """The number of matches, found faster than by ``find``."""

    @abstractmethod
    def _fields(self, sentence: Sentence) -> Mapping[str, Iterable[str | None]]:
        """The sentence's values, under the names that the pattern's needs use."""

    def _watched(self, sentences: Iterable[Sentence], budget: Budget) -> Iterator[Sentence]:
        """The sentences. After the last, say what the pattern asked for that none of them had."""
        needs = Needs(self._needs)
        for sentence in sentences:
            budget.start(sentence.source)
            if needs.unmet:
                needs.see(self._fields(sentence))
            yield sentence
        for reason in needs.reasons():
            log.warning("%s", reason)


class TregexSearch(Search):
    """A node matches at most once, in however many ways it could. Parents come before children."""

    def __init__(self, text: str, column: str | None) -> None:
        self._condition, self.names, self._needs, self._uses_heads = read_tregex(text)
        self._column = column

    def _fields(self, sentence: Sentence) -> Mapping[str, Iterable[str | None]]:
        columns = {TAG_COLUMN + name: tags for name, tags in sentence.tags.items()}
        return {
            NODES: Nodes(sentence, Budget(), self._column).labels,
            **columns,
            "lemma": sentence.lemmas or (),
            RELATIONS: sentence.dependencies.relations if sentence.dependencies else (),
        }

    def _matching(self, sentences: Iterable[Sentence]) -> Iterator[tuple[Nodes, list[int]]]:
        _, test, label_test, rest, needed = condition = self._condition
        budget, columns = Budget(), set[str]()
        trees = unsuited = 0
        for sentence in self._watched(sentences, budget):
            nodes = Nodes(sentence, budget, self._column)
            candidates: Iterable[int] = range(len(nodes.labels))
            if any(labels.isdisjoint(nodes.labels) for labels in needed):
                candidates = ()
            elif label_test:
                candidates = compress(candidates, map(label_test, nodes.labels))
            if test:
                found = [node for node in candidates if not rest or rest(nodes, node)]
            else:
                found = [
                    at for at in candidates if first_solution(condition, nodes, at, {}) is not None
                ]
            yield nodes, found
            nodes.answers.clear()
            if self._column:
                columns.update(sentence.tags)
            trees += 1
            if self._uses_heads and not nodes.head_rules().suit(sentence.main_tags()):
                unsuited += 1
        if self._column and columns and self._column not in columns:
            raise UsageError(
                f"the data has no tag column {self._column}, but {', '.join(sorted(columns))}"
            )
        if 2 * unsuited > trees:
            log.warning(
                "the head rules were written for other tags than these, so the heads are likely to "
                "be wrong; use --scheme with a scheme that has head rules for this treebank"
            )

    def count(self, sentences: Iterable[Sentence]) -> int:
        return sum(len(found) for _, found in self._matching(sentences))

    def find(self, sentences: Iterable[Sentence]) -> Iterator[Match]:
        for nodes, found in self._matching(sentences):
            for _, node in sorted((nodes.span(at)[0], at) for at in found):
                names = first_solution(self._condition, nodes, node, {}) if self.names else None
                yield self._match(nodes, node, names or {})

    def _match(self, nodes: Nodes, node: int, names: Names) -> Match:
        kind: Kind = (
            "phrase" if node < nodes.first_tag else "tag" if node < nodes.first_word else "word"
        )
        named = {name: self._match(nodes, names[name], {}) for name in self.names if name in names}
        return Match(
            nodes.sentence, kind, nodes.labels[node], *nodes.span(node), named, (nodes, node)
        )


class GrewSearch(Search):
    """Each way to bind the pattern's names is a match."""

    def __init__(self, text: str) -> None:
        self._request = read_grew(text)
        self.names, self._needs = self._request.names, self._request.needs

    def _fields(self, sentence: Sentence) -> Mapping[str, Iterable[str | None]]:
        graph = Graph(sentence)
        return graph.fields() | {f"meta.{key}": [value] for key, value in graph.metadata.items()}

    def _bindings(self, sentences: Iterable[Sentence]) -> Iterator[tuple[Graph, Iterator[Binding]]]:
        budget = Budget()
        for graph in map(Graph, self._watched(sentences, budget)):
            yield graph, self._request.bindings(graph, budget)

    def count(self, sentences: Iterable[Sentence]) -> int:
        return sum(1 for _, bindings in self._bindings(sentences) for _ in bindings)

    def find(self, sentences: Iterable[Sentence]) -> Iterator[Match]:
        for graph, bindings in self._bindings(sentences):
            for nodes in sorted(tuple(map(one.__getitem__, self.names)) for one in bindings):
                named = {
                    name: self._part(graph, name, node)
                    for name, node in zip(self.names, nodes, strict=True)
                }
                words = [node for node in nodes if node] or graph.nodes[1:] or [1]
                label = named[self.names[0]].label if named else ""
                yield Match(graph.sentence, "graph", label, min(words) - 1, max(words), named)

    def _part(self, graph: Graph, name: str, node: int) -> Match:
        if name in self._request.edges:
            relation = graph.values(RELATIONS)[node] or NO_TAG
            return Match(graph.sentence, "edge", relation, node - 1, node)
        word = graph.sentence.words[node - 1] if node else ANCHOR_FORM
        return Match(graph.sentence, "word", word, max(node - 1, 0), node)


def read_pattern(text: str, column: str | None = None) -> Search:
    """``column`` is the tag column that stands in the trees for Tregex."""
    if is_grew(text):
        if column:
            raise UsageError(
                "--tags is for Tregex; a Grew pattern names its columns, as in upos=VERB"
            )
        return GrewSearch(text)
    try:
        return TregexSearch(text, column)
    except PatternError as error:
        if "->" in text or "pos=" in text:
            cause = f"{error.cause}; a pattern of Grew stands inside pattern {{ ... }}"
            raise PatternError(text, error.position, cause) from None
        raise
