import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from statistics import mean, stdev

import numpy as np
import pytest
from support import SAMPLE

import ramura
from ramura.analysis.experiments import runs
from ramura.analysis.experiments.runner import study
from ramura.analysis.models import SavedModel

GOLD = [SAMPLE / "dev.mrg", SAMPLE / "test.mrg"]
RUNS = ["sample/parser/seed-1", "sample/parser/seed-2", "sample/paper/seed-1"]


def edit(file, old, new):
    text = Path(file).read_text("utf-8")
    assert old in text
    Path(file).write_text(text.replace(old, new), "utf-8")


def send(folder, *runs, files=("result.json",)):
    for run in runs:
        Path(folder, run).mkdir(parents=True)
        for file in files:
            shutil.copy(Path("out", run, file), Path(folder, run))


def test_the_figures_are_those_of_evaluate(original):
    for name, raw in (("f1", False), ("raw_f1", True)):
        scores = [
            ramura.evaluate(f"out/{run}/model", GOLD, raw=raw).brackets.f1 for run in RUNS[:2]
        ]
        found = original.comparison[0]["measures"][name]
        assert found["values"] == pytest.approx(scores)
        assert (found["mean"], found["sd"]) == pytest.approx((mean(scores), stdev(scores)))
        low, high = found["interval"]
        # With two seeds, Student's t alone puts each end 12.7 standard errors from the mean.
        assert high >= min(100, found["mean"] + 12.7 * stdev(scores) / 2**0.5)
        assert f"| {low:.2f} to {high:.2f} " in re.sub(
            " +", " ", Path("out/comparison.md").read_text()
        )
    assert json.loads(Path("out/results.json").read_text("utf-8")) == original.to_dict()


def test_a_system_has_its_own_recipe_and_seeds(original):
    saved = [json.loads(Path("out", run, "result.json").read_text("utf-8")) for run in RUNS]
    assert [(one["identity"]["span_loss"], one["identity"]["seed"]) for one in saved] == [
        ("treecrf", 1),
        ("treecrf", 2),
        ("margin", 1),
    ]
    parser, paper = (row["measures"]["f1"]["mean"] for row in original.comparison)
    (pair,) = [one for one in original.differences if one["measure"] == "f1"]
    assert pair["difference"] == pytest.approx(paper - parser)
    assert pair["one_seed"] == ["paper"]
    assert "variation between seeds is not counted: paper." in " ".join(str(original).split())


def test_a_result_holds_no_word_of_the_treebank(original):
    words = {word for one in ramura.read(GOLD) for word in one.words if word[0].isalpha()}
    for run in RUNS:
        saved = json.loads(Path("out", run, "result.json").read_text("utf-8"))
        text = json.dumps(saved, ensure_ascii=False)
        strings = set(re.findall(r'"([^"]*)"', text))
        assert "NP" in strings
        assert not words & strings
        kind, frequency, _, total, *_ = saved["analyses"]["types"]
        rows = list(zip(kind, frequency, total, strict=True))
        assert rows == sorted(rows)  # The text's order would give its words away.
        assert not [word for word in words if not word.isascii() and word in text]


def test_results_merge_without_models_data_or_encoder(original, started, cli):
    send("first", RUNS[0])
    send("second", *RUNS)
    for folder in ("out", "data", "tiny"):
        shutil.rmtree(folder)
    merging = "--merge", "first", "--merge", "second", "--export", "tables", "--formats", "csv,tex"
    outcome = cli("study", "s.toml", "--out", "joint", *merging, "--json")
    assert (outcome.code, started) == (0, []), outcome.err
    assert json.loads(outcome.out) == original.to_dict()
    for name in ("comparison", "differences", "differences-in-f1-by-label", "label-counts"):
        assert "\\toprule" in Path(f"tables/{name}.tex").read_text("utf-8")
    assert f"{original.differences[0]['difference']}" in Path("tables/differences.csv").read_text()


def test_results_from_other_data_are_not_merged(original, cli):
    send("first", RUNS[0])
    send("second", RUNS[1])
    edit(f"second/{RUNS[1]}/result.json", '"test":["', '"test":["0')
    shutil.rmtree("data")
    outcome = cli("study", "s.toml", "--out", "joint", "--merge", "first", "--merge", "second")
    assert outcome.code == 1
    assert f"{RUNS[1]} differs from {RUNS[0]} in: test" in outcome.err
    assert not Path("joint", RUNS[1]).exists()
    assert "holds no TREEBANK" in cli("study", "s.toml", "--merge", "tiny").err


@pytest.mark.parametrize("files", [["result.json"], ["result.json", "predictions.jsonl"]])
def test_results_of_version_1_merge_and_get_intervals_from_their_predictions(original, files):
    send("old", *RUNS, files=files)
    for path in Path("old").rglob("result.json"):
        saved = json.loads(path.read_text("utf-8"))
        old = {"format_version": 1, "identity": saved["identity"], "scores": saved["scores"]}
        path.write_text(json.dumps(old))
    found = study("s.toml", out="joint", merge="old").comparison[0]["measures"]["f1"]
    expected = original.comparison[0]["measures"]["f1"]
    assert found == (expected if len(files) == 2 else expected | {"interval": None})


def test_only_the_chosen_unfinished_runs_start_and_a_failure_stops_no_other(original, started, cli):
    send("part", RUNS[0])
    edit("s.toml", "[1, 2]", "[1, 2, 3, 4]")
    part = "--system", "parser", "--seed", "1", "--seed", "2", "--seed", "3"
    outcome = cli("study", "s.toml", "--out", "part", *part, "--json")
    found = json.loads(outcome.out)
    assert started == [RUNS[1], "sample/parser/seed-3"]
    assert (outcome.code, found["failed"]) == (1, dict.fromkeys(started, "no room"))
    assert (list(found["runs"]), found["pending"]) == (RUNS[:1], ["sample/parser/seed-4", RUNS[2]])
    assert "sample,parser,1 of 4," in Path("part/comparison.csv").read_text()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("s.toml", "epochs = 2", "epochs = 3", "differs from the study in: epochs"),
        ("s.toml", 'encoder = "tiny"', 'encoder = "other"', "differs from the study in: encoder"),
        ("data/test.mrg", "NP", "XP", "differs from the study in: test"),
        (f"part/{RUNS[0]}/result.json", '"f1":[[', '"f1":[[1,', "the result is damaged"),
        (f"part/{RUNS[0]}/result.json", '_version":2', '_version":3', "a newer Ramura"),
    ],
)
def test_a_stale_or_damaged_result_is_not_counted(original, started, file, old, new, message):
    send("part", RUNS[0])
    edit(file, old, new)
    result = study("s.toml", out="part", systems="parser", seeds=1)
    assert message in result.failed[RUNS[0]]
    assert (result.runs, started) == ({}, [])


def test_a_script_with_no_main_guard_gets_the_error_of_a_runs_process(tmp_path):
    (tmp_path / "bad.mrg").write_text("(S (NP (N a))\n")
    text = f'systems = [{{name = "a"}}]\n[[treebanks]]\nname = "t"\ntrain = "{GOLD[0]}"\n'
    (tmp_path / "s.toml").write_text(text + 'test = "bad.mrg"')
    (tmp_path / "script.py").write_text(
        "from ramura.analysis.experiments.runner import study\nprint(study('s.toml').failed)"
    )
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.startswith("{'t/a/seed-1': "), done.stderr
    assert (done.stdout.count("\n"), "bad.mrg:1: " in done.stdout) == (1, True)


class Fatal:
    """Kills the process that unpickles it."""

    def __reduce__(self):
        return os._exit, (9,)


def test_a_killed_run_is_reported():
    with pytest.raises(ramura.RamuraError, match="its process was killed, perhaps for lack of"):
        runs.perform_in_subprocess(Fatal(), None, False)


def test_sigterm_to_a_study_stops_its_training_at_a_checkpoint(original):
    edit("s.toml", "epochs = 2", "epochs = 9999, patience = 9999")
    command = [sys.executable, "-m", "ramura", "study", "s.toml", "--out", "new"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("epoch") for line in process.stderr)
        process.terminate()
        process.stderr.read()  # This returns only when every process that has the pipe has ended.
    assert process.returncode == -signal.SIGTERM
    assert [path.name for path in Path("new/sample/parser").iterdir()] == ["seed-1"]
    assert Path("new", RUNS[0], "model.checkpoint").is_dir()


def in_this_process(monkeypatch, *systems, **options):
    monkeypatch.setattr(runs, "perform_in_subprocess", runs.perform)
    treebank = Path("s.toml").read_text("utf-8").split("[[treebanks]]")[1]
    tables = "".join(f"[[systems]]\nencoder = 'tiny'\n{one}\n" for one in systems)
    Path("new.toml").write_text(f"recipe = 'fast'\n{tables}[[treebanks]]{treebank}")
    result = study("new.toml", out="new", **options)
    assert not result.failed
    return result


def test_two_systems_with_one_seed_start_from_different_heads(original, monkeypatch):
    settings = "settings = { epochs = 1, tasks = ['tagging'], head_rate = 1e-9, encoder_rate = 0 }"
    in_this_process(monkeypatch, f"name = 'a'\n{settings}", f"name = 'b'\n{settings}")
    models = [SavedModel(f"new/sample/{name}/seed-1/model") for name in "ab"]
    first, second = (one.tag_states([ramura.Sentence(["a"])], "xpos", "cpu")[1] for one in models)
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.2
    found = ramura.dimensions([one.folder for one in models], gold=GOLD).to_dict()
    assert not found["same_start"]


def test_a_student_is_not_given_the_test_sentences_as_text(original, monkeypatch):
    test = [" ".join(one.words).replace("_", " ") for one in ramura.read(SAMPLE / "test.mrg")]
    cut = test[2].split()
    lines = [
        "Câu này là mới . " + test[0].upper() + " Câu sau cũng mới .",
        f"Tiêu đề {test[1]}",
        " ".join(cut[:2]),
        " ".join(cut[2:]),
        *test[3:],
    ]
    Path("text.txt").write_text("\n\n".join(lines), "utf-8")
    seen = []

    def stop(items, *_):
        seen.extend(one.text.strip() for one in items)
        raise KeyboardInterrupt

    monkeypatch.setattr("ramura.training.distillation.annotation.annotate", stop)
    Path("teacher.toml").write_text(
        "base = 'fast'\nencoder = 'tiny'\nepochs = 1\nsegment_words = 200"
    )
    system = "name = 's'\nrecipe = 'distilled'\ntext = 'text.txt'\n"
    system += "settings.teacher_recipe = 'teacher.toml'"
    with pytest.raises(KeyboardInterrupt):
        in_this_process(monkeypatch, system)
    assert seen == ["Câu này là mới . Câu sau cũng mới ."]
