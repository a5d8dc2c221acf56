import pytest
from hypothesis import given
from hypothesis import strategies as st

from ramura.tasks.lemmas.scripts import Casing, case_pairs, normalized, script_for

WORDS = st.text("abAB ßİșä갔다", min_size=1).map(normalized).filter(str.strip)
USUAL, TURKISH = Casing({}), Casing({"I": "ı", "İ": "i"})


@given(WORDS, WORDS, st.sampled_from([USUAL, TURKISH]), st.booleans())
def test_a_words_own_script_gives_its_lemma(word, lemma, casing, inner):
    assert script_for(word, lemma, casing, inner=inner).apply(word, casing) == lemma


@pytest.mark.parametrize(
    ("known", "word", "lemma"),
    [
        (("Cats", "cat"), "dogs", "dog"),
        (("gemacht", "machen"), "Gesagt", "sagen"),
        (("Parisului", "Paris"), "Berlinului", "Berlin"),
        (("casele", "casă"), "merg", None),
        (("went", "go"), "wet", None),
        (("Häuser", "Haus"), "Bücher", "Buch"),
        (("Häuser", "Haus"), "Kinder", None),
        (("aufgemacht", "aufmachen"), "abgesagt", "absagen"),
        (("갔다", "가+았+다"), "샀다", "사+았+다"),
        (("kitab", "ktb"), "hisab", "hsb"),
    ],
)
def test_a_script_carries_over_to_words_of_the_same_shape(known, word, lemma):
    assert script_for(*known, USUAL).apply(word, USUAL) == lemma


def test_case_pairs_are_learnt_from_lemmas():
    turkish = [("İki", "iki"), ("Işık", "ışık"), ("ALTI", "altı"), ("Internet", "internet")]
    assert case_pairs(turkish) == {"I": "ı", "İ": "i"}
    assert TURKISH.change("SICAK İLK", "lower") == "sıcak ilk"
    assert TURKISH.change("izmir", "capitalize") == "İzmir"
    assert case_pairs([("It", "it"), ("Etat", "état"), ("Ärzte", "arzt"), ("I", "me")]) == {}
    assert USUAL.change("İI", "lower") == "ii"
