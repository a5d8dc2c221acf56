"""A treebank's sentences as running text, to learn segmentation from and to score it on."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ramura.data.formats import conllu
from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.data.text.spacing import Token, spaced_as_in, spaced_as_usual, tokens_of
from ramura.data.tree import Span

_TYPED_QUOTES = {"``": '"', "''": '"'}
_SPACE_INSIDE = re.compile(r"(?<=\d) ?([.,/-]) ?(?=\d)| ([.,%])")


class Written(NamedTuple):
    text: str
    sentences: list[Sentence]
    """With their words' offsets in the text."""


def own_tokens(sentence: Sentence, scheme: Scheme, *, whole: bool = False) -> list[Token]:
    """Spaced as the treebank says, and as usual where it does not say.

    A multiword token whose words are simply its parts is given as those, unless it is ``whole``.
    """
    tokens = conllu.written_tokens(sentence) or tokens_of(sentence)
    if whole and sentence.multiwords:
        tokens = _with_multiwords(tokens, sentence)
    if sentence.text and (spaced := spaced_as_in(sentence.text, tokens)):
        return [token._replace(text=_one_line(token.text)) for token in spaced]
    plain = [scheme.spelling.plain(token.text) for token in tokens]
    tokens = [
        token._replace(text=_one_line(_TYPED_QUOTES.get(text, text)))
        for token, text in zip(tokens, plain, strict=True)
    ]
    stated = not all(token.space for token in tokens)
    return tokens if stated else spaced_as_usual(tokens, scheme.enclitics)


def _with_multiwords(tokens: Sequence[Token], sentence: Sentence) -> list[Token]:
    forms = {start: Token(form, end - start) for form, start, end in sentence.multiwords}
    joined: list[Token] = []
    at = end = 0
    for token in tokens:
        if at >= end:
            joined.append(forms.get(at, token))
            end = at + joined[-1].words
        joined[-1] = joined[-1]._replace(space=token.space)
        at += token.words
    return joined


def typed_tokens(sentence: Sentence, scheme: Scheme, *, whole: bool = False) -> list[Token]:
    """As ``own_tokens``, but text with spaces around its punctuation is closed up."""
    tokens = own_tokens(sentence, scheme, whole=whole)
    if not all(token.space for token in tokens):
        return tokens
    closed = [token._replace(text=_SPACE_INSIDE.sub(r"\1\2", token.text)) for token in tokens]
    return spaced_as_usual(closed, scheme.enclitics)


def with_space(token: Token) -> str:
    return f"{token.text} " if token.space else token.text


def _one_line(text: str) -> str:
    return " ".join(text.split()) or "\ufffd"


def write_out(sentences: Iterable[tuple[Sentence, Sequence[Token]]]) -> Written:
    """Only the start of a file, a document or a paragraph gets a line break before it."""
    parts: list[str] = []
    placed: list[Sentence] = []
    at = 0
    for sentence, tokens in sentences:
        if placed and (
            conllu.starts_paragraph(sentence) or sentence.source.file != placed[-1].source.file
        ):
            parts.append("\n\n")
            at += 2
        offsets: list[Span] = []
        text = ""
        for token in tokens:
            offsets += [(at + len(text), at + len(text) + len(token.text))] * token.words
            text += with_space(token)
        placed.append(replace(sentence, text=text.rstrip(), offsets=tuple(offsets)))
        parts.append(text)
        at += len(text)
    return Written("".join(parts), placed)
