import shutil

import pytest
from support import SAMPLE

from ramura.analysis.experiments import runs
from ramura.analysis.experiments.runner import study

STUDY = """
recipe = "fast"
settings = { epochs = 2, head_width = 16, letter_width = 2, head_rate = 1e-2, segment_words = 200 }

[[systems]]
name = "parser"
encoder = "tiny"
seeds = [1, 2]

[[systems]]
name = "paper"
recipe = "paper.toml"
encoder = "tiny"

[[treebanks]]
name = "sample"
scheme = "viettreebank"
train = "data/train.mrg"
dev = "data/dev.mrg"
test = ["data/dev.mrg", "data/test.mrg"]
"""
PAPER = """
base = "tran2020"
attention_width = 16
attention_heads = 2
attention_head_width = 4
attention_feed_forward = 16
warmup_steps = 1
batch_size = 10
"""


@pytest.fixture(scope="session")
def trained_study(tmp_path_factory, encoder):
    """A study's folder, its result, and its three runs in ``out``."""
    folder = tmp_path_factory.mktemp("study")
    shutil.copytree(encoder, folder / "tiny")
    shutil.copytree(SAMPLE, folder / "data")
    (folder / "s.toml").write_text(STUDY)
    (folder / "paper.toml").write_text(PAPER)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runs, "perform_in_subprocess", runs.perform)
        return folder, study(folder / "s.toml", out=folder / "out", raw=True)


@pytest.fixture
def original(trained_study, tmp_path, monkeypatch):
    """The study's result. The working folder is a copy of the study's, and no page is drawn."""
    folder, result = trained_study
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "here"))
    monkeypatch.setattr(
        "ramura.analysis.reports.page.write_page", lambda title, sections, path: None
    )
    return result


@pytest.fixture
def started(monkeypatch):
    """The names of the runs that are started. Each fails at once."""
    names = []

    def fail(run, *_):
        names.append(run.name)
        raise MemoryError("no room")

    monkeypatch.setattr(runs, "perform_in_subprocess", fail)
    return names
