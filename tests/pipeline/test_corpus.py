"""Long jobs: folders of results, workers, going on after a stop, and progress."""

import gzip
import logging
import os
import pty
import re
import resource
import subprocess
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil
import pytest
from stub_pipeline import until
from support import COMMAND, SAMPLE

import ramura
from ramura.pipeline import workers
from ramura.pipeline.plan import RECORD
from ramura.pipeline.progress import Progress

TREES = (SAMPLE / "test.mrg").read_text("utf-8")


def prose(paragraphs, per_paragraph=3):
    return "".join(
        f"Tôi thích cà phê {number}. " * per_paragraph + "\n\n" for number in range(paragraphs)
    )


@pytest.fixture(scope="module")
def exported(parser, tmp_path_factory):
    """It starts without torch, which is quicker."""
    ramura.export(parser, int8=True, out=(out := tmp_path_factory.mktemp("export") / "int8"))
    return out


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "corpus"
    (folder / "deep").mkdir(parents=True)
    (folder / "a.txt").write_text(prose(30), "utf-8")
    (folder / "deep" / "a.txt.gz").write_bytes(gzip.compress("Tôi đi.".encode()))
    (folder / "b.mrg").write_text(TREES, "utf-8")
    (folder / "empty").touch()
    return folder


class Parts:
    """Makes parts small, counts them, and presses Ctrl-C at the one numbered ``stop_at``."""

    def __init__(self, monkeypatch):
        self.done, self.stop_at, self._annotate = 0, None, workers._annotate
        usual = workers.this_process
        monkeypatch.setattr(workers, "this_process", lambda *a: usual(*a)._replace(part_words=60))
        monkeypatch.setattr("ramura.pipeline.resuming._FIRST_PART_WORDS", 30)
        monkeypatch.setattr(workers, "_annotate", self)

    def __call__(self, *arguments):
        if self.done == self.stop_at:
            self.stop_at = None
            raise KeyboardInterrupt
        self.done += 1
        return self._annotate(*arguments)


@pytest.fixture
def parts(monkeypatch):
    return Parts(monkeypatch)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def results(folder):
    return {name: data for name, data in contents(folder).items() if name != RECORD}


@pytest.mark.parametrize("to", ["conllu", "jsonl", "brackets", "columns"])
def test_a_folder_mirrors_its_inputs_however_they_are_cut(cli, exported, corpus, parts, to):
    outcome = cli("predict", exported, corpus, "--out", "out/", "--to", to)
    assert (outcome.code, outcome.out, parts.done > 8) == (0, "", True), outcome.err
    assert outcome.err.count("has no place for") <= 1
    found = results(corpus.with_name("out"))
    assert {name.rpartition(".")[0] for name in found} == contents(corpus).keys()
    whole = cli("predict", exported, corpus, "--to", to).out
    assert b"".join(found[name] for name in sorted(found)).decode() == whole


def test_a_stopped_run_goes_on_from_another_folder(cli, exported, corpus, parts, monkeypatch):
    assert cli("predict", exported, "corpus", "--out", "unbroken/", "--to", "conllu").code == 0
    parts.stop_at = parts.done + 2
    assert cli("predict", exported, "corpus", "--out", "broken/", "--to", "conllu").code == 130
    monkeypatch.chdir(corpus)
    assert "going on" in cli("predict", exported, ".", "--out", "../broken/", "--to", "conllu").err
    assert results(corpus.with_name("broken")) == results(corpus.with_name("unbroken"))


@pytest.mark.parametrize(
    ("source", "out", "options"),
    [
        ("corpus", "{}/", ["--confidence"]),
        ("corpus/a.txt", "{}/a.conllu", ["--to", "conllu"]),
        ("corpus/b.mrg", "{}/b.gz", []),
        ("corpus/a.txt", "{}/a.parquet", ["--to", "parquet"]),
    ],
)
def test_a_stopped_run_goes_on_within_a_file(cli, parser, corpus, parts, source, out, options):
    def run(folder):
        return cli("predict", parser, source, "--out", out.format(folder), *options).code

    assert run("unbroken") == 0
    total, parts.done, parts.stop_at = parts.done, 0, 2
    assert run("broken") == 130
    assert all(name.startswith(".") for name in os.listdir("broken"))
    (data,) = corpus.with_name("broken").glob(".*.partial/data")
    data.write_bytes(data.read_bytes() + b"half a line")
    assert (run("broken"), parts.done) == (0, total)
    assert contents(corpus.with_name("broken")) == contents(corpus.with_name("unbroken"))
    assert sorted(os.listdir("broken")) == sorted(os.listdir("unbroken"))


@pytest.mark.parametrize("change", ["input", "options", "model", "cut short"])
def test_a_stopped_file_starts_again_after_a_change(cli, parser, exported, corpus, parts, change):
    model, options, parts.stop_at = exported, ["--to", "jsonl"], 3
    assert cli("predict", model, "corpus/a.txt", "--out", "out", *options).code == 130
    if change == "input":
        (corpus / "a.txt").write_text("Trời mưa. " + prose(30), "utf-8")
    elif change == "options":
        options.append("--confidence")
    elif change == "model":
        model = parser
    else:
        os.truncate(".out.partial/data", 10)
    for out in ("out", "afresh"):
        outcome = cli("predict", model, "corpus/a.txt", "--out", out, *options)
        assert (outcome.code, "going on" in outcome.err) == (0, False)
    assert corpus.with_name("out").read_bytes() == corpus.with_name("afresh").read_bytes()


def test_workers_survive_a_full_disk_and_a_kill(cli, exported, corpus):
    # Spaces make it many parts long, at no cost.
    (corpus / "a.txt").write_text(prose(2, 1500).replace(". ", "." + " " * 300), "utf-8")
    expected = cli("predict", exported, "corpus/a.txt", "--to", "conllu").out.encode()
    command = [*COMMAND, "predict", exported, "corpus", "--out=out/", "--to=conllu", "--workers=2"]
    checkpoint = corpus.with_name("out") / ".a.txt.conllu.partial/checkpoint.json"
    room = len(expected) // 4

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    full = subprocess.run(command, preexec_fn=fill_the_disk, capture_output=True, text=True)
    assert (full.returncode, "the same command goes on" in full.stderr) == (1, True), full.stderr
    before = checkpoint.read_bytes()
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as run:
        until(lambda: checkpoint.read_bytes() != before)
        run.suspend()
        children = run.children()
        assert "another run is writing" in cli(*command[len(COMMAND) : -1]).err
        run.kill()
    until(lambda: all(not one.is_running() or one.status() == "zombie" for one in children))
    last = subprocess.run(command, capture_output=True, text=True)
    assert (last.returncode, "going on with" in last.stderr) == (0, True), last.stderr
    found = results(corpus.with_name("out"))
    assert (len(found), found["a.txt.conllu"] == expected) == (4, True)


def test_a_bad_file_is_named_and_the_others_are_done(cli, exported, corpus, parts):
    (corpus / "b.mrg").write_text(TREES + "(S (N a)\n", "utf-8")
    command = ["predict", exported, corpus, "--out", "out/", "--to", "jsonl"]
    first = cli(*command)
    assert (first.code, "b.mrg:22: " in first.err, "1 of 4 files have no" in first.err) == (1, 1, 1)
    assert not os.path.exists("out/b.mrg.jsonl")
    assert "3 of 4 files are done" in cli(*command, "--skip-invalid").err
    assert len(list(ramura.read("out/b.mrg.jsonl"))) == len(list(ramura.read(SAMPLE / "test.mrg")))
    assert len(results(corpus.with_name("out"))) == 4


def test_a_result_counts_only_for_the_input_that_made_it(exported, corpus, caplog):
    out = corpus.with_name("out")
    ramura.predict(exported, corpus, "out/", to="jsonl")
    os.utime(corpus / "a.txt", (0, 0))
    (out / "empty.jsonl").unlink()
    with caplog.at_level(logging.INFO):
        ramura.predict(exported, corpus, out, to="jsonl")
    assert "2 of 4 files are done" in caplog.text
    with pytest.raises(ramura.InputError, match="other input and options"):
        ramura.predict(exported, corpus / "deep", out)
    (out / "corrected").touch()
    ramura.predict(exported, corpus / "deep", out, overwrite=True)
    assert sorted(results(out)) == ["a.txt.gz.mrg", "corrected"]


def test_sorting_is_over_a_whole_file(cli, exported, corpus, parts):
    command = ["predict", exported, corpus / "b.mrg", "--least-certain-first"]
    assert cli(*command, "--out", "sorted").code == 0
    assert corpus.with_name("sorted").read_text("utf-8") == cli(*command).out


def test_other_files_are_never_replaced(cli, exported, corpus, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "notes").touch()
    for out, cause in (("corpus/out/", "lies in an input"), ("mine", "not a folder of")):
        assert cause in cli("predict", exported, corpus, "--out", out, "--overwrite").err
    for pipe in ("-", os.devnull):
        assert cli("predict", exported, pipe, "--out", "x/").code == 2
    assert cli("predict", exported, corpus / "a.txt", "--workers", 2).code == 2
    assert sorted(os.listdir()) == ["corpus", "mine"]


def test_a_folder_gets_all_cores_if_it_has_work_for_them(exported, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setattr(workers, "_WORKER_MEMORY", 1)
    members = workers.Job().members(exported)
    assert [workers.worker_count(members, None, size) for size in (0, 10**5, 10**9)] == [1, 2, 3]
    assert workers.worker_count(members, "cuda", 10**9) == 1
    monkeypatch.setattr(workers, "_WORKER_MEMORY", 10**15)
    assert workers.worker_count(members, None, 10**9) == 1


def test_the_time_left_ignores_what_an_earlier_run_did(monkeypatch, caplog):
    monkeypatch.setattr("ramura.pipeline.progress.monotonic", count(0, 100).__next__)
    progress = Progress(1000)
    progress.skip(500)
    with caplog.at_level(logging.INFO):
        progress.advance(20_000, 100)
    assert caplog.messages == ["60% done, 20,000 words, 200 a second, 0:06:40 left"]


def test_a_terminal_shows_a_bar(exported, corpus):
    (corpus / "a.txt").write_text(prose(100, 30), "utf-8")
    ours, theirs = pty.openpty()
    command = [*COMMAND, "predict", exported, "corpus/a.txt", "--out", "out"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(command, stderr=theirs, env=environment), open(ours, "rb", 0) as screen:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux's way to say that the other end is closed.
            while data := screen.read(4096):
                shown += data
    assert re.search(r"━.*% done, [\d,]+ words, [\d,]+ a second, [\d:]+ left", shown.decode())


def test_a_folder_of_documents_and_tables_is_mirrored_whole(cli, exported, corpus, parts):
    (corpus / "README.md").write_text("Tôi đi.", "utf-8")
    (corpus / "rows.csv").write_text(
        "id,text\n" + "".join(f"{n},Tôi đi.\n" for n in range(50)), "utf-8"
    )
    (corpus / "0.docx").write_bytes(b"PK\3\4")
    outcome = cli("predict", exported, corpus, "--out", "out/", "--to", "jsonl")
    assert (outcome.code, "1 of 7 files have no result" in outcome.err) == (1, True)
    assert outcome.err.count("as raw text") == 1
    ids = [one.id for name in results(Path("out")) for one in ramura.read(f"out/{name}")]
    assert len(set(ids)) == len(ids) > 100
    assert {"README.md.jsonl", "rows.csv.jsonl"} <= results(Path("out")).keys()


def test_every_layer_survives_a_format_that_is_written_at_the_end(cli, exported, corpus, parts):
    for name in ("a.txt", "empty"):
        command = ["predict", exported, corpus / name, "--to", "conllup"]
        assert cli(*command, "--out", "out").code == 0
        assert Path("out").read_text("utf-8") == cli(*command).out
