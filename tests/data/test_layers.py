from dataclasses import replace

import pytest

from ramura import Confidence, Dependencies, InputError, Multiword, Sentence, Tree

ARCS = Dependencies((2, 0), ("nsubj", "root"))
NAMES = Tree((("PERSON", 0, 1),), None)
SENTENCE = Sentence(
    ("Ana", "vine"),
    {"upos": ("PROPN", "VERB")},
    Tree((("S", 0, 2),)),
    lemmas=("Ana", "veni"),
    dependencies=ARCS,
    other_layers={"stress": ("1", "1"), "names": NAMES, "roles": ARCS},
)


def test_each_layer_has_one_kind():
    assert list(SENTENCE.word_layers()) == ["upos", "lemmas", "stress"]
    assert list(SENTENCE.span_layers()) == ["tree", "names"]
    assert list(SENTENCE.arc_layers()) == ["dependencies", "roles"]


@pytest.mark.parametrize("name", SENTENCE.layers())
def test_a_sentence_that_lost_a_layer_is_unequal_until_it_gets_it_back(name):
    without = SENTENCE.with_layers(set(SENTENCE.layers()) - {name})
    assert without != SENTENCE
    assert without.annotated({name: SENTENCE.annotation()[name]}, tags=SENTENCE.tags) == SENTENCE


@pytest.mark.parametrize(
    "change",
    [
        {"lemmas": ("Ana", "vine")},
        {"dependencies": Dependencies((0, 1), ARCS.relations)},
        {"multiwords": (Multiword("Anavine", 0, 2),)},
    ],
)
def test_other_annotation_makes_another_sentence(change):
    assert replace(SENTENCE, **change) != SENTENCE


def test_where_a_sentence_is_from_does_not():
    assert replace(SENTENCE, document="a.txt", paragraph=2, id="a-7") == SENTENCE


@pytest.mark.parametrize(
    "layers",
    [
        {"stress": ("1",)},
        {"names": Tree((("PERSON", 0, 3),))},
        {"roles": Dependencies((0,), ("root",))},
        {"upos": ("A", "B")},
    ],
)
def test_a_layer_must_fit_the_words_and_have_a_name_of_its_own(layers):
    with pytest.raises(InputError):
        replace(SENTENCE, other_layers=layers)


def test_probabilities_go_by_the_layers_names():
    layers = {"tree": (0.5,), "dependencies": (0.1, 0.2), "stress": (0.3, 0.4)}
    confidence = Confidence.of_layers(0.5, {"upos": (0.6, 0.7)}, layers)
    assert (confidence.brackets, confidence.arcs, confidence.lemmas) == ((0.5,), (0.1, 0.2), ())
    assert confidence.by_layer() == {"upos": (0.6, 0.7), **layers}
