import json
import subprocess
import sys

import pytest
from support import INPUTS, SAMPLE

import ramura

TRAIN = SAMPLE / "train.mrg"


def test_light_commands_import_nothing_heavy():
    calls = [["--help"], ["train", "--help"], ["stats", TRAIN], ["score", TRAIN, TRAIN]]
    calls.append(["convert", TRAIN, "--to", "jsonl"])
    program = f"""
import sys
from ramura.cli.main import main
for call in {[[str(part) for part in call] for call in calls]}:
    try:
        main(call)
    except SystemExit as stop:
        assert not stop.code
assert not {{"torch", "transformers", "numba", "numpy"}} & set(sys.modules)
import ramura.analysis.reports.api, ramura.tasks.structs.cpu, ramura.pipeline.loading
assert not {{"torch", "transformers"}} & set(sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_every_public_name_exists():
    assert all(getattr(ramura, name).__doc__ for name in ramura.__all__)


def test_bad_input_exits_1_and_a_wrong_call_2(cli):
    outcome = cli("stats", INPUTS / "unclosed.mrg")
    assert outcome.code == 1
    assert outcome.err.startswith(f"{INPUTS / 'unclosed.mrg'}:2: ")
    assert cli("convert", TRAIN, "--to", "xml").code == 2
    assert cli("stats", TRAIN, "--encoding", "nope").code == 2


def test_skipped_sentences_are_counted(cli):
    stats = json.loads(cli("stats", INPUTS / "unclosed.mrg", "--skip-invalid", "--json").out)
    assert (stats["sentences"], stats["skipped"]) == (2, 1)


def test_stats_works_on_wordless_trees(cli):
    assert json.loads(cli("stats", INPUTS / "wordless.prd", "--json").out)["brackets"] == 3


def test_stats_finds_typos_duplicates_and_shared_sentences(cli, tmp_path):
    a, b = tmp_path / "a.mrg", tmp_path / "b.mrg"
    trees = [f"(SBAR (NP (N w{number})))" for number in range(30)]
    a.write_text("\n".join([*trees, "(SBARR (NPSBJ (N x_y)))", "(INTJ (N w0))"]))
    b.write_text("(NP (N X) (N y))")
    stats = json.loads(cli("stats", a, b, "--json").out)
    typos = [(typo["label"], typo["resembles"], typo["lines"]) for typo in stats["possible_typos"]]
    assert typos == [("SBARR", "SBAR", [f"{a}:31"]), ("NPSBJ", "NP", [f"{a}:31"])]
    assert stats["duplicates"] == [[f"{a}:1", f"{a}:32"]]
    assert stats["shared"][0]["lines"] == [[f"{a}:31", f"{b}:1"]]
    assert f"{a}:31 = {b}:1" in cli("stats", a, b).out


def test_convert_cleans_only_when_asked(cli):
    given = (INPUTS / "null-elements.mrg").read_bytes()
    assert cli("convert", "-", "--to", "brackets", stdin=given).out.encode() == given
    cleaned = cli("convert", "-", "--to", "text", "--scheme", "niivtb", stdin=given)
    assert cleaned.out == "biết điểm A* cao .\n"


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ([], {"train": 56, "dev": 7, "test": 7}),
        (["--tail", 10], {"train": 60, "dev": 10}),
        (["--folds", 3], {"fold-1/test": 24, "fold-2/test": 23, "fold-3/test": 23}),
        (["--folds", 3], {"fold-2/train": 47, "fold-2/test": 23}),
    ],
)
def test_split_parts_make_up_the_whole(cli, tmp_path, options, sizes):
    assert cli("split", TRAIN, "--out", tmp_path, *options).code == 0
    parts = {name: list(ramura.read(tmp_path / f"{name}.mrg")) for name in sizes}
    assert {name: len(part) for name, part in parts.items()} == sizes
    joined = [one for part in parts.values() for one in part]
    assert sorted(map(repr, (s.words for s in joined))) == sorted(
        repr(s.words) for s in ramura.read(TRAIN)
    )
    if "--tail" in options:
        assert joined == list(ramura.read(TRAIN))
    assert "--overwrite" in cli("split", TRAIN, "--out", tmp_path, *options).err


def test_utf8_predictions_score_against_gold_in_another_encoding(cli, tmp_path):
    for encoding in ("cp1250", "utf-8"):
        (tmp_path / encoding).write_text("(S (N ţară))", encoding)
    outcome = cli(
        "score", tmp_path / "cp1250", tmp_path / "utf-8", "--encoding", "cp1250", "--json"
    )
    assert json.loads(outcome.out)["brackets"]["f1"] == 100


def test_split_names_the_parts_that_an_earlier_split_left(cli, tmp_path):
    cli("split", TRAIN, "--out", tmp_path)
    (warning,) = cli("split", TRAIN, "--out", tmp_path, "--tail", 5, "--overwrite").err.splitlines()
    assert "test.mrg is no part of this split" in warning


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("split train.mrg --out .", "train.mrg"),
        ("convert train.mrg --to jsonl --scheme own.toml --out own.toml", "own.toml"),
        ("join trees/a.prd a.prd --out .", "a.prd"),
    ],
)
def test_overwrite_replaces_results_and_not_inputs(cli, tmp_path, monkeypatch, command, kept):
    files = {
        "train.mrg": TRAIN.read_text(),
        "own.toml": "",
        "trees/a.prd": "(S (N 1_SYLLABLE_WORD))\n",
        "a.prd": "mưa\n",
    }
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trees").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert "this is also the input" in cli(*command.split(), "--overwrite").err
    assert (tmp_path / kept).read_text() == files[kept]


def test_compressed_output_holds_its_own_name(cli, tmp_path):
    cli("convert", TRAIN, "--to", "jsonl", "--out", tmp_path / "a.jsonl.gz")
    assert (tmp_path / "a.jsonl.gz").read_bytes()[10:18] == b"a.jsonl\0"
    assert list(ramura.read(tmp_path / "a.jsonl.gz")) == list(ramura.read(TRAIN))
