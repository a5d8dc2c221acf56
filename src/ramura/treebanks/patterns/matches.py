"""What a pattern found in a sentence."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ramura.data.formats.notation import format_tree
from ramura.data.sentence import Sentence
from ramura.data.tree import Bracket, Tree
from ramura.treebanks.patterns.nodes import Nodes

Kind = Literal["phrase", "tag", "word", "edge", "graph"]


@dataclass(frozen=True, slots=True)
class Match:
    """A node that a Tregex pattern found, or the words and edges that a Grew pattern found."""

    sentence: Sentence = field(repr=False)
    """The whole sentence. Its ``source`` has the file and the line on which it starts."""
    kind: Kind
    """``"phrase"``, ``"tag"`` or ``"word"``. A match of Grew is a ``"graph"``, from its first word
    to its last, and names each ``"word"`` and ``"edge"``. An edge stands at its dependent."""
    label: str
    """The phrase's label, the tag, the word or the relation. A graph has its first node's word."""
    start: int
    """The index of the first word."""
    end: int
    """The index after the last word."""
    named: Mapping[str, "Match"] = field(default_factory=dict)
    """The nodes that the pattern names, as ``NP=subject`` and ``V [upos=VERB]`` do."""
    _place: tuple[Nodes, int] | None = field(default=None, repr=False, compare=False)

    @property
    def text(self) -> str:
        """The node's words, joined by spaces."""
        return " ".join(self.sentence.words[self.start : self.end])

    @property
    def head(self) -> int | None:
        """The index of the head word, by the scheme's head rules. A graph has none."""
        if self._place:
            return self._place[0].head_word(self._place[1])
        return self.start if self.kind != "graph" and self.start < self.end else None

    def context(self, words: int) -> tuple[str, str]:
        """The text of up to that many ``words`` before the node, and after it."""
        before, after = self.sentence.words[: self.start], self.sentence.words[self.end :]
        return " ".join(before[max(0, self.start - words) :]), " ".join(after[:words])

    def subtree(self) -> Sentence:
        """The node and all under it, as a sentence of its own. A word comes with its tag."""
        sentence, start, end = self.sentence, self.start, self.end
        tags = {name: column[start:end] for name, column in sentence.tags.items()}
        if not self._place:
            return Sentence(sentence.words[start:end], tags, None, sentence.source)
        nodes, node = self._place
        if nodes.column != sentence.main_column():
            tags = {nodes.column: sentence.column(nodes.column)[start:end]}
        phrases = [at for at in (node, *nodes.descendants(node)) if at < nodes.first_tag]
        spans = ((nodes.labels[at], *nodes.span(at)) for at in phrases)
        brackets = [Bracket(label, left - start, right - start) for label, left, right in spans]
        own = sentence.tree.brackets if sentence.tree else ()
        wrapper = brackets.pop(0).label if len(brackets) > len(own) else None
        return Sentence(
            sentence.words[start:end], tags, Tree(tuple(brackets), wrapper), sentence.source
        )

    def to_dict(self) -> dict[str, Any]:
        """The match as plain data, with a node's subtree in brackets, or a graph's sentence id."""
        more = {"tree": format_tree(self.subtree())} if self._place else {"id": self.sentence.id}
        named = {name: node._fields() for name, node in self.named.items()}
        return {**self.sentence.source._asdict(), **self._fields(), **more, "named": named}

    def _fields(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("kind", "label", "start", "end", "text")}
