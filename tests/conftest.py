import importlib.metadata
import io
import os
import signal
import sys
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings
from support import ON_GPU, SHARED, train_tiny

from ramura.cli.main import main
from ramura.model.storage.hub import ENTRY_POINTS
from ramura.support.settings import read_toml

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=80,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell starts background jobs with SIGINT ignored, which subprocesses would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

if ON_GPU:
    import torch

    assert torch.cuda.is_available(), "RAMURA_TEST_GPU is set, but torch finds no GPU"
    # Tests compare weights bit for bit, and a GPU otherwise adds in no fixed order.
    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
    torch.use_deterministic_algorithms(True)


@pytest.fixture(scope="session", autouse=True)
def _without_the_developers_models():
    """Hides the model packages that were installed before the tests began, as the README's are."""
    entry_points = importlib.metadata.entry_points
    places = {one.dist.locate_file("") for one in entry_points(group=ENTRY_POINTS)}

    def others(**selection):
        found = entry_points(**selection)
        if selection != {"group": ENTRY_POINTS}:
            return found
        return [one for one in found if one.dist.locate_file("") not in places]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(importlib.metadata, "entry_points", others)
        yield


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command line in this process."""

    def run(*arguments, stdin=b""):
        capsys.readouterr()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        code = 0
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code or 0
        return Outcome(code, *capsys.readouterr())

    return run


@pytest.fixture
def cpu_only(monkeypatch):
    """For tests that need float32, or the CPU's own way of working, even beside a GPU."""
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)


@pytest.fixture
def small_recipes(monkeypatch):
    """For commands that take their recipe as it is."""
    small = {"encoder_layers": 0, "letter_width": 2, "head_width": 32, "epochs": 2}

    def read(path):
        return read_toml(path) | (small if path.parent.name == "recipes" else {})

    monkeypatch.setattr("ramura.training.recipe.read_toml", read)


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the real treebanks; see RAMURA_SHARED in docs/architecture.md")
    return SHARED


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    from tiny_encoders import make_bert

    return make_bert(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def parser(tmp_path_factory, encoder):
    """A model folder, trained long enough to parse the sample fairly well."""
    out = tmp_path_factory.mktemp("parser") / "model"
    train_tiny(out, encoder, epochs=20)
    return out


@pytest.fixture(scope="session")
def model(parser):
    import ramura

    return ramura.load(parser)


@pytest.fixture(scope="session")
def words_only(tmp_path_factory, encoder):
    """The folder of a tagger that does not segment."""
    out = tmp_path_factory.mktemp("tagger") / "model"
    train_tiny(out, encoder, settings={"segment_words": 0, "parse": False}, epochs=3)
    return out
