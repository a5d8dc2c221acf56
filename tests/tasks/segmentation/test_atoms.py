import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ramura.tasks.segmentation.atoms import Atomizer


def atoms(text, *rules):
    return [text[start:end] for start, end in Atomizer(*rules).split(text)]


@pytest.mark.parametrize(
    "expected",
    [
        ["TP", ".", " ", "Huế", " ", "1.200", ",", " ", "3,5", "%", "..."],
        ["s", "-", "o", " ", "H7N3", "."],
        [unicodedata.normalize("NFD", "Việt"), "!"],
        ["(", "https://a.ro/b?c=1", ")", " ", "a.b@c.org", "."],
        ["我", "们", "ok", "。", "กิ", "น"],
        ["👩‍👩‍👧", "🇻🇳", "a"],
        ["हिन्दी", "।", " ", "می‌روم", " ", "한국어"],
    ],
)
def test_text_is_cut_where_a_word_could_end(expected):
    assert atoms("".join(expected)) == [atom for atom in expected if atom != " "]


def test_a_joiner_holds_a_word_together():
    assert atoms("cà_phê _ x_", "_") == ["cà_phê", "_", "x", "_"]


def test_clitics_are_cut_off():
    assert atoms("I don't run", "", (), ["n't"]) == ["I", "do", "n", "'", "t", "run"]
    assert atoms("Bukunyalah nya", "", (), ["nya", "lah"]) == ["Buku", "nya", "lah", "nya"]
    assert atoms("wbkitab w", "", ["w", "b"]) == ["w", "b", "kitab", "w"]


@given(st.text(st.one_of(st.characters(), st.sampled_from(" \n\u0301\u200d\u0600.1_ab"))))
def test_no_character_is_lost(text):
    found = Atomizer("_", ["a"], ["b"]).split(text)
    assert all(start < end for start, end in found)
    assert all(one[1] <= two[0] for one, two in pairwise(found))
    kept = "".join(text[start:end] for start, end in found)
    assert "".join(kept.split()) == "".join(text.split())
    assert not any(text[start:end].isspace() for start, end in found)
