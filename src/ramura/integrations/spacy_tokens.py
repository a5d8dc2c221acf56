"""Puts a model's words and layers on a spaCy doc."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from spacy.parts_of_speech import IDS
from spacy.tokens import Doc, Span, Token

from ramura.data.dependencies import Dependencies
from ramura.data.layers import DEPENDENCIES, FEATURES, LEMMAS, NO_TAG, TREE
from ramura.data.sentence import Sentence
from ramura.data.tree import Tree
from ramura.integrations.spacy_storage import is_positional

# The layers that spaCy has attributes for.
_ATTRIBUTES = ("xpos", "upos", FEATURES, LEMMAS, DEPENDENCIES)
# Each token's head and relation, by the tokens' indices.
Arcs = dict[int, tuple[int, str]]


def sentence_spans(doc: Doc) -> list[Span]:
    """A doc with no sentences marked is one sentence."""
    return list(doc.sents) if doc.has_annotation("SENT_START") else [doc[:]]


def sentence_tokens(doc: Doc) -> list[list[Token]]:
    """Each sentence's tokens, without white space, and without the sentences that are only that."""
    sentences = ([token for token in span if not token.is_space] for span in sentence_spans(doc))
    return list(filter(None, sentences))


def retokenized(old: Doc, sentences: Sequence[Sentence]) -> tuple[Doc, list[list[Token]]]:
    """A doc of the same text with the model's words and sentences, and the token of each word."""
    text, at = old.text, 0
    words: list[str] = []
    spaces: list[bool] = []
    indices: list[list[int]] = []

    def add(end: int, *, spaced: bool) -> int:
        words.append(text[at:end])
        spaces.append(spaced and text.startswith(" ", end))
        return end + spaces[-1]

    for sentence in sentences:
        indices.append([])
        for start, end in sentence.offsets or ():
            if start > at:
                at = add(start, spaced=False)
            if start == at:  # The words of a contraction share a token.
                at = add(end, spaced=True)
            indices[-1].append(len(words) - 1)
    if at < len(text):
        add(len(text), spaced=False)
    first_tokens = {0, *(own[0] for own in indices[1:])}
    starts: list[Any] = [index in first_tokens for index in range(len(words))]
    doc = Doc(old.vocab, words=words, spaces=spaces, sent_starts=starts)
    # Extensions of the whole doc carry over. Those of the old tokens and spans cannot.
    doc.user_data.update({k: v for k, v in old.user_data.items() if not is_positional(k)})
    doc.cats, doc._context = old.cats, old._context
    return doc, [[doc[index] for index in own] for own in indices]


def install_layer_extensions(layers: Iterable[str]) -> None:
    """``token._.NAME`` for each layer that spaCy has no attribute for."""
    for name in set(layers) - {*_ATTRIBUTES, TREE}:
        Token.set_extension(name, default=None, force=True)


def set_layers(
    doc: Doc, tokens: Sequence[Sequence[Token]], results: Sequence[Sentence], names: Container[str]
) -> None:
    """Put the layers in ``names`` on the doc. ``tokens`` has each result's tokens, by word."""
    spans: dict[str, list[Span]] = defaultdict(list)
    arcs: dict[str, Arcs] = defaultdict(dict)
    for own, result in zip(tokens, results, strict=True):
        indices = [token.i for token in own]
        for name, layer in result.annotation().items():
            if name not in names:
                continue
            if isinstance(layer, Tree):
                spans[name] += (
                    Span(doc, indices[start], indices[end - 1] + 1, label)
                    for label, start, end in layer.brackets
                )
            elif isinstance(layer, Dependencies):
                arcs[name] |= _token_arcs(indices, layer)
            else:
                _set_values(own, name, layer)
    doc.spans.update(spans)
    _set_dependencies(doc, arcs.pop(DEPENDENCIES, {}))
    for name, found in arcs.items():
        for index, (head, relation) in found.items():
            doc[index]._.set(name, (head - index, relation))


def _set_values(tokens: Sequence[Token], layer: str, values: Sequence[str]) -> None:
    """A contraction gets its first word's value, but the lemmas of all its words."""
    for _, words in groupby(range(len(tokens)), key=lambda word: tokens[word].i):
        own = list(words)
        token, value = tokens[own[0]], values[own[0]]
        if layer == LEMMAS:
            token.lemma_ = " ".join(values[w] for w in own if values[w] != NO_TAG) or token.text
        elif layer == FEATURES:
            token.set_morph(value)
        elif layer == "xpos":
            token.tag_ = value
        elif layer != "upos":
            token._.set(layer, value)
        elif value in IDS:  # spaCy refuses any other part of speech.
            token.pos_ = value


def _set_dependencies(doc: Doc, arcs: Arcs) -> None:
    """Set every token's ``head`` and ``dep_`` at once: one by one takes quadratic time."""
    if not arcs:
        return
    # spaCy derives sentences from heads, so white space hangs on a word of its own sentence.
    for span in sentence_spans(doc):
        nearest = next((token.i for token in span if token.i in arcs), span.start)
        for index in range(span.start, span.end):
            nearest = index if index in arcs else nearest
            arcs.setdefault(index, (nearest, "dep"))
    # spaCy stores a head as its distance from the token, in an unsigned integer.
    rows = [
        ((head - index) % 2**64, doc.vocab.strings.add(relation))
        for index, (head, relation) in sorted(arcs.items())
    ]
    doc.from_array(["HEAD", "DEP"], np.array(rows, np.uint64))


def _token_arcs(tokens: Sequence[int], tree: Dependencies) -> Arcs:
    """A contraction takes the arc of its word that is nearest the root, which makes no cycle."""
    dependents: dict[int | None, list[int]] = {}
    for word, head in enumerate(tree.heads, 1):
        dependents.setdefault(head, []).append(word)
    arcs = {}
    top_down = list(dependents.get(0, ()))
    for word in top_down:
        top_down += dependents.get(word, ())
        token, head = tokens[word - 1], tree.heads[word - 1]
        if token not in arcs:
            arcs[token] = (tokens[head - 1], tree.relations[word - 1]) if head else (token, "ROOT")
    return arcs
