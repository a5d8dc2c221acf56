import hashlib
import sys
from pathlib import Path

import pytest
from support import archive, loopback

from ramura.support.settings import read_toml
from ramura.treebanks import download

UD = "/UniversalDependencies/UD_Test-One/archive/refs/tags/r2.13.tar.gz"
README = "# Notes\r\nLicense: CC BY 4.0\r\nIncludes text: yes\r\nContributors: The Test Team\r\n"


@pytest.fixture
def served(monkeypatch, tmp_path):
    replies = {}
    with loopback(lambda path: replies.get(path, (404, {}, b""))) as address:
        monkeypatch.setenv("RAMURA_MIRROR", address)
        monkeypatch.setenv("RAMURA_CACHE", str(tmp_path / "cache"))
        yield replies


def cached(tmp_path):
    return [path for path in tmp_path.rglob("*") if path.name not in ("cache", "treebanks")]


def test_a_ud_treebank_is_fetched_once_with_its_licence(cli, served):
    served[UD] = 302, {"Location": "/elsewhere"}, b""
    served["/elsewhere"] = 200, {}, archive({"README.md": README, "x-train.conllu": "ș"})
    first = cli("download", "UD_Test-One", "--release", "r2.13")
    assert "B/s" in first.err  # The progress bar.
    served.clear()
    for outcome in (first, cli("download", "Test-One", "--release", "2.13")):
        assert (Path(outcome.out.strip()) / "x-train.conllu").read_text("utf-8") == "ș"
        assert "Licence: CC BY 4.0\n" in outcome.err
        assert "Universal Dependencies 2.13, by The Test Team\n" in outcome.err


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((404, {}, b""), "check the name"),
        ((200, {"Content-Length": 500}, b"short"), "broke off"),
        ((200, {}, b"<html>"), "damaged"),
        ((200, {}, archive({"../../outside": "x"})), "outside the destination"),
    ],
)
def test_a_failed_download_leaves_nothing(cli, served, tmp_path, reply, cause):
    served[UD] = reply
    outcome = cli("download", "UD_Test-One", "--release", "2.13")
    assert (outcome.code, cause in outcome.err, cached(tmp_path)) == (1, True, [])


@pytest.mark.parametrize("busy", [429, 503, 520])
def test_a_busy_server_is_asked_again(cli, monkeypatch, tmp_path, busy):
    replies = [(busy, {}, b""), (busy, {}, b""), (200, {}, archive({"README.md": README}))]
    monkeypatch.setattr("ramura.treebanks.fetch._BACKOFF_SECONDS", 0)
    with loopback(lambda path: replies.pop(0) if path == UD else (404, {}, b"")) as address:
        monkeypatch.setenv("RAMURA_MIRROR", address)
        monkeypatch.setenv("RAMURA_CACHE", str(tmp_path))
        outcome = cli("download", "UD_Test-One", "--release", "2.13")
    assert (outcome.code, replies) == (0, [])


def test_finished_files_are_not_fetched_again(cli, served, tmp_path, monkeypatch):
    checksums = {name: hashlib.sha256(name.encode()).hexdigest() for name in ("a", "b")}
    entry = {"repository": "r", "commit": "c", "licence": "", "credit": "", "files": checksums}
    monkeypatch.setattr(download, "read_toml", lambda _: {"two": entry})
    served["/r/raw/c/a"] = 200, {}, b"a"
    assert cli("download", "two").code == 1
    served.clear()
    served["/r/raw/c/b"] = 200, {}, b"b"
    folder = Path(cli("download", "two").out.strip())
    assert sorted(cached(tmp_path)) == [folder, folder / "a", folder / "b"]


def serve_icon(served, content):
    entry = read_toml(download.CATALOGUE)["icon"]
    for file in entry["files"]:
        served[f"/{entry['repository']}/raw/{entry['commit']}/{file}"] = 200, {}, content(file)


def test_a_wrong_checksum_is_refused(cli, served, tmp_path):
    serve_icon(served, lambda file: b"(S (N a))")
    outcome = cli("download", "icon")
    assert (outcome.code, "checksum" in outcome.err, cached(tmp_path)) == (1, True, [])


def test_a_right_checksum_is_accepted(cli, served, tmp_path, monkeypatch):
    entry = 'repository = "a/b"\ncommit = "c"\nlicence = "CC0"\ncredit = "Ours"\n'
    files = f'files = {{ "d/e.txt" = "{hashlib.sha256(b"tree").hexdigest()}" }}'
    (tmp_path / "c.toml").write_text(f"[mine]\n{entry}{files}")
    monkeypatch.setattr(download, "CATALOGUE", tmp_path / "c.toml")
    served["/a/b/raw/c/d/e.txt"] = 200, {}, b"tree"
    assert (Path(cli("download", "mine").out.strip()) / "e.txt").read_bytes() == b"tree"


def test_the_real_icon_has_the_pinned_checksums(cli, served, shared):
    serve_icon(served, lambda file: (shared / "data/id-icon" / Path(file).name).read_bytes())
    outcome = cli("download", "icon")
    assert (outcome.code, "CC BY-SA 4.0" in outcome.err) == (0, True)


@pytest.mark.parametrize("call", [["penn"], ["../x-y"], ["UD_A-B", "--release", "../1"]])
def test_a_name_that_cannot_be_is_a_wrong_call(cli, served, call):
    assert cli("download", *call).code == 2


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have their own cache folders")
@pytest.mark.parametrize(("variable", "inside"), [("HOME", ".cache"), ("XDG_CACHE_HOME", "")])
def test_the_cache_is_where_users_have_it(cli, served, tmp_path, monkeypatch, variable, inside):
    monkeypatch.delenv("RAMURA_CACHE")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv(variable, str(tmp_path))
    folder = tmp_path / inside / "ramura/treebanks/icon-2dc73fa"
    folder.mkdir(parents=True)
    assert cli("download", "icon").out == f"{folder}\n"
