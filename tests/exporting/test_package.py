import importlib
import json
import shutil
import sys
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from support import SAMPLE

import ramura
from ramura.model.storage import built
from ramura.model.storage.hub import model_folder

TEST = SAMPLE / "test.mrg"


@pytest.fixture
def installed(cli, parser, tmp_path, monkeypatch):
    """The wheel of a package named ``vi``, unpacked where Python finds it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RAMURA_CACHE", str(tmp_path / "cache"))
    Path(".gitignore").write_text("*.safetensors\n")
    (shutil.copytree(parser, tmp_path / "model") / "notes.txt").write_text("private")
    outcome = cli("package", "model", "--name", "vi", "--licence", "cc-by-4.0", "--out", "project")
    assert (outcome.code, outcome.out) == (0, "project\n")
    builder = WheelBuilder(str(tmp_path / "project"))
    (wheel,) = builder.build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as packed:
        packed.extractall("site")
    monkeypatch.syspath_prepend(tmp_path / "site")
    yield tmp_path / "site"
    sys.modules.pop("ramura_model_vi", None)


def test_an_installed_models_name_works_as_its_folder_does(cli, parser, installed):
    assert cli("predict", "vi", TEST).out == cli("predict", parser, TEST).out != ""
    model = importlib.import_module("ramura_model_vi").load()
    assert ramura.evaluate(model, TEST).to_dict() == ramura.evaluate(parser, TEST).to_dict()
    about = message_from_bytes(next(installed.glob("*.dist-info/METADATA")).read_bytes())
    assert (about["Name"], about["License-Expression"]) == ("ramura-model-vi", "CC-BY-4.0")
    assert not list(installed.rglob("notes.txt"))


def test_a_built_model_comes_first_and_both_are_listed(cli, installed):
    def states():
        models = json.loads(cli("models", "--json").out)["models"]
        return [one["state"] for one in models if one["name"] == "vi"]

    assert (states(), model_folder("vi").is_relative_to(installed)) == (["installed"], True)
    assert "pip uninstall ramura-model-vi" in cli("models", "--remove", "vi").err
    built.finished_folder("vi").mkdir(parents=True)
    assert states() == ["built", "installed"]
    assert model_folder("vi").is_relative_to(built.models_folder())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--name", "../vi"], "lower-case letters"),
        (["--version", "one"], "a version looks like"),
        (["--licence", "free"], "not an SPDX licence"),
        (["--out", "mine", "--overwrite"], "is not a model's package"),
    ],
)
def test_a_wrong_call_writes_nothing(cli, parser, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    Path("mine").mkdir()
    Path("mine/pyproject.toml").touch()
    outcome = cli("package", parser, "--name", "vi", "--out", "project", *options)
    assert cause in outcome.err
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["mine", "pyproject.toml"]
