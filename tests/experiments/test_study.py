import json
import shutil
from statistics import mean, stdev

import pytest
from support import SAMPLE

import ramura
from ramura.experiments import runs
from ramura.experiments.plan import load_plan

STUDY = """
recipe = "fast"
seeds = {seeds}
settings = {{ epochs = 2, head_width = 16, letter_width = 2, head_rate = 1e-2 }}
encoders = {encoders}

[[treebanks]]
name = "sample"
scheme = "viettreebank"
train = "train.mrg"
dev = "dev.mrg"
test = ["dev.mrg", "test.mrg"]
"""
TINY = '{ name = "tiny", encoder = "tiny" }'
BROKEN = '{ name = "broken", encoder = "/no/such/encoder" }'


@pytest.fixture
def study(cli, tmp_path, encoder):
    shutil.copytree(encoder, tmp_path / "tiny")

    def run(*encoders, seeds=(1,), edit=str):
        text = STUDY.format(seeds=list(seeds), encoders=f"[{', '.join(encoders)}]")
        (tmp_path / "s.toml").write_text(edit(text))
        return cli(
            "study", tmp_path / "s.toml", "--data", SAMPLE, "--out", tmp_path / "out", "--json"
        )

    return run


def test_a_study_survives_a_failure_and_skips_what_is_done(study, tmp_path, monkeypatch):
    performed = []
    monkeypatch.setattr(
        runs, "perform_apart", lambda r: (performed.append(r.name), runs.perform(r))
    )
    outcome = study(BROKEN, TINY, seeds=(1, 2))
    results = json.loads(outcome.out)
    assert (outcome.code, len(performed)) == (1, 4)
    assert "cannot load the encoder" in results["failed"]["sample/broken/seed-2"]
    gold = [SAMPLE / "dev.mrg", SAMPLE / "test.mrg"]
    scores = [
        ramura.evaluate(tmp_path / f"out/sample/tiny/seed-{seed}/model", gold).tags["xpos"].accuracy
        for seed in (1, 2)
    ]
    summary = results["comparison"][1]["measures"]["xpos_accuracy"]
    assert (summary["mean"], summary["sd"]) == (mean(scores), stdev(scores))
    low, high = summary["interval"]
    assert summary["mean"] - 15 < low < summary["mean"] < high < summary["mean"] + 15
    assert f"| {low:.2f} to {high:.2f} |" in (tmp_path / "out/comparison.md").read_text()
    assert "| sample | broken | 0 of 2 |" in (tmp_path / "out/comparison.md").read_text()
    assert "sample: Unseen words" in (tmp_path / "out/report.html").read_text("utf-8")

    assert study(TINY, seeds=(1, 2)).code == 0
    changed = study(TINY, edit=lambda text: text.replace("epochs = 2", "epochs = 3"))
    assert "differs from the study in: epochs" in changed.err
    assert len(performed) == 4


def test_a_run_has_a_process_of_its_own(study, tmp_path):
    assert study(TINY).code == 0
    result = json.loads((tmp_path / "out/sample/tiny/seed-1/result.json").read_text())
    assert (result["format_version"], result["scores"]["sentences"]) == (1, 30)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("epochs", "epoks", "unknown setting 'epoks'"),
        ("test.mrg", "tset.mrg", "tset.mrg: no such file"),
        ("[1]", "[1, 1]", "two seeds"),
        ('"sample"', '"../up"', "s.toml:8: treebanks.name"),
    ],
)
def test_a_study_is_checked_before_any_run(study, tmp_path, old, new, message):
    outcome = study(TINY, edit=lambda text: text.replace(old, new))
    assert message in outcome.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("name", "count"), [("tran2020", 8), ("ion2024", 4)])
def test_the_papers_studies_are_valid(tmp_path, monkeypatch, name, count):
    monkeypatch.setattr("ramura.experiments.plan.expand", lambda paths: map(str, paths))
    _, planned = load_plan(name, data=tmp_path, out=tmp_path)
    assert len({run.folder for run in planned}) == count
