"""Seeded properties of every reader and writer."""

from dataclasses import replace

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support import read_data

from ramura import Bracket, Dependencies, InputError, Multiword, Sentence, Tree
from ramura.data.formats import FORMATS
from ramura.data.formats.writer import encoded

READABLE = ["brackets", "conllu", "columns", "tokens", "jsonl", "word-tag"]
AWKWARD = [*"()/*#_␣\\-\t\n\r \xa0\ufeff\x85", "-LRB-", "-RRB", "\\u{20}", "<s>", "</s>", "a", "ệ"]
texts = st.text(max_size=4) | st.lists(st.sampled_from(AWKWARD), max_size=4).map("".join)
# As a whole word, a Penn escape is the bracket that it stands for.
words = texts.filter(lambda word: word not in ("-LRB-", "-RRB-"))
tags = texts.filter(lambda tag: tag != "_")
labels = texts.filter(lambda label: label.upper() not in ("", "TOP", "ROOT", "VROOT", "S1"))


@st.composite
def trees(draw, length):
    brackets, pending = [], [(0, length)]
    while pending:
        start, end = pending.pop()
        brackets += [Bracket(label, start, end) for label in draw(st.lists(labels, max_size=2))]
        if end - start > 1:
            split = draw(st.integers(start + 1, end - 1))
            pending += [(split, end), (start, split)]
    return Tree(tuple(brackets), draw(st.sampled_from([None, "", "TOP"])))


def columns(length):
    return st.tuples(*[tags] * length)


@st.composite
def arcs(draw, length):
    order = draw(st.permutations(range(1, length + 1)))
    heads = {
        word: draw(st.sampled_from([*order[:at], None])) if at else 0
        for at, word in enumerate(order)
    }
    return Dependencies([heads[word] for word in sorted(heads)], draw(columns(length)))


@st.composite
def sentences(draw):
    length = draw(st.integers(1, 4))
    column, start = columns(length), draw(st.integers(0, length))
    others = {"senses": column, "chunks": trees(length), "roles": arcs(length)}
    return Sentence(
        draw(st.tuples(*[words] * length)),
        {name: draw(column) for name in ("xpos", "upos", "feats", "ner")},
        draw(trees(length)),
        lemmas=draw(st.none() | column),
        dependencies=draw(st.none() | arcs(length)),
        multiwords=[Multiword(draw(words), start, length)] if start + 1 < length else [],
        other_layers=draw(st.fixed_dictionaries({}, optional=others)),
        id=draw(texts),
        document=draw(st.sampled_from(["a b", "news/1.txt"]) | texts),
        paragraph=draw(st.integers(1, 3)),
    )


HELD = {
    "brackets": {"xpos", "tree"},
    "conllu": {"xpos", "upos", "feats", "lemmas", "dependencies"},
    "columns": {"xpos"},
    "word-tag": {"xpos"},
    "tokens": set(),
}


@pytest.mark.parametrize("format", READABLE)
@settings(max_examples=40, phases=[Phase.generate])  # Shrinking such sentences takes minutes.
@given(st.lists(sentences(), min_size=1, max_size=3))
def test_what_is_written_reads_back(format, written):
    found = read_data(b"".join(encoded(written, format)), format=format)
    expected = [one.with_layers(HELD.get(format, one.layers())) for one in written]
    for one, kept in zip(written, expected, strict=True):
        assert {*FORMATS[format].lost(one)} == {*one.layers()} - {*kept.layers()}
    if format in ("conllu", "jsonl"):
        assert [(one.id, one.place) for one in found] == [(one.id, one.place) for one in written]
    else:
        expected = [replace(one, multiwords=()) for one in expected]
    assert found == expected


FRAGMENTS = [
    *(bytes([byte]) for byte in b'()\t\n\r #_-1{}[]":,\xff\x00'),
    *(b"(S ", b"(N a)", b"<s>", b"\t_" * 9, b'{"words":', b'"tree":', b"\x1f\x8b", b"\xff\xfe"),
]


@pytest.mark.parametrize("format", [*READABLE, "negra", "tiger", None])
@given(st.binary(max_size=60) | st.lists(st.sampled_from(FRAGMENTS), max_size=40).map(b"".join))
def test_any_bytes_give_sentences_or_our_own_error(format, data):
    try:
        found = read_data(data, format=format)
    except InputError as error:
        line = error.line
    else:
        line = 1
        written = "".join(map(FORMATS["jsonl"].write, found))
        assert [one.words for one in read_data(written, format="jsonl")] == [s.words for s in found]
    assert line >= 1
