"""The ready models, as they lie in the repository. The sentences here are model-labelled."""

import shutil
import sys
import zipfile

import pytest
from hatchling.builders.wheel import WheelBuilder
from support import ROOT

import ramura
from ramura.model.storage import built, hub, store
from ramura.support.files import megabytes

PACKAGES = {
    name: entry.package for name, entry in built.read_catalogue().models.items() if entry.package
}


def folder(name):
    return hub.BUNDLED.get(name) or ROOT / PACKAGES[name] / f"ramura_model_{name}" / "model"


@pytest.fixture(autouse=True)
def _nothing_built(monkeypatch, tmp_path):
    monkeypatch.setenv("RAMURA_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", [*hub.BUNDLED, *PACKAGES])
def test_a_model_is_small_and_has_a_card(name):
    assert megabytes(folder(name)) <= 25
    card = (folder(name) / store.CARD).read_text("utf-8")
    for part in ("license: ", "## Data", "## Test scores", "## Weak points"):
        assert part in card


@pytest.mark.parametrize("name", PACKAGES)
def test_a_name_gets_the_command_that_installs_it_and_then_works(cli, name, tmp_path, monkeypatch):
    (tmp_path / "text").write_text("Ana.", "utf-8")
    assert f"`pip install models/{name}`" in cli("predict", name, "text").err
    builder = WheelBuilder(str(ROOT / PACKAGES[name]))
    (wheel,) = builder.build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as packed:
        packed.extractall("site")
    monkeypatch.syspath_prepend(tmp_path / "site")
    outcome = cli("predict", name, "text")
    sys.modules.pop(f"ramura_model_{name}", None)
    assert (outcome.code, outcome.out) == (0, cli("predict", folder(name), "text").out)
    assert "Ana" in outcome.out


def test_english_cannot_be_removed_and_a_built_one_comes_first(cli):
    assert "en is part of Ramura" in cli("models", "--remove", "en").err
    assert hub.model_folder("en") == folder("en")
    shutil.copytree(folder("ro"), built.finished_folder("en"))
    assert hub.model_folder("en").is_relative_to(built.finished_folder("en"))
    assert cli("models", "--remove", "en").code == 0
    assert hub.model_folder("en") == folder("en")


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        (
            "Which book did the children read?",
            "(TOP (SBARQ (WHNP (WDT Which) (NN book)) (SQ (VBD did) (NP-SBJ (DT the) "
            "(NNS children)) (VP (VB read))) (. ?)))",
        ),
        (
            "Please close the door.",
            "(TOP (S (INTJ (UH Please)) (VP (VB close) (NP (DT the) (NN door))) (. .)))",
        ),
        (
            "She said that the train left on Monday.",
            "(TOP (S (NP-SBJ (PRP She)) (VP (VBD said) (SBAR (IN that) (S (NP-SBJ (DT the) "
            "(NN train)) (VP (VBD left) (PP-TMP (IN on) (NP (NNP Monday))))))) (. .)))",
        ),
    ],
)
def test_english_trees(cli, tmp_path, text, tree):
    (tmp_path / "text").write_text(text, "utf-8")
    assert cli("predict", "en", "text", "--to", "brackets", "--function-tags").out == f"{tree}\n"


@pytest.mark.parametrize(
    ("arguments", "part"),
    [
        (["out.conllu"], "\n2\tsleep\tsleep\tVERB\t"),
        (["out.mrg"], "(TOP (S (NP (PRP They))"),
        (["out.txt"], '"heads": [2, 0, 2]'),
        (["out.mrg", "--confidence"], '"confidence"'),
    ],
)
def test_the_suffix_chooses_between_two_kinds_of_parse(cli, tmp_path, arguments, part):
    (tmp_path / "text").write_text("They sleep.", "utf-8")
    assert cli("predict", "en", "text", "--out", *arguments).code == 0
    assert part in (tmp_path / arguments[0]).read_text("utf-8")


def test_a_relative_pronoun_is_a_wh_phrase():
    (found,) = ramura.load("en")("She has a dog that barks at night.")
    assert ("WHNP", 4, 5) in found.tree.brackets


def test_english_words_and_dependencies():
    first, second = ramura.load("en")("Dr. Lee's mice didn't eat. They were sleeping.")
    assert first.words == ("Dr.", "Lee", "'s", "mice", "did", "n't", "eat", ".")
    assert first.lemmas == ("Dr.", "Lee", "'s", "mouse", "do", "not", "eat", ".")
    assert second.tags["upos"] == ("PRON", "AUX", "VERB", "PUNCT")
    assert second.tags["feats"][2] == "Tense=Pres|VerbForm=Part"
    assert second.dependencies.heads == (3, 3, 0, 3)
    assert second.dependencies.relations == ("nsubj", "aux", "root", "punct")


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("en", "He said no.", "She left."),
        ("en", "Mr. Lee will call you.", "Then he will call me."),
        ("en", "Come with me.", "It is late."),
        ("en", "I fed the cat.", "It slept."),
        ("en", "They like music.", "We do not."),
        ("ro", "Așa e.", "Plecăm mâine."),
    ],
)
def test_a_sentence_ends_after_a_word_that_is_also_an_abbreviation(name, first, second):
    found = ramura.load(folder(name))(f"{first} {second}")
    assert [one.text for one in found] == [first, second]


def test_vietnamese(cli, tmp_path):
    (tmp_path / "text").write_text("Tôi thích uống cà phê. Hôm qua, chúng tôi đã đi Huế.", "utf-8")
    outcome = cli("predict", folder("vi"), "text", "--to", "brackets", "--function-tags")
    assert outcome.out.splitlines() == [
        "(TOP (S (NP-SBJ (Pp-H Tôi)) (VP (Vv-H thích) (VP-CMP (Vv-H uống) (NP-DOB (Nn-H cà phê)))) "
        "(PU .)))",
        "(TOP (S (NP-TMP (Nt-H Hôm qua)) (PU ,) (NP-SBJ (Pp-H chúng tôi)) (VP (R đã) (Vv-H đi) "
        "(NP-LOC (Nr-H Huế))) (PU .)))",
    ]


def test_romanian_with_cedillas_has_the_same_lemmas():
    text, cedillas = "Copiii învață și citesc cărțile frumoase.", str.maketrans("șț", "şţ")
    usual, typed = (ramura.load(folder("ro"))(one)[0] for one in (text, text.translate(cedillas)))
    assert usual.lemmas == ("copil", "învăța", "și", "citi", "carte", "frumos", ".")
    assert typed.lemmas == tuple(lemma.translate(cedillas) for lemma in usual.lemmas)


def test_romanian():
    first, second = ramura.load(folder("ro"))("Fetele citesc o carte. S-a dus într-un oraș mare.")
    assert first.words == ("Fetele", "citesc", "o", "carte", ".")
    assert first.tags["xpos"][:4] == ("Ncfpry", "Vmip3p", "Tifsr", "Ncfsrn")
    assert first.lemmas == ("fată", "citi", "un", "carte", ".")
    assert second.words == ("S-", "a", "dus", "într-", "un", "oraș", "mare", ".")
    assert second.lemmas == ("sine", "avea", "duce", "întru", "un", "oraș", "mare", ".")
