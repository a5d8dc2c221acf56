"""Each test has a Ray of its own, on loopback."""

import gzip
import os
import subprocess
import sys
import time

import psutil
import pytest
from support import COMMAND, SAMPLE

from ramura.integrations.ray_run import _Worker
from ramura.pipeline.jobs import Job
from ramura.pipeline.plan import RECORD

TREES = (SAMPLE / "test.mrg").read_text("utf-8")
HOLD_A_CLUSTER = """
from ramura.integrations.ray_run import connected
with connected(None) as ray:
    print(ray.get_runtime_context().gcs_address, flush=True)
    input()
"""


@pytest.fixture
def corpus(tmp_path):
    folder = tmp_path / "corpus"
    (folder / "deep").mkdir(parents=True)
    (folder / "a.txt").write_text("Tôi thích cà phê. Trời mưa!\n\n" * 300, "utf-8")
    (folder / "deep" / "a.txt.gz").write_bytes(gzip.compress("Tôi đi.".encode()))
    (folder / "b.mrg").write_text(TREES * 60, "utf-8")
    (folder / "empty").touch()
    return folder


def command(parser, corpus, *more):
    out = corpus.with_name("out")
    return [*COMMAND, "predict", parser, corpus, "--ray", "--out", out, "--to", "jsonl", *more]


def results(corpus):
    out = corpus.with_name("out")
    files = (path for path in out.rglob("*") if path.is_file() and path.name != RECORD)
    return {path.relative_to(out).as_posix(): path.read_text("utf-8") for path in files}


def alone(cli, parser, corpus):
    """Each file's share of the one stream that a run without Ray gives."""
    lines = cli("predict", parser, corpus, "--to", "jsonl").out.splitlines(keepends=True)
    names = (path.relative_to(corpus).as_posix() for path in corpus.rglob("*") if path.is_file())
    return {
        f"{name}.jsonl": "".join(one for one in lines if f'"{corpus.name}/{name}"' in one)
        for name in names
    }


def writer(family):
    for process in family:
        try:
            if any(file.path.endswith(".partial/lock") for file in process.open_files()):
                return process
        except psutil.Error:
            continue
    return None


def test_a_killed_worker_loses_nothing_and_a_rerun_skips(cli, parser, words_only, corpus):
    with psutil.Popen(
        command(parser, corpus), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        while not (worker := writer(family := run.children(recursive=True))):
            assert run.poll() is None, run.stderr.read()
            time.sleep(0.05)
        worker.suspend()
        assert not any(
            "dashboard.py" in " ".join(one.cmdline()) for one in family if one.is_running()
        )
        hosts = {
            end.ip.removeprefix("::ffff:")
            for link in psutil.net_connections()
            if link.pid in {one.pid for one in (run, *family)}
            for end in (link.laddr, link.raddr)
            if end
        }
        worker.kill()
        out, err = run.communicate()
    assert (run.returncode, out) == (0, b""), err
    assert hosts <= {"127.0.0.1", "::1"}
    assert results(corpus) == alone(cli, parser, corpus)

    assert "4 of 4 files are done" in cli(*command(parser, corpus)[len(COMMAND) :]).err
    assert "other models" in cli(*command(words_only, corpus)[len(COMMAND) :]).err


def test_on_a_given_cluster_a_bad_file_is_named_and_can_be_mended(cli, parser, corpus):
    (corpus / "a.txt").unlink()
    (corpus / "b.mrg").write_text(TREES + "(S (N a)\n", "utf-8")
    holder = [sys.executable, "-c", HOLD_A_CLUSTER]
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as ray:
        address = ray.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")

        def run():
            return subprocess.run(
                command(parser, corpus, "--ray-address", address, "--workers", "1"),
                env=os.environ | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"},
                capture_output=True,
                text=True,
            )

        first = run()
        assert (first.returncode, "b.mrg:22: " in first.stderr) == (1, True), first.stderr
        assert sorted(results(corpus)) == ["deep/a.txt.gz.jsonl", "empty.jsonl"]
        (corpus / "b.mrg").write_text(TREES, "utf-8")
        assert "2 of 3 files are done" in run().stderr
        ray.communicate("\n")
    assert results(corpus) == alone(cli, parser, corpus)


def test_a_file_that_kills_every_worker_is_given_up(parser, corpus, tmp_path):
    worker = _Worker([str(parser)], "cpu", Job(), os.getcwd())
    row = {"name": "x", "source": corpus / "empty", "document": "x", "target": tmp_path / "x"}
    (tmp_path / ".x.tries").write_text(".....")
    assert "5 workers died on it" in worker(row)["fault"]
    assert worker(row)["fault"] == ""
