from pathlib import Path

import pytest
from support import ROOT, SAMPLE

from ramura.analysis.experiments.plan import load_plan

STUDY = """\
seeds = [1]
settings = { epochs = 2 }
systems = [{ name = "a" }, { name = "b", seeds = [2] }]
claims = [{ text = "good", quantity = "score", systems = "a", above = 80 }]

[[treebanks]]
name = "sample"
train = "train.mrg"
test = "test.mrg"
"""


@pytest.mark.parametrize(
    ("old", "new", "flags", "message"),
    [
        ("epochs", "epoks", "", "unknown setting 'epoks'"),
        ("test.mrg", "tset.mrg", "", "tset.mrg: no such file"),
        ('test = "test.mrg"', "", "", "needs train and test, or a folder"),
        ("[1]", "[1, 1]", "", "two seeds"),
        ('"b"', '"A"', "", "two systems"),
        ('"sample"', '"../up"', "", "s.toml:7: treebanks.name"),
        ('systems = "a"', 'systems = "c"', "", "a claim names 'c'"),
        (", above = 80", "", "", "needs above, below or both"),
        ("", "", "--system c", "no system 'c'; it has a, b"),
        ("", "", "--system a --seed 2", "no run of these systems with these seeds"),
        ("", "", "--formats xls", "cannot export 'xls'"),
    ],
)
def test_a_study_is_checked_before_any_run(cli, tmp_path, old, new, flags, message):
    (tmp_path / "s.toml").write_text(STUDY.replace(old, new))
    out = tmp_path / "out"
    outcome = cli("study", tmp_path / "s.toml", "--data", SAMPLE, "--out", out, *flags.split())
    assert outcome.code != 0
    assert message in outcome.err
    assert not out.exists()


@pytest.mark.parametrize("nested", [True, False])
@pytest.mark.parametrize("data", [".", "niivtb1"])
def test_the_folder_that_join_writes_is_a_treebank(cli, tmp_path, monkeypatch, nested, data):
    monkeypatch.chdir(tmp_path)
    Path("text").mkdir()
    for number, part in enumerate(("Train", "Dev", "Test")):
        folder = Path("trees", part * nested)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{part}_{number}.prd").write_text("(S (NP (Nn 2_SYLLABLE_WORD)))\n")
        Path(f"text/{number}.raw").write_text("con mèo\n", "utf-8")
    assert cli("join", "trees", "text", "--out", "niivtb1").code == 0
    run = load_plan("tran2020", data=Path(data), out=tmp_path)[1][-1]
    found = [[Path(file).name for file in run.files(part)] for part in ("train", "dev", "test")]
    assert found == [["Train_0.prd"], ["Dev_1.prd"], ["Test_2.prd"]]


@pytest.mark.parametrize(
    ("study", "count"),
    [
        ("tran2020", 8),
        ("ion2024", 4),
        (ROOT / "benchmarks/vietnamese.toml", 7),
        (ROOT / "benchmarks/romanian.toml", 4),
    ],
)
def test_the_papers_studies_are_valid(tmp_path, study, count):
    _, planned = load_plan(study, data=tmp_path, out=tmp_path)
    assert len({run.folder for run in planned}) == count
