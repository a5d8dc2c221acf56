"""Lemmas and dependencies, from training to UD's own scorer and validator."""

import json
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import ud_sample
from simulated_gpu import simulated_gpu
from support import INPUTS, train_tiny
from udtools import udeval

import ramura
from ramura.data.dependencies import Dependencies, tree_fault


@pytest.fixture(scope="module")
def folder(tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("ud")
    train, dev = ud_sample.write(folder / "train", 80, 1), ud_sample.write(folder / "dev", 20, 2)
    ud_sample.write(folder / "test", 20, 3, [*ud_sample.NOUNS, "horse", "lamp"])
    settings = {"letter_width": 4, "keep": "last"}
    train_tiny(
        folder / "model", encoder, data=train, dev=dev, scheme="ud", epochs=8, settings=settings
    )
    return folder


@pytest.fixture(scope="module")
def nlp(folder):
    return ramura.load(folder / "model")


def test_regular_irregular_and_unseen_words_get_lemmas_and_heads(nlp):
    assert nlp.layers == ("upos", "feats", "lemmas", "dependencies")
    (one,) = nlp("The old cats saw the horses.")
    assert one.lemmas == ("the", "old", "cat", "see", "the", "horse", ".")
    assert one.dependencies.heads == (3, 3, 4, 0, 6, 4, 4)
    assert one.dependencies.relations == ("det", "amod", "nsubj", "root", "det", "obj", "punct")


def test_output_from_raw_text_is_valid_and_scores_as_ud_scores_it(cli, folder, tmp_path):
    text = " ".join(one.text for one in ramura.read(folder / "test"))
    out = tmp_path / "out.conllu"
    assert cli("predict", folder / "model", "--out", out, stdin=text.encode()).code == 0
    validator = Path(sys.executable).with_name("udvalidate")
    subprocess.run([validator, "--lang", "en", "--level", "2", out], check=True)
    theirs = udeval.evaluate(*(udeval.load_conllu_file(str(f)) for f in (folder / "test", out)))
    ours = json.loads(cli("evaluate", folder / "model", folder / "test", "--raw", "--json").out)
    assert ours["lemmas"]["f1"] == pytest.approx(100 * theirs["Lemmas"].f1)
    assert ours["dependencies"]["las"]["f1"] == pytest.approx(100 * theirs["LAS"].f1)
    assert theirs["LAS"].f1 > 0.9


def test_any_words_get_one_tree_with_root_only_at_the_root(nlp, caplog):
    given = [[], ["."], ["the"] * 30, ["saw", "saw", "?", "\n"], ["cats"] * 2001]
    for words, one in zip(given, nlp.predict(given, confidence=True), strict=True):
        heads, relations = one.dependencies.heads, one.dependencies.relations
        assert not tree_fault(heads)
        assert [head == 0 for head in heads] == [relation == "root" for relation in relations]
        assert len(one.confidence.arcs) == len(one.confidence.lemmas) == len(words)
    assert "2001 words" in caplog.text
    assert set(one.lemmas) == {"cat"}


def test_an_export_and_an_ensemble_agree_with_the_model(cli, folder, tmp_path, cpu_only):
    assert cli("export", folder / "model", "--out", tmp_path / "onnx").code == 0
    words = [one.words for one in ramura.read(folder / "test")] + [["cats"], ["the"] * 20]
    expected = list(ramura.load(folder / "model").predict(words, confidence=True))
    for models in ([tmp_path / "onnx"], [folder / "model", tmp_path / "onnx"]):
        found = ramura.load(models).predict(words, confidence=True)
        for one, other in zip(found, expected, strict=True):
            assert (one.lemmas, one.dependencies) == (other.lemmas, other.dependencies)
            assert one.confidence.arcs == pytest.approx(other.confidence.arcs, abs=1e-3)


def test_in_int8_no_answer_depends_on_the_neighbours(folder, tmp_path):
    ramura.export(folder / "model", int8=True, out=tmp_path / "int8")
    model = ramura.load(tmp_path / "int8")
    words = [one.words for one in ramura.read(folder / "test")] + [["cats"], ["the", "saw"] * 20]
    for own, together in zip(words, model.predict(words, confidence=True), strict=True):
        (alone,) = model.predict([own], confidence=True)
        assert alone == together
        for layer, shares in alone.confidence.by_layer().items():
            assert together.confidence.by_layer()[layer] == pytest.approx(shares, abs=1e-5)


def test_keep_fills_every_blank_and_marks_it(cli, folder, tmp_path):
    partial, out = INPUTS / "corpus/partial.conllu", tmp_path / "out.conllu"
    assert cli("predict", folder / "model", partial, "--keep", "--out", out).code == 0
    (given,), (found,) = ramura.read(partial), ramura.read(out)
    assert (found.lemmas, found.tags["upos"]) == (given.lemmas, given.tags["upos"])
    heads, relations = found.dependencies.heads, found.dependencies.relations
    assert (heads[2], relations[2], tree_fault(heads)) == (0, "root", None)
    assert None not in heads
    assert "_" not in relations
    assert found.filled == {"feats": (1, 2), "heads": (0, 1, 3), "relations": (0, 1, 3)}
    assert found.copied == ("upos", "lemmas", "dependencies")
    assert "Gloss=sleep.3SG" in out.read_text("utf-8")
    (again,) = ramura.load(folder / "model").predict([found], keep=True)
    assert (again, again.filled) == (found, found.filled)
    (replaced,) = ramura.load(folder / "model").predict([found])
    assert (replaced.filled, replaced.copied) == ({}, ())
    assert "cannot mark" in cli("predict", folder / "model", partial, "--keep", "--to=columns").err


def test_kept_values_are_never_scored(nlp, folder):
    gold = list(ramura.read(folder / "test"))
    given = [one.with_layers({"upos", "dependencies"}) for one in gold]
    scores = ramura.score(gold, list(nlp.predict(given, keep=True)))
    assert scores._headlines().keys() == {"feats_accuracy", "lemma_accuracy"}
    given = [gold[0].with_layers({"upos", "lemmas"}), *(one.words for one in gold[1:])]
    scores = ramura.score(gold, list(nlp.predict(given, keep=True)))
    assert scores._headlines().keys() == {"feats_accuracy", "uas", "las"}
    assert ("MLAS" in str(scores), "BLEX" in str(scores), "CLAS" in str(scores)) == (
        False,
        False,
        True,
    )


def test_an_overlong_sentence_keeps_its_values(nlp):
    heads, lemmas = [None] * 2001, ["_"] * 2001
    heads[0], heads[7], lemmas[1234] = 5, 0, "kitten"
    arcs = Dependencies(heads, ["_"] * 2001)
    given = ramura.Sentence(["cats"] * 2001, lemmas=lemmas, dependencies=arcs)
    (found,) = nlp.predict([given], keep=True, confidence=True)
    assert found.lemmas[1233:1236] == ("cat", "kitten", "cat")
    assert found.dependencies.heads[:8] == (5, 8, 8, 8, 8, 8, 8, 0)
    assert (found.confidence.lemmas[1234], len(found.filled["lemmas"])) == (1, 2000)


def test_given_values_are_judged_beside_the_models_own(nlp):
    (answer,) = nlp.predict([["The", "cats", "saw", "the", "dog", "."]], confidence=True)
    tags, heads = list(answer.tags["upos"]), list(answer.dependencies.heads)
    tags[0], tags[1], tags[2], heads[3], heads[5] = "_", "VERB", "NEW", 2, None
    arcs = replace(answer.dependencies, heads=heads)
    lemmas = ("the", "cats", *answer.lemmas[2:])
    wrong = ramura.Sentence(answer.words, {"upos": tags}, lemmas=lemmas, dependencies=arcs)
    (own, same), (again, judged) = nlp._judge([answer, wrong])
    assert own == again == answer
    for layer, shares in answer.confidence.by_layer().items():
        assert same[layer] == pytest.approx(shares, abs=1e-4)
    assert judged.keys() == {"upos", "lemmas", "dependencies", "heads"}
    assert (judged["upos"][0], judged["upos"][2], judged["dependencies"][5]) == (None, 0, None)
    assert max(judged["upos"][1], judged["lemmas"][1], judged["heads"][3]) < 0.2


def test_a_lexicon_is_given_to_predict_or_to_load(cli, folder, parser, tmp_path):
    lexicon, out, text = tmp_path / "lexicon.tsv", tmp_path / "out", b"The cats saw the dog."
    lexicon.write_text("cats\tNOUN\tfelis\nsaw\tNOUN\tserra\n")
    arguments = ["predict", folder / "model", "--lexicon", lexicon]
    assert cli(*arguments, "--out", out, stdin=text).code == 0
    loaded = pickle.loads(pickle.dumps(ramura.load(folder / "model", lexicon=lexicon)))
    for (one,) in (ramura.read(out), loaded(text.decode())):
        assert one.lemmas == ("the", "felis", "see", "the", "dog", ".")
    assert cli(*arguments, "--out", lexicon, "--overwrite", stdin=text).code == 1
    assert "not learnt any" in cli("predict", parser, "--lexicon", lexicon, stdin=text).err
    lexicon.write_text("cats\tfelis\n")
    assert "lexicon.tsv:1: the line has 2 fields" in cli(*arguments, stdin=text).err


def test_they_train_and_predict_on_a_gpu(folder, encoder, tmp_path):
    with simulated_gpu():
        model = train_tiny(tmp_path / "m", encoder, data=folder / "dev", scheme="ud")
        assert model._backend.network.device.type == "cuda"
        (one,) = model("The cat saw the dog.", lines="sentences", confidence=True)
    assert len(one.confidence.arcs) == len(one.lemmas) == len(one.words)


def test_partly_annotated_sentences_teach_what_they_have(folder, encoder, tmp_path):
    """Half of the sentences have lemmas alone, and the others have heads for every other word."""

    def thinned(number, one):
        if number % 2:
            return ramura.Sentence(one.words, lemmas=one.lemmas)
        heads = [
            h if (at + number // 2) % 2 else None for at, h in enumerate(one.dependencies.heads)
        ]
        return ramura.Sentence(one.words, dependencies=replace(one.dependencies, heads=heads))

    train = (thinned(*pair) for pair in enumerate(ramura.read(folder / "train")))
    ramura.write(train, tmp_path / "train", format="conllu")
    options = {"dev": folder / "dev", "epochs": 10, "settings": {"segment_words": 0}}
    model = train_tiny(tmp_path / "m", encoder, data=tmp_path / "train", scheme="ud", **options)
    figures = ramura.evaluate(model, folder / "dev")._headlines()
    assert figures.keys() == {"lemma_accuracy", "uas", "las"}
    assert min(figures.values()) > 85


@pytest.mark.parametrize("recipe", ["ion2024", "tran2020"])
def test_the_papers_recipes_learn_no_more_than_the_papers_did(recipe):
    from ramura.training.recipe import load_recipe

    assert load_recipe(recipe).lemma_loss_weight == load_recipe(recipe).dependency_loss_weight == 0


def test_the_recipe_for_a_new_language_learns_with_a_frozen_encoder(folder, encoder, tmp_path):
    settings = {"encoder_rate": 0.0, "lstm_width": 48, "context_layers": 1, "letter_width": 8}
    options = {"recipe": "new-language", "scheme": "ud", "epochs": 12, "settings": settings}
    train_tiny(tmp_path / "model", encoder, data=folder / "train", dev=folder / "dev", **options)
    (one,) = ramura.load(tmp_path / "model").predict([["The", "cats", "saw", "the", "dog", "."]])
    assert one.dependencies.heads == (2, 3, 0, 5, 3, 3)
