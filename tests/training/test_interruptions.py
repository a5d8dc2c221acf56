"""A run that is stopped, in whatever way, ends with the weights of one that was not."""

import errno
import json
import shutil
import signal
import subprocess
import time

import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from support import COMMAND, ON_GPU, tiny_arguments, train_tiny, weights

import ramura
from ramura.support import files
from ramura.training.engine.checkpoint import Checkpoints
from ramura.training.learner import Learner

EVERY_STEP = {"checkpoint_seconds": 0}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, encoder):
    out = tmp_path_factory.mktemp("unbroken") / "model"
    train_tiny(out, encoder, epochs=2)
    return weights(out)


@pytest.mark.skipif(ON_GPU, reason="another process would not use deterministic algorithms")
def test_kill_9(tmp_path, cli, encoder, parser):
    arguments = tiny_arguments(tmp_path / "m", encoder, "--epochs", 20)
    process = subprocess.Popen([*COMMAND, *arguments, "--set", "checkpoint_seconds=0"])
    metrics = tmp_path / "m.checkpoint/metrics.jsonl"
    while not (metrics.exists() and metrics.read_text()):
        assert process.poll() is None
        time.sleep(0.005)
    process.kill()
    process.wait()
    assert not (tmp_path / "m").exists()
    assert "--resume" in cli(*arguments).err
    assert "resuming after" in cli(*arguments, "--resume").err
    assert weights(tmp_path / "m") == weights(parser)


def test_ctrl_c_saves_first(tmp_path, cli, encoder, unbroken, monkeypatch):
    step = Learner.step

    def interrupted(self, batch, *, number, rate_factor):
        if number == 2:
            signal.raise_signal(signal.SIGINT)
        return step(self, batch, number=number, rate_factor=rate_factor)

    monkeypatch.setattr(Learner, "step", interrupted)
    arguments = tiny_arguments(tmp_path / "m", encoder, "--epochs", 2)
    assert cli(*arguments).code == 130
    assert "resuming after 0 epochs and 3 batches" in cli(*arguments, "--resume").err
    assert weights(tmp_path / "m") == unbroken


# The writes around the end of each epoch, and those of the model folder.
@pytest.mark.parametrize("failing_write", [1, 13, 14, 15, 29, 30, 31, 33, 36])
def test_a_full_disk_at_any_write(tmp_path, encoder, unbroken, monkeypatch, failing_write):
    writes = iter(range(1, 1000))

    def flush(path):
        if next(writes) >= failing_write:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(files, "_flush", flush)
        with pytest.raises(ramura.InputError, match=r"No space left.*--resume"):
            train_tiny(tmp_path / "m", encoder, epochs=2, settings=EVERY_STEP)
    assert not (tmp_path / "m").exists()
    assert not list(tmp_path.rglob(".*"))
    train_tiny(tmp_path / "m", encoder, epochs=2, resume=True)
    assert weights(tmp_path / "m") == unbroken


def test_a_finished_run_can_train_further(tmp_path, encoder):
    constant = {"schedule": "exponential", "warmup_share": 0}
    train_tiny(tmp_path / "a", encoder, epochs=3, settings=constant)
    train_tiny(tmp_path / "b", encoder, epochs=1, settings=constant)
    (tmp_path / "b/notes.txt").write_text("mine")
    train_tiny(tmp_path / "b", encoder, epochs=3, settings=constant, resume=True)
    assert (tmp_path / "b/notes.txt").read_text() == "mine"
    (tmp_path / "b/README.md").write_text("edited")
    train_tiny(tmp_path / "b", encoder, epochs=3, settings=constant, resume=True)
    assert (tmp_path / "b/README.md").read_text() == "edited"
    assert weights(tmp_path / "a") == weights(tmp_path / "b")


def test_resuming_another_run_is_refused(tmp_path, encoder):
    train_tiny(tmp_path / "m", encoder)
    with pytest.raises(ramura.InputError, match=r"seed \(it was 1\)"):
        train_tiny(tmp_path / "m", encoder, seed=2, resume=True)
    with pytest.raises(ramura.InputError, match="the data or its scheme"):
        train_tiny(tmp_path / "m", encoder, scheme="penn", resume=True)
    (tmp_path / "m.checkpoint/latest.safetensors").write_bytes(b"cut")
    with pytest.raises(ramura.InputError, match="checkpoint is damaged"):
        train_tiny(tmp_path / "m", encoder, resume=True)


def test_resuming_over_a_changed_encoder_is_refused(tmp_path, encoder):
    own = shutil.copytree(encoder, tmp_path / "encoder")
    train_tiny(tmp_path / "m", own)
    changed = {name: 2 * value for name, value in load_file(own / "model.safetensors").items()}
    save_file(changed, own / "model.safetensors")
    with pytest.raises(ramura.InputError, match="the encoder's files"):
        train_tiny(tmp_path / "m", own, resume=True)


def test_a_setting_that_a_checkpoint_lacks_had_its_default(tmp_path, encoder):
    train_tiny(tmp_path / "m", encoder, settings={"word_dropout": 0.0})
    path = tmp_path / "m.checkpoint/latest.safetensors"
    with safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["ramura"])
    del header["identity"]["word_dropout"]
    save_file(load_file(path), path, {"ramura": json.dumps(header)})
    shutil.rmtree(tmp_path / "m")
    with pytest.raises(ramura.InputError, match=r"word_dropout \(it was 0.0\)"):
        train_tiny(tmp_path / "m", encoder, epochs=2, resume=True, settings={"word_dropout": 0.1})
    train_tiny(tmp_path / "m", encoder, epochs=2, resume=True)
    assert "word_dropout = 0.0" in (tmp_path / "m/recipe.toml").read_text()
    assert len((tmp_path / "m/metrics.jsonl").read_text().splitlines()) == 2


def test_two_runs_cannot_share_a_folder(tmp_path, encoder):
    other = Checkpoints(tmp_path / "m", {})
    with other.locked(), pytest.raises(ramura.InputError, match="another run"):
        train_tiny(tmp_path / "m", encoder)
