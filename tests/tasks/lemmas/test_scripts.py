import pytest
from hypothesis import given
from hypothesis import strategies as st

from ramura.tasks.lemmas.scripts import normalized, script_for

WORDS = st.text("abAB ßİș", min_size=1).map(normalized).filter(str.strip)


@given(WORDS, WORDS)
def test_a_words_own_script_gives_its_lemma(word, lemma):
    assert script_for(word, lemma).apply(word) == lemma


@pytest.mark.parametrize(
    ("known", "word", "lemma"),
    [
        (("Cats", "cat"), "dogs", "dog"),
        (("gemacht", "machen"), "Gesagt", "sagen"),
        (("Parisului", "Paris"), "Berlinului", "Berlin"),
        (("casele", "casă"), "merg", None),
        (("went", "go"), "wet", None),
    ],
)
def test_a_script_carries_over_to_words_of_the_same_shape(known, word, lemma):
    assert script_for(*known).apply(word) == lemma
