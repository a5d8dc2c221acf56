"""The traits of the papers' encoders, each on a tiny model that has it."""

import json
import shutil
import unicodedata
from types import SimpleNamespace

import pytest
import tiny_encoders
from safetensors import safe_open
from support import train_tiny
from transformers import AutoConfig, AutoModel, AutoTokenizer, XmodConfig, XmodModel, modeling_utils

import ramura
from ramura.data.subwords.splitter import MAX_WORD_PIECES
from ramura.model.encoders.loading import load_encoder, load_pretrained

LONG = ["Tôi", "thích", "cà_phê"] * 100


def trained(tmp_path, make, **options):
    """The model as loaded from its folder with the encoder gone, and the encoder's tokenizer."""
    (tmp_path / "encoder").mkdir()
    tokenizer = AutoTokenizer.from_pretrained(make(tmp_path / "encoder"))
    train_tiny(tmp_path / "model", tmp_path / "encoder", **options)
    shutil.rmtree(tmp_path / "encoder")
    model = ramura.load(tmp_path / "model")
    (result,) = model.predict([LONG])
    assert list(result.words) == LONG
    return model._splitter, tokenizer


def pieces(splitter, tokenizer, word):
    return tokenizer.convert_ids_to_tokens(list(splitter.split([word])[0]))


def test_phobert(tmp_path):
    splitter, tokenizer = trained(tmp_path, tiny_encoders.make_phobert)
    assert type(tokenizer).__name__ == "PhobertTokenizer"
    assert not splitter.settings.fast
    assert splitter.settings.window == 256
    for word in ("chủ_tịch", "chủ tịch", unicodedata.normalize("NFD", "chủ tịch")):
        assert pieces(splitter, tokenizer, word) == ["chủ_tịch"]
    assert pieces(splitter, tokenizer, "hòa") == pieces(splitter, tokenizer, "hoà") == ["hoà"]
    assert pieces(splitter, tokenizer, "</s>") == ["<", "/", "s", ">"]


def test_robert(tmp_path):
    splitter, tokenizer = trained(tmp_path, tiny_encoders.make_robert, scheme="multext")
    assert tokenizer.model_max_length > 1e29
    assert splitter.settings.window == 48
    assert pieces(splitter, tokenizer, "Ştiţi") == ["ș", "##t", "##i", "##ț", "##i"]
    assert not list((tmp_path / "model").rglob("*.bin"))


def test_corola_bert(tmp_path):
    splitter, _ = trained(tmp_path, tiny_encoders.make_corola)
    assert splitter.settings.window == 256
    with safe_open(tmp_path / "model/encoder/model.safetensors", "pt") as saved:
        assert saved.get_slice("embeddings.word_embeddings.weight").get_shape() == [500_000, 8]
    with safe_open(tmp_path / "model.checkpoint/latest.safetensors", "pt") as saved:
        names = [name for name in saved.keys() if name.startswith("encoder.")]  # noqa: SIM118
        assert max(saved.get_tensor(name).numel() for name in names) < 10_000


def test_byte_level_pieces_are_those_of_running_text(tmp_path):
    splitter, tokenizer = trained(tmp_path, tiny_encoders.make_byte_level)
    ours = [piece for word in splitter.split(["thích", "cà_phê", "LBKT"]) for piece in word]
    assert ours == tokenizer.encode(" thích cà phê (", add_special_tokens=False)


def test_odd_words_get_ordinary_pieces(parser):
    splitter = ramura.load(parser)._splitter
    for word in splitter.split(["", "\u200b", "\n", "[SEP]", "a[MASK]", "- " * 999, "\ud800"]):
        assert 1 <= len(word) <= MAX_WORD_PIECES
        assert not set(word) & set(splitter.settings.special)


def test_an_encoder_with_weights_missing_is_refused(tmp_path, encoder):
    shutil.copytree(encoder, tmp_path / "encoder")
    config = json.loads((encoder / "config.json").read_text())
    (tmp_path / "encoder/config.json").write_text(json.dumps(config | {"num_hidden_layers": 2}))
    with pytest.raises(ramura.RamuraError, match="weights are missing"):
        train_tiny(tmp_path / "model", tmp_path / "encoder")


def test_an_encoder_that_needs_more_than_subwords_is_refused(tmp_path):
    tiny_encoders.make_bert(tmp_path)
    config = XmodConfig(vocab_size=1000, **tiny_encoders.SHAPE)
    XmodModel(config).save_pretrained(tmp_path)
    with pytest.raises(ramura.RamuraError, match=r"cannot run the encoder .* of the type xmod"):
        load_pretrained(str(tmp_path))


def test_bin_weights_from_the_hub_start_no_conversion(tmp_path, monkeypatch):
    """The Hub is a stand-in that serves a folder's files."""
    folder, started = tiny_encoders.make_robert(tmp_path), []
    config = AutoConfig.from_pretrained(folder)

    def fetch(name, file, **options):
        return str(folder / file) if (folder / file).is_file() else None

    def thread(**options):
        return SimpleNamespace(start=lambda: started.append(options["name"]))

    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    stand_ins = {"cached_file": fetch, "has_file": lambda *_, **__: False, "Thread": thread}
    for name, value in (stand_ins | {"is_offline_mode": lambda: False}).items():
        monkeypatch.setattr(modeling_utils, name, value)
    monkeypatch.setattr(AutoConfig, "from_pretrained", lambda *_, **__: config)
    config._commit_hash = "0" * 40
    AutoModel.from_pretrained("owner/name", config=config, local_files_only=True)
    assert len(started) == 1
    load_encoder("owner/name", local_files_only=True)
    assert len(started) == 1
