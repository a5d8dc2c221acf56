"""Keeps trees in a spaCy doc's ``user_data``.

Each sentence is one entry of plain values, so it survives ``DocBin`` and ``n_process``. Its key has
the shape of a token extension's, since ``Doc.from_docs`` and ``Span.as_doc`` shift the character
offsets in such keys. They also copy the entries of sentences that the new doc lacks, so an entry
counts only where the doc has its tokens.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary
from zlib import crc32

from spacy.tokens import Doc, Token

from ramura.data.sentence import Sentence
from ramura.data.text.spacing import unwrapped
from ramura.data.tree import Bracket, Tree

_NAME = "ramura tree "
# Ramura 0.1 kept all of a doc's trees under this key, by token index.
_OLD_KEY = "ramura"


class Parse(NamedTuple):
    sentence: Sentence
    tokens: Sequence[int]
    """The index of each word's token. The words of a contraction share one."""


# For each doc: its size when it was indexed, and the parse that each token belongs to.
_indexes: WeakKeyDictionary[Doc, tuple[tuple[int, int], dict[int, Parse]]] = WeakKeyDictionary()


def is_positional(key: Any) -> bool:
    """Whether a key of ``user_data`` belongs to a token or a span."""
    return isinstance(key, tuple) and len(key) >= 4 and key[0] == "._." and key[2] is not None


def _tree_keys(doc: Doc) -> list[Any]:
    return [key for key in doc.user_data if is_positional(key) and key[1].startswith(_NAME)]


def store_trees(doc: Doc, tokens: Sequence[Sequence[Token]], results: Sequence[Sentence]) -> None:
    """Replace the doc's trees. ``tokens`` has, for each result, the token of each word."""
    for key in [*_tree_keys(doc), _OLD_KEY]:
        doc.user_data.pop(key, None)
    _indexes.pop(doc, None)
    for own, sentence in zip(tokens, map(unwrapped, results), strict=True):
        start = own[0].idx
        entry = [
            [(token.idx - start, token.text) for token in own],
            sentence.words,
            sentence.main_tags(),
            list(map(tuple, (sentence.tree or Tree()).brackets)),
        ]
        # The checksum keeps a left-over entry from replacing a real one when docs are joined.
        doc.user_data["._.", f"{_NAME}{crc32(ascii(entry).encode())}", start, None] = entry


def parses_by_token(doc: Doc) -> dict[int, Parse]:
    """The parse of each token that has one."""
    size = len(doc), len(doc.user_data)
    if doc not in _indexes or _indexes[doc][0] != size:
        index: dict[int, Parse] = {}
        for parse in sorted(_parses(doc), key=lambda parse: -len(parse.tokens)):
            if index.keys().isdisjoint(parse.tokens):
                index.update(dict.fromkeys(parse.tokens, parse))
        _indexes[doc] = size, index
    return _indexes[doc][1]


def _parses(doc: Doc) -> Iterator[Parse]:
    length, old_entries = doc.user_data.get(_OLD_KEY, (None, ()))
    for tokens, words, tags, brackets in old_entries if length == len(doc) else ():
        yield Parse(Sentence(words, {"xpos": tags}, Tree(tuple(brackets))), tokens)
    indices, characters = {(token.idx, token.text): token.i for token in doc}, len(doc.text)
    for key in _tree_keys(doc):
        places, words, tags, brackets = doc.user_data[key]
        places = [(key[2] + offset, text) for offset, text in places]
        # A doc that was made from a span may hold only a part of the sentence.
        inside = [word for word, (at, _) in enumerate(places) if 0 <= at < characters]
        if inside and all(places[word] in indices for word in inside):
            whole = Sentence(words, {"xpos": tags}, Tree(tuple(brackets)))
            part = excerpt(whole, inside[0], inside[-1] + 1)
            yield Parse(part, [indices[places[word]] for word in inside])


def excerpt(sentence: Sentence, start: int, end: int) -> Sentence:
    """The words ``start`` to ``end - 1``, with their tags and the phrases that lie within them."""
    brackets = tuple(
        Bracket(bracket.label, bracket.start - start, bracket.end - start)
        for bracket in (sentence.tree or Tree()).brackets
        if start <= bracket.start and bracket.end <= end
    )
    tags = {"xpos": sentence.main_tags()[start:end]}
    return Sentence(sentence.words[start:end], tags, Tree(brackets, None))
