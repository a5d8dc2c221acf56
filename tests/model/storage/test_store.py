import json
import shutil
from collections import Counter

import pytest
from support import SAMPLE

import ramura
from ramura.model.storage import store
from ramura.training.recipe import load_recipe


@pytest.fixture
def copy(tmp_path, parser):
    return shutil.copytree(parser, tmp_path / "model")


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | changes), "utf-8")


def test_a_folder_says_what_it_is(parser):
    kinds = {path.suffix for path in parser.rglob("*") if path.is_file()}
    assert kinds == {".json", ".jsonl", ".safetensors", ".toml", ".md"}
    assert json.loads((parser / "ramura.json").read_text("utf-8"))["format_version"] == 3
    assert load_recipe(parser / "recipe.toml").epochs == 20
    counts = Counter(word for one in ramura.read(SAMPLE / "train.mrg") for word in one.words)
    assert json.loads((parser / "word_counts.json").read_text("utf-8")) == counts
    f1 = ramura.evaluate(parser, SAMPLE / "dev.mrg").brackets.f1
    assert f"| `f1` | {f1:.2f} |" in (parser / "README.md").read_text("utf-8")


def test_a_newer_model_asks_for_an_upgrade(copy):
    edit(copy / "ramura.json", format_version=99, novelty=1)
    with pytest.raises(ramura.InputError, match=r"version 99.*Upgrade"):
        ramura.load(copy)


@pytest.mark.parametrize(
    "name",
    ["ramura.json", "heads.safetensors", "encoder/model.safetensors", "encoder/tokenizer.json"],
)
@pytest.mark.parametrize("harm", ["cut", "flip", "remove"])
def test_a_damaged_model_is_refused(copy, name, harm):
    data = (copy / name).read_bytes()
    (copy / name).unlink()
    if harm != "remove":
        (copy / name).write_bytes(data[:-9] + (b"" if harm == "cut" else b"\x01" + data[-8:]))
    with pytest.raises(ramura.InputError, match=name):
        ramura.load(copy)


@pytest.mark.parametrize("known_type", [True, False])
def test_loading_runs_no_code_from_the_folder(copy, tmp_path, known_type):
    (copy / "encoder/custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n")
    changes = {"auto_map": {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}}
    edit(copy / "encoder/config.json", **changes, model_type="bert" if known_type else "custom")
    store.seal(copy, store.read_metadata(copy))
    if known_type:
        assert ramura.load(copy).parses
    else:
        with pytest.raises(ramura.InputError, match="cannot load"):
            ramura.load(copy)
    assert not (tmp_path / "ran").exists()


def test_pickled_weights_are_never_loaded(copy):
    import torch
    from safetensors.torch import load_file

    torch.save(load_file(copy / "encoder/model.safetensors"), copy / "encoder/pytorch_model.bin")
    (copy / "encoder/model.safetensors").unlink()
    store.seal(copy, store.read_metadata(copy))
    with pytest.raises(ramura.InputError, match="cannot load"):
        ramura.load(copy)


def test_a_librarys_error_is_not_blamed_on_the_model(parser, monkeypatch):
    monkeypatch.setattr("ramura.data.subwords.splitter.Tokenizer", None)
    with pytest.raises(ramura.InputError, match=r"intact, but tokenizers \d"):
        ramura.load(parser)


def test_a_model_with_an_unknown_task_is_not_run_without_it(copy):
    tasks = json.loads((copy / "ramura.json").read_text("utf-8"))["tasks"]
    edit(copy / "ramura.json", tasks=tasks | {"entities": {}})
    with pytest.raises(ramura.InputError, match=r"learnt entities\. Upgrade"):
        ramura.load(copy)
