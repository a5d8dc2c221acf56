"""The Hub's own client, against a stand-in for the Hub on loopback."""

import hashlib
import json
import os
import subprocess
from urllib.parse import unquote, urlsplit

import pytest
from support import COMMAND, SAMPLE, loopback

COMMIT = "1" * 40


@pytest.fixture
def hub(parser, tmp_path):
    files = {
        path.relative_to(parser).as_posix(): path.read_bytes()
        for path in parser.rglob("*")
        if path.is_file()
    }
    tags = {name: hashlib.sha1(data).hexdigest() for name, data in files.items()}
    asked = []

    def answer(url):
        path = unquote(urlsplit(url).path)
        asked.append(path)
        name = path.split("/", 5)[-1]
        if path.startswith("/api/models/someone/parser/tree/"):
            tree = [
                {"type": "file", "path": n, "size": len(data), "oid": tags[n]}
                for n, data in files.items()
            ]
            return 200, {}, json.dumps(tree).encode()
        if path.startswith("/api/models/someone/parser"):
            siblings = [{"rfilename": name} for name in files]
            return 200, {}, json.dumps({"id": "x", "sha": COMMIT, "siblings": siblings}).encode()
        if path.startswith("/someone/parser/resolve/") and name in files:
            return 200, {"X-Repo-Commit": COMMIT, "ETag": tags[name]}, files[name]
        return 404, {"X-Error-Code": "EntryNotFound"}, b""

    with loopback(answer) as address:

        def run(model, **more):
            others = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
            own = {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "cache"), **more}
            return subprocess.run(
                [*COMMAND, "predict", model, SAMPLE / "test.mrg"],
                env=others | own | {"HF_HUB_DISABLE_TELEMETRY": "1"},
                cwd=tmp_path,
                capture_output=True,
                text=True,
            )

        yield run, asked


def test_a_model_is_fetched_by_id_and_then_works_offline(hub, cli, parser):
    run, asked = hub
    expected = cli("predict", parser, SAMPLE / "test.mrg").out
    assert run("someone/parser@v1").stdout == expected
    assert "/someone/parser/resolve/v1/ramura.json" in asked
    asked.clear()
    assert (run("someone/parser@v1", HF_HUB_OFFLINE="1").stdout, asked) == (expected, [])


def test_another_librarys_model_is_refused_before_its_weights(hub):
    run, asked = hub
    result = run("someone/bert")
    assert result.returncode == 1
    assert "someone/bert: no such model folder, and no Ramura model" in result.stderr
    assert {path for path in asked if "bert" in path} == {"/someone/bert/resolve/main/ramura.json"}


def test_a_mistyped_local_path_is_not_sent_anywhere(hub, tmp_path):
    run, asked = hub
    (tmp_path / "runs").mkdir()
    assert "runs/modle: no such model folder;" in run("runs/modle").stderr
    assert "other/model: no such model folder;" in run("./other/model").stderr
    assert asked == []
