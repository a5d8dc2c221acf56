"""``ramura build``, against a stand-in for GitHub on loopback."""

import gzip
import hashlib
import json
import shutil
import socket
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import SAMPLE, TINY, loopback

import ramura
from ramura.model.storage import built
from ramura.model.storage.hub import model_folder
from ramura.support.settings import read_toml
from ramura.training.building.listing import locked
from ramura.training.building.run import build
from ramura.treebanks import download

SPLITS = ("train", "dev", "test")


@pytest.fixture
def served(monkeypatch, tmp_path):
    files = {}
    with loopback(lambda path: (200, {}, files[path]) if path in files else (404, {}, b"")) as url:
        monkeypatch.setenv("RAMURA_MIRROR", url)
        monkeypatch.setenv("RAMURA_CACHE", str(tmp_path / "cache"))
        monkeypatch.chdir(tmp_path)
        yield files


@pytest.fixture
def sample(served, tmp_path, monkeypatch):
    """Makes the demo's sample the treebank of ``vi``."""
    entry = '[vi-niivtb]\nrepository = "a/b"\ncommit = "c"\nlicence = "CC0"\ncredit = "Ours"\n'
    for split in SPLITS:
        data = served[f"/a/b/raw/c/{split}.mrg"] = (SAMPLE / f"{split}.mrg").read_bytes()
        entry += f'files."{split}.mrg" = "{hashlib.sha256(data).hexdigest()}"\n'
    (tmp_path / "catalogue.toml").write_text(entry)
    monkeypatch.setattr(download, "CATALOGUE", tmp_path / "catalogue.toml")


@pytest.fixture
def training(monkeypatch):
    """Stands in for training, scoring and exporting, where only the steps around them matter."""
    state = SimpleNamespace(calls=[], failure=None)

    def train(files, *, out, **options):
        state.calls.append({"train": files, "had_checkpoint": out.exists(), **options})
        out.mkdir(parents=True, exist_ok=True)
        (out / "recipe").write_text(options["recipe"])
        if state.failure:
            raise state.failure

    monkeypatch.setattr(ramura, "train", train, raising=False)
    monkeypatch.setattr("ramura.exporting.run.export", lambda _, out, **options: out.mkdir())
    monkeypatch.setattr("ramura.training.building.run._score", lambda *folders: {})
    return state


def states(cli):
    return {one["name"]: one["state"] for one in json.loads(cli("models", "--json").out)["models"]}


def test_a_build_resumes_and_its_name_works_as_a_folder_does(cli, sample, encoder, monkeypatch):
    settings = [f"--set={key}={value}" for key, value in (TINY | {"epochs": 1}).items()]
    command = ("build", "vi", "--recipe", "fast", "--encoder", encoder, *settings, "--json")
    with monkeypatch.context() as patch:
        patch.setattr("ramura.exporting.run.export", lambda *_, **__: sys.exit(130))
        first = cli(*command)
    assert (first.code, states(cli)["vi"]) == (130, "unfinished")
    assert first.err.index("Licence: CC0") < first.err.index("B/s")
    assert "`ramura build vi` resumes it" in cli("predict", "vi", "-").err
    second = cli(*command)
    assert (second.code, "is finished" in second.err) == (0, True), second.err
    record, test = json.loads(second.out), SAMPLE / "test.mrg"
    assert record["scores"]["gold_words"] == ramura.evaluate("vi", test).to_dict()
    assert record["scores"]["int8"] == ramura.evaluate("vi-int8", test).to_dict()
    assert record["scores"]["raw_text"]["segmentation"]
    assert cli("predict", "vi", test).out == cli("predict", record["folder"], test).out != ""
    assert json.loads(cli(*command).out) == record
    assert build("vi").tables["scores"].header == ("metric", "gold words", "raw text", "int8")
    assert [path.name for path in built.models_folder().glob("vi*")] == ["vi"]


def test_a_model_is_replaced_only_when_asked_and_only_by_a_finished_one(cli, sample, training):
    assert "on 47,511 words takes about" in cli("build", "vi").err
    usual = built.read_catalogue().recipe
    assert "other options (recipe); add --overwrite" in cli("build", "vi", "--recipe", "x").err
    training.failure = ramura.RamuraError("the disk is full")
    assert cli("build", "vi", "--recipe", "x", "--overwrite").code == 1
    assert (model_folder("vi") / "recipe").read_text() == usual
    training.failure = None
    assert cli("build", "vi", "--recipe", "x").code == 0
    assert (model_folder("vi") / "recipe").read_text() == "x"
    assert [call["had_checkpoint"] for call in training.calls] == [False, False, True]


def test_models_are_listed_and_removed(cli, sample, training):
    build("vi")
    missing = {"id": "not built", "ro": "not installed", "fr": "not built"}
    assert states(cli) == {"vi": "built", "en": "installed", **missing}
    with locked("vi"):
        assert "another process is building vi" in cli("models", "--remove", "vi").err
    assert cli("models", "--remove", "vi", "--remove", "../treebanks").code == 1
    assert states(cli)["vi"] == "built"
    assert cli("models", "--remove", "vi").code == 0
    assert states(cli)["vi"] == "not installed"


@pytest.mark.parametrize("name", ["fr", "UD_English-EWT"])
def test_a_name_that_is_not_built_gets_the_command_and_a_local_folder_wins(served, name):
    for model in (name, f"{name}-int8"):
        with pytest.raises(ramura.InputError, match=f"not been built yet; `ramura build {name}`"):
            model_folder(model)
    assert model_folder(f"./{name}") == Path(name)
    built.finished_folder(name).mkdir(parents=True)
    assert model_folder(name).is_relative_to(built.models_folder())
    Path(name).mkdir()
    assert model_folder(name) == Path(name)


def serve_ud(served, readme, *splits):
    Path("top").mkdir()
    for split in splits:
        Path(f"top/xx-ud-{split}.conllu").write_text("1\ta\ta\tX\t_\t_\t0\troot\t_\t_\n\n")
    archive = Path(shutil.make_archive("ud", "gztar", ".", "top")).read_bytes()
    served["/UniversalDependencies/UD_A-B/archive/refs/tags/r2.15.tar.gz"] = archive
    served["/UniversalDependencies/UD_A-B/raw/refs/tags/r2.15/README.txt"] = readme.encode()


def test_any_ud_treebank_is_built_from_all_its_training_files(cli, served, training):
    serve_ud(served, "License: CC BY 4.0\n", "train-a", "train-b", "test")
    outcome = cli("build", "UD_A-B", "--release", "2.15")
    assert outcome.err.index("Licence: CC BY 4.0") < outcome.err.index("B/s")
    assert "on 2 words takes about" in outcome.err
    (call,) = training.calls
    assert (len(call["train"]), call["dev"], states(cli)["UD_A-B"]) == (2, None, "built")


@pytest.mark.parametrize(
    ("readme", "split", "cause"),
    [("", "test", "no training set"), ("Includes text: no", "train", "without its words")],
)
def test_a_treebank_that_cannot_be_trained_on_is_refused(cli, served, readme, split, cause):
    serve_ud(served, readme, split)
    outcome = cli("build", "UD_A-B", "--release", "2.15")
    assert (outcome.code, cause in outcome.err, "UD_A-B" in states(cli)) == (1, True, False)


def test_with_no_network_the_error_is_clear(cli, served, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("RAMURA_MIRROR", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        outcome = cli("build", "vi")
    assert (outcome.code, states(cli)["vi"]) == (1, "not installed")
    assert "Licence: CC BY-NC-SA 4.0" in outcome.err
    assert "Check your network connection" in outcome.err


@pytest.mark.parametrize("call", [["xx"], ["../vi"], ["fr", "--release", "2.13"]])
def test_a_wrong_name_or_release_is_a_wrong_call(cli, served, call):
    assert cli("build", *call).code == 2


@pytest.mark.parametrize(
    ("name", "files"),
    [("id", "id-icon/{}.txt"), ("ro", "ro-rrt/{}.tsv"), ("fr", "fr-sequoia/*-{}.conllu.gz")],
)
def test_the_real_files_have_the_pinned_checksums(served, shared, training, name, files):
    entry = read_toml(download.CATALOGUE)[built.read_catalogue().models[name].treebank]
    for file in entry["files"]:
        (split,) = (split for split in SPLITS if split in Path(file).name)
        (path,) = (shared / "data").glob(files.format(split))
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        served[f"/{entry['repository']}/raw/{entry['commit']}/{file}"] = data
    build(name)
    (call,) = training.calls
    assert ["train" in path.name for path in call["train"] + call["dev"]] == [True, False]
