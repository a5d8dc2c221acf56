"""The workers of ``benchmarks/speed.py`` use Ramura's inner parts, and must keep up with them.

These tests count the sentences of a round, and time nothing.
"""

import runpy

import pytest
from support import ROOT, SAMPLE

import ramura

WORKERS = ROOT / "benchmarks" / "workers"
SENTENCES = [list(one.words) for one in ramura.read(SAMPLE / "dev.mrg")]


@pytest.fixture
def tasks(monkeypatch):
    monkeypatch.syspath_prepend(WORKERS)
    return runpy.run_path(str(WORKERS / "run_ramura.py"))


@pytest.fixture
def job(encoder, parser):
    return {
        "device": "cpu",
        "recipe": "fast",
        "encoder": str(encoder),
        "model": str(parser),
        "train": str(SAMPLE / "train.mrg"),
        "dev": str(SAMPLE / "dev.mrg"),
        "schemes": ["viettreebank"],
        "warm_up": SENTENCES[:1],
        "labelled_spans": 2,
        "rounds": [SENTENCES[1:7]],
    }


@pytest.mark.parametrize("task", ["parse", "raw", "encoder"])
def test_a_round_counts_its_sentences(tasks, job, task):
    run, _ = tasks[task](job)
    assert run(0) == 6


def test_a_stubbed_round_counts_its_sentences(tasks, job, tmp_path):
    ramura.export(job["model"], out=tmp_path / "onnx")
    for stub_heads in (False, True):
        run, _ = tasks["host"](job | {"model": str(tmp_path / "onnx"), "stub_heads": stub_heads})
        assert run(0) == run(0) == 6


def test_a_model_with_untrained_heads_builds_small_trees(tasks, job, tmp_path, small_recipes):
    tasks["make"](job | {"model": str(tmp_path / "model")})
    (sentence,) = ramura.load(tmp_path / "model").predict(SENTENCES[:1])
    assert list(sentence.words) == SENTENCES[0]
    assert 1 <= len(sentence.tree.chains()) <= job["labelled_spans"]


def test_a_round_of_training_counts_its_words(tasks, job, small_recipes):
    run, facts = tasks["train"](job | {"training_sentences": 16, "mean_length": 1})
    assert run(0) > facts["batch_size"]
