"""Reading a spaCy doc's trees: through benepar's extensions, and as ``doc.noun_chunks``."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span, Token

from ramura.data.formats.notation import format_tree
from ramura.data.sentence import Sentence
from ramura.data.tree import Bracket, Tree
from ramura.integrations.spacy_storage import Parse, excerpt, parses_by_token
from ramura.support.errors import UsageError

Chunk = tuple[int, int, int]


def _parse_of(token: Token) -> Parse | None:
    """The parse that a token belongs to. Only white space may have none."""
    parse = parses_by_token(token.doc).get(token.i)
    if parse is None and not token.is_space:
        raise UsageError(
            f"'{token.text:.60}' has no tree. The doc has not been through the ramura component, "
            "or its tokens have changed since, or Span.as_doc made it without copy_user_data=True"
        )
    return parse


class _Node(NamedTuple):
    """The words ``start`` to ``end - 1`` of a sentence. ``tokens`` has each word's token index."""

    doc: Doc
    sentence: Sentence
    tokens: Sequence[int]
    start: int
    end: int

    @classmethod
    def of(cls, item: Span | Token) -> "_Node | None":
        """White space at a span's ends is ignored, and white space alone gives ``None``."""
        tokens = list(item) if isinstance(item, Span) else [item]
        parse = next(filter(None, map(_parse_of, tokens)), None)
        if parse is None:
            return None
        start, end = (
            bisect_left(parse.tokens, tokens[0].i),
            bisect_right(parse.tokens, tokens[-1].i),
        )
        node = cls(item.doc, *parse, start, end)
        in_one_sentence = next(filter(None, map(_parse_of, reversed(tokens)))) is parse
        if not (in_one_sentence and (node.is_root or node.labels() or node.is_word)):
            raise UsageError(f"'{item.text:.60}' is not a sentence, a constituent or a word")
        return node

    @property
    def is_root(self) -> bool:
        return self.end - self.start == len(self.tokens)

    @property
    def is_word(self) -> bool:
        return self.tokens[self.start] == self.tokens[self.end - 1]

    @property
    def brackets(self) -> tuple[Bracket, ...]:
        return (self.sentence.tree or Tree()).brackets

    def span(self, start: int, end: int) -> Span:
        return self.doc[self.tokens[start] : self.tokens[end - 1] + 1]

    def labels(self) -> tuple[str, ...]:
        return tuple(b.label for b in self.brackets if b[1:] == (self.start, self.end))

    def parse_string(self) -> str:
        return format_tree(excerpt(self.sentence, self.start, self.end))

    def _descendants(self) -> list[tuple[int, int]]:
        """This span, the phrases in it and its words, parents first, each once."""
        spans = {b[1:] for b in self.brackets if self.start <= b.start and b.end <= self.end}
        spans.add((self.start, self.end))
        spans.update((word, word + 1) for word in range(self.start, self.end))
        by_tokens: dict[tuple[int, int], tuple[int, int]] = {}
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            by_tokens.setdefault((self.tokens[start], self.tokens[end - 1]), (start, end))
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
        above = [(0, len(self.tokens)), *((b.start, b.end) for b in self.brackets)]
        for start, end in reversed(above):
            if start <= self.start and self.end <= end and end - start > self.end - self.start:
                return self.span(start, end)
        return None


# What each extension gives for white space.
_BLANK = {"labels": (), "parse_string": "", "parent": None}
_SPAN_ITERATORS = ("constituents", "children")


def _get(name: str, item: Span | Token) -> Any:
    node = _Node.of(item)
    return getattr(node, name)() if node else _BLANK.get(name, iter(()))


def install_extensions() -> None:
    # spaCy pickles the getters for its worker processes, so they cannot be lambdas.
    for name in (*_BLANK, *_SPAN_ITERATORS):
        Span.set_extension(name, getter=partial(_get, name), force=True)
    for name in _BLANK:
        Token.set_extension(name, getter=partial(_get, name), force=True)


@dataclass(frozen=True)
class NounChunks:
    """A syntax iterator for ``doc.noun_chunks``: the noun phrases with no other inside them."""

    labels: tuple[str, ...]
    from_dependencies: Callable[[Doc], Iterator[Chunk]] | None
    """The language's own iterator, which still serves a doc that spaCy's parser has been over."""

    def __call__(self, doc: Doc) -> Iterator[Chunk]:
        if self.from_dependencies and doc.has_annotation("DEP"):
            yield from self.from_dependencies(doc)
            return
        label, taken = doc.vocab.strings.add("NP"), 0
        for sentence, tokens in {id(one): one for one in map(_parse_of, doc) if one}.values():
            phrases = sentence.phrases(*self.labels)
            # Parents come first, so a phrase that holds another is followed by one that it holds.
            for phrase, following in zip_longest(phrases, phrases[1:]):
                start, end = max(tokens[phrase.start], taken), tokens[phrase.end - 1] + 1
                if start < end and not (following and following.start < phrase.end):
                    yield start, end, label
                    taken = end
