"""Trees on a spaCy doc, behind the extensions that benepar defines.

They are kept in ``user_data`` as plain values, so they survive ``DocBin`` and ``n_process``.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span, Token

from ramura.document.sentence import Sentence
from ramura.document.tree import Bracket, Tree
from ramura.errors import UsageError
from ramura.formats.notation import format_tree
from ramura.text.spacing import unwrapped

_KEY = "ramura"


def store_trees(doc: Doc, tokens: Sequence[Sequence[Token]], results: Sequence[Sentence]) -> None:
    records = [
        [
            [t.i for t in own],
            one.words,
            one.main_tags(),
            list(map(list, (one.tree or Tree()).brackets)),
        ]
        for own, one in zip(tokens, map(unwrapped, results), strict=True)
    ]
    doc.user_data[_KEY] = [len(doc), records]


class _Node(NamedTuple):
    """The words ``start`` to ``end - 1`` of a sentence, whose tokens are at ``places``."""

    doc: Doc
    places: Sequence[int]
    sentence: Sentence
    start: int
    end: int

    @classmethod
    def of(cls, item: Span | Token) -> "_Node | None":
        """White space at a span's ends is passed over, and white space alone is no node."""
        doc = item.doc
        first, last = (item.start, item.end - 1) if isinstance(item, Span) else (item.i, item.i)
        if _KEY not in doc.user_data:
            raise UsageError("this doc has not been through the ramura component")
        length, records = doc.user_data[_KEY]
        if length != len(doc):
            raise UsageError("the doc's tokens have changed; put ramura after what changes them")
        low = bisect_left(records, first, key=lambda record: record[0][-1])
        high = bisect_right(records, last, key=lambda record: record[0][0])
        if low == high:
            return None
        places, words, tags, brackets = records[low]
        sentence = Sentence(words, {"xpos": tags}, Tree(tuple(brackets)))
        node = cls(doc, places, sentence, bisect_left(places, first), bisect_right(places, last))
        if node.start == node.end:
            return None
        if high - low > 1 or not (node.is_root or node.labels() or node.is_word):
            raise UsageError(f"'{item.text:.60}' is not a sentence, a constituent or a word")
        return node

    @property
    def is_root(self) -> bool:
        return self.end - self.start == len(self.places)

    @property
    def is_word(self) -> bool:
        return self.places[self.start] == self.places[self.end - 1]

    @property
    def brackets(self) -> tuple[Bracket, ...]:
        return (self.sentence.tree or Tree()).brackets

    def span(self, start: int, end: int) -> Span:
        return self.doc[self.places[start] : self.places[end - 1] + 1]

    def inside(self) -> list[Bracket]:
        return [b for b in self.brackets if self.start <= b.start and b.end <= self.end]

    def labels(self) -> tuple[str, ...]:
        return tuple(b.label for b in self.brackets if b[1:] == (self.start, self.end))

    def parse_string(self) -> str:
        part = slice(self.start, self.end)
        brackets = (
            Bracket(b.label, b.start - self.start, b.end - self.start) for b in self.inside()
        )
        tags = {"xpos": self.sentence.main_tags()[part]}
        return format_tree(Sentence(self.sentence.words[part], tags, Tree(tuple(brackets), None)))

    def _descendants(self) -> list[tuple[int, int]]:
        """This span, the phrases in it and its words, parents first, each once."""
        spans = {(self.start, self.end), *((b.start, b.end) for b in self.inside())}
        spans.update((word, word + 1) for word in range(self.start, self.end))
        by_tokens: dict[tuple[int, int], tuple[int, int]] = {}
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            by_tokens.setdefault((self.places[start], self.places[end - 1]), (start, end))
        return list(by_tokens.values())

    def constituents(self) -> Iterator[Span]:
        return (self.span(*one) for one in self._descendants())

    def children(self) -> Iterator[Span]:
        at = self.start
        for start, end in self._descendants()[1:]:
            if start >= at:
                yield self.span(start, end)
                at = end

    def parent(self) -> Span | None:
        above = [(0, len(self.places)), *((b.start, b.end) for b in self.brackets)]
        for start, end in reversed(above):
            if start <= self.start and self.end <= end and end - start > self.end - self.start:
                return self.span(start, end)
        return None


def _getter(method: Callable[[_Node], Any], blank: Callable[[], Any]) -> Callable[[Any], Any]:
    return lambda item: method(node) if (node := _Node.of(item)) else blank()


def install_extensions() -> None:
    shared = {
        "labels": _getter(_Node.labels, tuple),
        "parse_string": _getter(_Node.parse_string, str),
        "parent": _getter(_Node.parent, lambda: None),
    }
    of_spans = {
        "constituents": _getter(_Node.constituents, lambda: iter(())),
        "children": _getter(_Node.children, lambda: iter(())),
    }
    for name, getter in (shared | of_spans).items():
        Span.set_extension(name, getter=getter, force=True)
    for name, getter in shared.items():
        Token.set_extension(name, getter=getter, force=True)
