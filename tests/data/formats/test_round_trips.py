"""Seeded properties of every reader and writer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import read_data

from ramura import Bracket, InputError, Sentence, Tree
from ramura.data.formats import FORMATS

READABLE = ["brackets", "conllu", "columns", "tokens", "jsonl", "word-tag"]
AWKWARD = [*"()/*#_␣\\-\t\n\r \xa0\ufeff\x85", "-LRB-", "-RRB", "\\u{20}", "<s>", "</s>", "a", "ệ"]
texts = st.text(max_size=4) | st.lists(st.sampled_from(AWKWARD), max_size=4).map("".join)
# As a whole word, a Penn escape is the bracket that it stands for.
words = texts.filter(lambda word: word not in ("-LRB-", "-RRB-"))
tags = texts.filter(lambda tag: tag != "_")
labels = texts.filter(lambda label: label.upper() not in ("", "TOP", "ROOT", "VROOT", "S1"))


@st.composite
def sentences(draw):
    pairs = draw(st.lists(st.tuples(words, tags), min_size=1, max_size=5))
    brackets, pending = [], [(0, len(pairs))]
    while pending:
        start, end = pending.pop()
        brackets += [Bracket(label, start, end) for label in draw(st.lists(labels, max_size=2))]
        if end - start > 1:
            split = draw(st.integers(start + 1, end - 1))
            pending += [(split, end), (start, split)]
    wrapper = draw(st.sampled_from([None, "", "TOP"]))
    forms, column = zip(*pairs, strict=True)
    return Sentence(forms, {"xpos": column}, Tree(tuple(brackets), wrapper))


@pytest.mark.parametrize("format", READABLE)
@given(st.lists(sentences(), min_size=1, max_size=3))
def test_what_is_written_reads_back(format, written):
    expected = [
        Sentence(
            one.words,
            {} if format == "tokens" else one.tags,
            one.tree if format in ("brackets", "jsonl") else None,
        )
        for one in written
    ]
    assert read_data("".join(map(FORMATS[format].write, written)), format=format) == expected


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
