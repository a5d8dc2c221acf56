import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import visible

from ramura.tasks.segmentation.atoms import Atomizer
from ramura.tasks.segmentation.features import headings, in_ordinary_case
from ramura.tasks.segmentation.rules import PATTERNS


def atoms(text, *rules):
    rules = rules or ("", (), (), PATTERNS.values())
    return [text[start:end] for start, end in Atomizer(*rules).split(text)]


@pytest.mark.parametrize(
    "expected",
    [
        ["TP", ".", " ", "Huế", " ", "1.200", ",", " ", "3,5", "%", "..."],
        ["le", " ", "3/11/1998", ",", " ", "2024-01-31", " ", "9:05", " ", "15/2020/QĐ-TTg", "."],
        [
            "Rolls-Royce",
            " ",
            "F-16",
            " ",
            "ad",
            "-",
            "hoc",
            " ",
            "TT.HCM",
            " ",
            "U.S.",
            " ",
            "army",
        ],
        [
            "tuoitre.vn",
            ",",
            " ",
            "a.example.org/b",
            ".",
            " ",
            "xong",
            ".",
            "Mai",
            " ",
            "a",
            ".",
            "coming",
        ],
        [
            "hay",
            ":))",
            " ",
            "=D",
            " ",
            "#đẹp_quá",
            " ",
            "C",
            "#",
            " ",
            "(",
            "nota",
            ":",
            "Dacia",
            ")",
        ],
        ["s", "-", "o", " ", "H7N3", "."],
        ["(", "author(s)", ",", " ", "VOIE(S)", " ", "traité(es)", ")"],
        ["f", "(", "x", ")", " ", "Nam", "(", "VN", ")", " ", "cat", "(", "pet", ")"],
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
    found = Atomizer("_", ["a"], ["b"], PATTERNS.values()).split(text)
    assert all(start < end for start, end in found)
    assert all(one[1] <= two[0] for one, two in pairwise(found))
    kept = "".join(text[start:end] for start, end in found)
    assert visible(kept) == visible(text)
    assert not any(text[start:end].isspace() for start, end in found)


def test_invisible_characters_are_no_words():
    text = "\u200ea.\u200b b\u200bc \ufeff \u200d d\u2060 e\xadf"
    assert atoms(text) == ["a", ".", "b", "c", "d", "e\xadf"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("GIÁ XĂNG TĂNG 5 % . MUA NGAY", "Giá xăng tăng 5 % . Mua ngay"),
        ("the UN , EU and A B C", "the UN , EU and A B C"),
    ],
)
def test_a_heading_in_capitals_is_shown_as_a_sentence_but_acronyms_are_not(text, shown):
    assert in_ordinary_case(text.split(), headings(text.split())) == shown.split()
