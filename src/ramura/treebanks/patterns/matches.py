"""Running a pattern over sentences, one at a time."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Literal

from ramura.data.formats.notation import format_tree
from ramura.data.sentence import Sentence
from ramura.data.tree import Bracket, Tree
from ramura.treebanks.patterns.conditions import Names, first_solution
from ramura.treebanks.patterns.nodes import Nodes
from ramura.treebanks.patterns.syntax import parse_pattern


@dataclass(frozen=True, slots=True)
class Match:
    """A node that a pattern found: a phrase, a tag or a word."""

    sentence: Sentence = field(repr=False)
    """The whole sentence. Its ``source`` has the file and the line on which the tree starts."""
    kind: Literal["phrase", "tag", "word"]
    """``"phrase"``, ``"tag"`` or ``"word"``."""
    label: str
    """The phrase's label, the tag or the word."""
    start: int
    """The index of the first word."""
    end: int
    """The index after the last word."""
    named: Mapping[str, "Match"] = field(default_factory=dict)
    """The nodes that the pattern names, as ``NP=subject`` does."""
    _node: int = field(default=0, repr=False)

    @property
    def text(self) -> str:
        """The node's words, joined by spaces."""
        return " ".join(self.sentence.words[self.start : self.end])

    def context(self, words: int) -> tuple[str, str]:
        """The text of up to that many ``words`` before the node, and after it."""
        before, after = self.sentence.words[: self.start], self.sentence.words[self.end :]
        return " ".join(before[max(0, self.start - words) :]), " ".join(after[:words])

    def subtree(self) -> Sentence:
        """The node and all under it, as a sentence of its own. A word comes with its tag."""
        nodes, start, end = Nodes(self.sentence), self.start, self.end
        phrases = [
            at for at in (self._node, *nodes.descendants(self._node)) if at < nodes.first_tag
        ]
        spans = ((nodes.labels[at], *nodes.span(at)) for at in phrases)
        brackets = [Bracket(label, left - start, right - start) for label, left, right in spans]
        own = self.sentence.tree.brackets if self.sentence.tree else ()
        wrapper = brackets.pop(0).label if len(brackets) > len(own) else None
        return Sentence(
            self.sentence.words[start:end],
            {name: tags[start:end] for name, tags in self.sentence.tags.items()},
            Tree(tuple(brackets), wrapper),
            self.sentence.source,
        )

    def to_dict(self) -> dict[str, Any]:
        """The match as plain data, with its subtree in brackets."""
        named = {name: node._place() for name, node in self.named.items()}
        tree = {"tree": format_tree(self.subtree()), "named": named}
        return self.sentence.source._asdict() | self._place() | tree

    def _place(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("kind", "label", "start", "end", "text")}


def _match(sentence: Sentence, nodes: Nodes, node: int, names: Names) -> Match:
    kind: Literal["phrase", "tag", "word"] = (
        "phrase" if node < nodes.first_tag else "tag" if node < nodes.first_word else "word"
    )
    named = {name: _match(sentence, nodes, other, {}) for name, other in names.items()}
    return Match(sentence, kind, nodes.labels[node], *nodes.span(node), named, node)


class Pattern:
    """A pattern, read once. A node matches at most once, in however many ways it could."""

    def __init__(self, text: str) -> None:
        self._condition, self.names = parse_pattern(text)

    def _matching(self, nodes: Nodes) -> list[int]:
        _, test, label_test = condition = self._condition
        candidates: Iterable[int] = range(len(nodes.labels))
        if label_test:
            candidates = compress(candidates, map(label_test, nodes.labels))
        if test:
            return [node for node in candidates if test(nodes, node)]
        return [at for at in candidates if first_solution(condition, nodes, at, {}) is not None]

    def count(self, sentences: Iterable[Sentence]) -> int:
        return sum(map(len, map(self._matching, map(Nodes, sentences))))

    def find(self, sentences: Iterable[Sentence]) -> Iterator[Match]:
        """The matches in reading order, parents before children."""
        for sentence in sentences:
            nodes = Nodes(sentence)
            for _, node in sorted((nodes.span(at)[0], at) for at in self._matching(nodes)):
                names = first_solution(self._condition, nodes, node, {}) if self.names else None
                yield _match(sentence, nodes, node, names or {})
