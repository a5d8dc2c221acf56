"""Nothing is overwritten by mistake, and no draft is left behind."""

import signal
import subprocess
import sys

import pytest
from support import COMMAND, INPUTS

import ramura
from ramura import InputError
from ramura.support.files import whole_file, whole_folder, write_whole
from ramura.support.outputs import protect_inputs

TREES = INPUTS / "roots.mrg"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and file locks")


def test_a_file_inside_an_input_folder_is_protected_under_any_name(tmp_path):
    (tmp_path / "model/encoder").mkdir(parents=True)
    (tmp_path / "blob").write_text("weights")
    (tmp_path / "other").write_text("old results")
    (tmp_path / "model/encoder/weights").symlink_to(tmp_path / "blob")
    inputs = [None, "penn", tmp_path / "model"]
    protect_inputs(tmp_path / "other", inputs)
    with pytest.raises(InputError, match="part of the input"):
        protect_inputs(tmp_path / "blob", inputs)


def test_convert_does_not_overwrite_its_scheme(cli, tmp_path):
    (scheme := tmp_path / "mine.toml").write_text('cut_labels_at = "-"')
    outcome = cli("convert", TREES, "--to", "jsonl", "--scheme", scheme, "--out", scheme)
    assert (outcome.code, scheme.read_text()) == (1, 'cut_labels_at = "-"')


def test_skipping_everything_is_an_error(cli, tmp_path):
    out = tmp_path / "out"
    outcome = cli(
        "convert", "-", "--to", "jsonl", "--skip-invalid", "--out", out, stdin=b"(S (N a)"
    )
    assert (outcome.code, [*tmp_path.iterdir()]) == (1, [])
    assert "no valid sentence is left" in outcome.err


@pytest.mark.parametrize(("suffix", "start"), [("bz2", b"BZh"), ("xz", b"\xfd7zXZ")])
def test_output_is_compressed_as_its_name_says(tmp_path, suffix, start):
    ramura.write(ramura.read(TREES), out := tmp_path / f"a.{suffix}", format="brackets")
    assert out.read_bytes().startswith(start)
    assert list(ramura.read(out)) == list(ramura.read(TREES))


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_leaves_no_draft_or_one_that_the_next_run_clears(tmp_path, name):
    program = f"""
import signal, pathlib
from ramura.support.files import whole_file, whole_folder
signal.signal(signal.SIGHUP, signal.SIG_DFL)
with whole_file(pathlib.Path("file")), whole_folder(pathlib.Path("folder")):
    signal.raise_signal(signal.{name})
"""
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path)
    assert result.returncode == -getattr(signal, name)
    assert len([*tmp_path.iterdir()]) == (4 if name == "SIGKILL" else 0)  # Each draft has a lock.
    with whole_file(tmp_path / "file"), whole_folder(tmp_path / "folder"):
        pass
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "folder"]


def test_a_draft_in_use_is_not_cleared(tmp_path):
    with whole_file(tmp_path / "out") as draft:
        draft.write_text("slow")
        write_whole(tmp_path / "out", b"quick")
    assert (tmp_path / "out").read_text() == "slow"


@posix
@pytest.mark.parametrize(
    ("source", "closing", "message"),
    [("-", "<&-", "<stdin>: standard input is closed"), (TREES, ">&-", "error: cannot write the")],
)
def test_a_closed_standard_stream_is_one_line_of_error(source, closing, message):
    command = ["sh", "-c", f'"$@" {closing}', "sh", *COMMAND, "convert", source, "--to", "jsonl"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert result.stderr.startswith(message)
