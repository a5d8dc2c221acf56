"""One model from trees in one file and dependencies in another."""

import json

import pytest
import ud_sample
from support import SAMPLE, tiny_arguments

import ramura
from ramura.training.data import prepare
from ramura.training.recipe import load_recipe
from ramura.training.sources import open_sources

TREES, DEV = SAMPLE / "train.mrg", SAMPLE / "dev.mrg"


def prepared(train, dev=None, schemes=(), **settings):
    sources = open_sources(train, dev, schemes, separate=True)
    return prepare(sources, load_recipe("fast", settings))


def test_each_file_teaches_what_it_has(cli, encoder, tmp_path):
    train, dev = ud_sample.write(tmp_path / "a", 50, 1), ud_sample.write(tmp_path / "b", 10, 2)
    more = [train, "--dev", dev, "--scheme", "ud", "--epochs", 10]
    outcome = cli(*tiny_arguments(tmp_path / "m", encoder, *more))
    assert "learning segmentation, tagging, constituency, lemmas, dependencies" in outcome.err
    assert ramura.evaluate(tmp_path / "m", DEV).brackets.f1 > 50
    assert ramura.evaluate(tmp_path / "m", dev)._headlines()["las"] > 80
    record = json.loads(cli("predict", tmp_path / "m", stdin="Tôi thích cà phê.".encode()).out)
    assert record["words"] == ["Tôi", "thích", "cà phê", "."]
    assert {"tree", "lemmas", "heads", "relations"} <= record.keys()
    assert list(record["tags"]) == ["xpos", "upos", "feats"]


def test_a_second_tag_set_in_a_column_is_left_out_by_name(tmp_path, caplog):
    (tmp_path / "other.tsv").write_text("Ana\tNpfsry\nvine\tVmip3s\n\nEa\tPp3fsr\n")
    (tmp_path / "same.tsv").write_text("Ana\tN\nvine\tV\n\nEa\tP\n")
    alone = prepared([TREES], DEV).tasks["tagging"].tags
    assert prepared([tmp_path / "other.tsv", TREES], [DEV]).tasks["tagging"].tags == alone
    assert "other.tsv: its xpos tags are another tag set" in caplog.text
    assert prepared([TREES, tmp_path / "same.tsv"], [DEV]).train[-1].tags == {"xpos": ("P",)}


def test_the_first_treebank_decides_what_a_word_is(tmp_path):
    english = ud_sample.write(tmp_path / "a", 20, 1)
    for files, spaced in (([TREES, english], True), ([english, TREES], False)):
        schemes = ["viettreebank" if one == TREES else "ud" for one in files]
        treebank = prepared(files, None, schemes)
        assert treebank.tasks.segmenter.rules.spaced_words == spaced
        assert treebank.scheme.name == "viettreebank"


def test_one_sentence_shared_with_anothers_dev_is_reported(tmp_path, caplog):
    words = " ".join(next(ramura.read(DEV)).words).replace("_", " ").upper().split()
    (tmp_path / "tags.tsv").write_text("".join(f"{word}\tN\n" for word in words))
    prepared([TREES, tmp_path / "tags.tsv"], [DEV])
    assert f"{DEV} shares them with {tmp_path / 'tags.tsv'}" in caplog.text


def test_tasks_can_be_chosen(tmp_path):
    english = ud_sample.write(tmp_path / "a", 20, 1)
    assert list(prepared(english, tasks=["lemmas", "tagging"]).tasks) == ["tagging", "lemmas"]
    with pytest.raises(ramura.InputError, match="cannot learn constituency"):
        prepared(english, tasks=["tagging", "constituency"])
    with pytest.raises(ramura.RamuraError, match="choose from segmentation"):
        prepared(english, tasks=["parsing"])
    with pytest.raises(ramura.RamuraError, match="one for each of the 2"):
        prepared([english, TREES], None, ["ud", "penn", "penn"])
