"""What release 63efd81 saved still opens, resumes and gives the answers that it gave."""

import json
from pathlib import Path

import pytest
from release import observe

import ramura

pytestmark = pytest.mark.usefixtures("release_files")

ANSWERS = json.loads((observe.FIXTURES / "answers.json").read_text("utf-8"))
RUNS = json.loads((observe.FIXTURES / "runs.json").read_text("utf-8"))["interrupted"]


@pytest.fixture(autouse=True)
def _train_on_the_cpu(cpu_only):
    """A GPU draws other dropout, and computes in 16 bits."""


def without_confidences(records):
    return [record | {"confidences": None} for record in records]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", observe.MODELS)
def test_a_model_gives_the_same_answers(name):
    before = contents(name)
    found, expected = observe.answers(name, *observe.MODELS[name]), ANSWERS[name]
    assert without_confidences(found) == without_confidences(expected)
    # In int8, another CPU's last bit can move a value to the next byte.
    tolerance = 0.05 if "int8" in name else 0.001
    for ours, theirs in zip(found, expected, strict=True):
        assert ours["confidences"] == pytest.approx(theirs["confidences"], abs=tolerance)
    assert contents(name) == before


@pytest.mark.parametrize("name", ["fast", "tran2020"])
def test_a_model_can_still_be_exported(cli, name):
    assert cli("export", name, "--out", "exported").code == 0
    Path(name).rename("original")
    Path("exported").rename(name)
    found = observe.answers(name, *observe.MODELS[name])
    assert without_confidences(found) == without_confidences(ANSWERS[name])


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run["name"])
def test_a_checkpoint_resumes_to_the_same_end(cli, run):
    name, outcome = run["name"], cli(*run["arguments"], "--resume")
    assert outcome.code == 0, outcome.err
    assert "resuming after" in outcome.err
    assert observe.losses(name) == pytest.approx(run["losses"], rel=1e-3)
    if inputs := observe.RESUMED_MODELS.get(name):
        found = observe.answers(name, *inputs)
        assert without_confidences(found) == without_confidences(ANSWERS[name])


def test_a_saved_recipe_trains_on_a_pretrained_encoder():
    """The recipe names the encoder, and has every key that the release knew."""
    options = {"dev": "data/dev.mrg", "scheme": "viettreebank", "epochs": 3}
    model = ramura.train("data/train.mrg", recipe="fast/recipe.toml", out="new", **options)
    first, *_, last = observe.losses("new")
    assert last < first
    assert (model.columns, model.parses, model.segments) == (("xpos",), True, True)


def test_a_study_keeps_its_finished_runs(cli):
    run = Path("study/sample/tiny/seed-1")
    before, expected = contents(run), json.loads(Path("study/results.json").read_text("utf-8"))
    Path("study/report.html").unlink()
    outcome = cli("study", "study.toml", "--out", "study", "--json")
    assert outcome.code == 0, outcome.err
    assert contents(run) == before
    found = json.loads(outcome.out)
    name = "sample/tiny/seed-1"
    for key in ("sentences", "brackets", "tags"):
        assert found["runs"][name][key] == expected["runs"][name][key]
    (ours,), (theirs,) = found["comparison"], expected["comparison"]
    for measure, figures in theirs["measures"].items():
        assert ours["measures"][measure]["mean"] == pytest.approx(figures["mean"])
    assert "Not analysed" not in Path("study/report.html").read_text("utf-8")
    scores = ramura.evaluate(run / "model", "data/test.mrg")
    assert scores.brackets.f1 == pytest.approx(expected["runs"][name]["brackets"]["f1"])
