"""What each release saved still opens, resumes and gives the answers that it gave."""

import json
import tarfile
import tomllib
from pathlib import Path

import pytest
from release import observe

import ramura

RELEASES = list(observe.MODELS)


@pytest.fixture(autouse=True)
def _work_among_the_saved_files(release, tmp_path, monkeypatch, cpu_only):
    """Unpacks all that a test's ``release`` saved. A GPU would draw other dropout."""
    for path in (observe.FIXTURES / release).glob("*.tar.xz"):
        with tarfile.open(path) as archive:
            archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RAMURA_CACHE", "cache")


def saved(release, name):
    return json.loads((observe.FIXTURES / release / f"{name}.json").read_text("utf-8"))


def for_each_run(kind):
    runs = [(one, run) for one in RELEASES for run in saved(one, "runs").get(kind, ())]
    names = [f"{release}-{run.get('name', kind)}" for release, run in runs]
    return pytest.mark.parametrize(("release", "run"), runs, ids=names)


def assert_same_answers(found, expected, tolerance):
    for ours, theirs in zip(found, expected, strict=True):
        assert ours == theirs | {"confidences": pytest.approx(theirs["confidences"], abs=tolerance)}


def assert_holds(found, expected):
    """A later release may add keys to a record, at any depth."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value)
    else:
        assert found == (pytest.approx(expected) if isinstance(expected, float) else expected)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("release", "name"), [(one, name) for one in RELEASES for name in observe.MODELS[one]]
)
def test_a_model_gives_the_same_answers(release, name):
    before = contents(".")
    found = observe.answers(name, observe.MODELS[release][name])
    # In int8, another CPU's last bit can move a value to the next byte.
    assert_same_answers(found, saved(release, "answers")[name], 0.05 if "int8" in name else 0.001)
    assert contents(".") == before


@pytest.mark.parametrize(
    ("release", "name"), [("63efd81", "tran2020"), *((one, "fast") for one in RELEASES)]
)
def test_a_model_can_still_be_exported(cli, release, name):
    outcome = cli("export", name, "--out", "exported")
    assert outcome.code == 0, outcome.err
    found = observe.answers("exported", observe.MODELS[release][name])
    assert_same_answers(found, saved(release, "answers")[name], 0.001)


@for_each_run("interrupted")
def test_a_checkpoint_resumes_to_the_same_end(cli, release, run):
    name, outcome = run["name"], cli(*run["arguments"], "--resume")
    assert outcome.code == 0, outcome.err
    assert "resuming after" in outcome.err
    assert observe.losses(name) == pytest.approx(run["losses"], rel=1e-3)
    if question := observe.RESUMED_MODELS[release].get(name):
        assert_same_answers(observe.answers(name, question), saved(release, "answers")[name], 0.05)


def studied_treebank():
    (treebank,) = tomllib.loads(Path("study.toml").read_text("utf-8"))["treebanks"]
    return treebank


@pytest.mark.parametrize("release", RELEASES)
def test_a_saved_recipe_trains_on_a_pretrained_encoder(release):
    """The recipe names the encoder, and has every key that the release knew."""
    data = studied_treebank()
    options = {"dev": data["dev"], "scheme": data["scheme"], "epochs": 3}
    model = ramura.train(data["train"], recipe="fast/recipe.toml", out="new", **options)
    first, *_, last = observe.losses("new")
    assert last < first
    assert (model.layers, model.segments) == (ramura.load("fast").layers, True)


@pytest.mark.parametrize("release", RELEASES)
def test_a_study_keeps_its_finished_runs(cli, release):
    name = "sample/tiny/seed-1"
    run = Path("study", name)
    before, expected = contents(run), json.loads(Path("study/results.json").read_text("utf-8"))
    Path("study/report.html").unlink()
    outcome = cli("study", "study.toml", "--out", "study", "--json")
    assert outcome.code == 0, outcome.err
    after = contents(run)
    if release == "63efd81":  # Its result has no counts, and is converted once.
        del before[run / "result.json"]
    assert after.items() >= before.items()
    found = json.loads(outcome.out)
    for key in ("sentences", "brackets", "tags", "lemmas", "dependencies"):
        assert found["runs"][name].get(key) == expected["runs"][name].get(key)
    (ours,), (theirs,) = found["comparison"], expected["comparison"]
    for measure, figures in theirs["measures"].items():
        assert ours["measures"][measure]["mean"] == pytest.approx(figures["mean"])
    assert "Not analysed" not in Path("study/report.html").read_text("utf-8")
    scores = ramura.evaluate(run / "model", studied_treebank()["test"])
    assert scores.brackets.f1 == pytest.approx(expected["runs"][name]["brackets"]["f1"])


@for_each_run("built")
def test_a_built_model_is_listed_and_not_built_again(cli, release, run):
    listed = json.loads(cli("models", "--json").out)["models"]
    assert {one["name"]: one["state"] for one in listed}[observe.BUILT] == "built"
    outcome = cli(*run["arguments"])
    assert (outcome.code, "already built" in outcome.err) == (0, True), outcome.err
    assert_holds(json.loads(outcome.out), run["printed"])


@for_each_run("ray")
def test_a_ray_run_skips_its_finished_files(cli, release, run):
    record = Path("predicted/.ramura-predictions.jsonl")
    record.write_text(record.read_text("utf-8").replace("$PWD", str(Path.cwd())), "utf-8")
    before, outcome = contents("predicted"), cli(*run["arguments"])
    assert (outcome.code, "2 of 2 files are done" in outcome.err) == (0, True), outcome.err
    assert contents("predicted") == before
