"""No score rests on a sentence that was trained on, and a small dev set shows its uncertainty."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import ud_sample
from support import SAMPLE, TINY, train_tiny

import ramura
from ramura.model.storage.ensemble import read_members
from ramura.training import folds
from ramura.training.data import prepare
from ramura.training.dev_scores import with_interval
from ramura.training.recipe import load_recipe
from ramura.training.sources import open_sources

OLD, NEW = (list(ramura.read(SAMPLE / name)) for name in ("train.mrg", "dev.mrg"))


def sources(*parts):
    return open_sources(list(parts), None, ["viettreebank"], separate=True)


def texts(sentences):
    return {one.words for one in sentences}


def without_hashes(model, copy):
    shutil.copytree(model, copy)
    record = json.loads((copy / "ramura.json").read_text("utf-8"))
    del record["trained_on"]
    (copy / "ramura.json").write_text(json.dumps(record), "utf-8")
    return copy


@pytest.mark.parametrize("role", ["start", "teachers", "start without hashes"])
def test_held_out_sentences_are_new_to_the_earlier_model(parser, tmp_path, role):
    models = read_members(without_hashes(parser, tmp_path / "m") if "hashes" in role else parser)
    earlier = {"teachers": models} if role == "teachers" else {"start": models[0]}
    treebank = prepare(sources(OLD + NEW), load_recipe("fast"), **earlier)
    assert len(treebank.train) + len(treebank.dev) == len(OLD + NEW)
    assert 0 < len(treebank.dev) <= len(NEW) / 2
    assert not texts(treebank.dev) & texts(ramura.read(SAMPLE / "train.mrg", scheme="viettreebank"))
    with pytest.raises(ramura.InputError, match="trained on all these sentences"):
        prepare(sources(OLD), load_recipe("fast"), **earlier)


def test_no_treebank_trains_on_what_another_holds_out():
    first, second = prepare(sources(OLD, OLD[::-1]), load_recipe("fast")).with_others()
    assert not texts(first.dev) & texts(second.train)
    assert not texts(second.dev) & texts(first.train)


def test_evaluate_counts_what_the_model_and_its_ancestors_were_trained_on(cli, parser, tmp_path):
    ramura.train(NEW[:5], dev=NEW[5:], init=parser, out=tmp_path / "m", epochs=1)
    ramura.export(tmp_path / "m", out=tmp_path / "e")
    shouted = [replace(one, words=[word.upper() for word in one.words]) for one in OLD[:3]]
    for raw in (False, True):
        scores = ramura.evaluate(tmp_path / "e", shouted + NEW, raw=raw)
        alone = ramura.evaluate(tmp_path / "e", NEW[5:], raw=raw)
        assert (scores.trained_on, scores.unseen, alone.trained_on) == (8, alone, 0)
    assert ramura.evaluate(parser, OLD).unseen is None
    assert "training data" in cli("evaluate", parser, SAMPLE / "train.mrg").out
    assert ramura.evaluate(without_hashes(parser, tmp_path / "old"), OLD).trained_on == 0


def test_each_sentence_is_tested_once_by_a_model_that_never_saw_it(encoder):
    data = [replace(one, words=(*one.words[:-1], f"mark{n}")) for n, one in enumerate(OLD[:20])]
    recipe = load_recipe("fast", TINY | {"encoder": str(encoder), "epochs": 1})
    lemmas = [replace(one, lemmas=one.words) for one in data + data[:5]]
    tested = []
    for pipeline, sentences in folds.train_folds(sources(lemmas), recipe, 3):
        known = pipeline._tasks["lemmas"].model_dump_json()
        marks = {one.words[-1] for one in sentences}
        assert {one.words[-1] for one in data if f'"{one.words[-1]}"' not in known} == marks
        tested += [one.words[-1] for one in sentences]
    assert sorted(tested) == sorted(one.words[-1] for one in lemmas)


def test_folds_give_pooled_scores_and_a_model_of_everything(cli, encoder, tmp_path, monkeypatch):
    data = ud_sample.write(tmp_path / "a", 30, 1)
    arguments = ["train", data, "--out", tmp_path / "m", "--recipe", "fast", "--encoder", encoder]
    arguments += [f"--set={key}={value}" for key, value in TINY.items()]
    outcome = cli(*arguments, "--folds", 3, "--epochs", 2)
    assert outcome.code == 0, outcome.err
    model = ramura.load(tmp_path / "m")
    assert ramura.evaluate(model, data).trained_on == 30
    assert model._tasks["tagging"].calibration
    results = [json.loads(p.read_bytes()) for p in tmp_path.glob("m.checkpoint/folds-*/*.json")]
    rows = [row for result in results for row in result["a"]["counts"]["las"]]
    assert len(rows) == 30
    score, low, high = model.dev_scores["las"]
    assert low < score == pytest.approx(100 * sum(r[0] for r in rows) / sum(r[1] for r in rows))
    assert f"{low:.2f} to {high:.2f}" in outcome.out
    assert "3 folds" in (tmp_path / "m/README.md").read_text("utf-8")
    shutil.rmtree(tmp_path / "m")
    monkeypatch.delattr(folds.Folds, "train")
    assert cli(*arguments, "--folds", 3, "--epochs", 2, "--resume").out == outcome.out
    assert "from 2 to the number" in cli(*arguments, "--folds", 31, "--overwrite").err


def test_a_small_dev_set_is_shown_with_intervals(encoder, tmp_path, caplog):
    caplog.set_level("INFO", "ramura")
    score, low, high = train_tiny(tmp_path / "m", encoder).dev_scores["xpos_accuracy"]
    assert low < score < high
    assert f"xpos accuracy {score:.2f} ({low:.2f} to {high:.2f})" in caplog.text
    assert f"{low:.2f} to {high:.2f}" in (tmp_path / "m/README.md").read_text("utf-8")


@pytest.mark.parametrize("sentences", [5, 15, 150])
def test_intervals_hold_the_true_score_95_times_in_100(sentences):
    """Sentences differ in difficulty, so their words' errors are not independent."""
    generator, held = np.random.default_rng(0), 0
    for _ in range(1000):
        lengths = generator.integers(3, 40, sentences)
        right = generator.binomial(lengths, generator.beta(3.5, 1.5, sentences))
        _, low, high = with_interval(list(zip(right, lengths, lengths, strict=True)))
        held += low < 70 < high
    assert 925 < held < 985
    assert with_interval([(9, 9, 9)] * 3)[1] < 80
