import shutil

import pytest
from support import SAMPLE, weights

import ramura


def test_sentences_give_the_encoder_that_their_file_gives(encoder, tmp_path):
    options = {"encoder": encoder, "scheme": "viettreebank", "epochs": 1}
    from_file = ramura.pretrain(SAMPLE / "dev.mrg", out=tmp_path / "a", **options)
    result = ramura.pretrain(ramura.read(SAMPLE / "dev.mrg"), out=tmp_path / "b", **options)
    assert weights(result.folder) == weights(from_file.folder) != []
    assert result.tables["epochs"]["dev masked loss"] == [from_file.dev["masked_loss"]]
    again = ramura.pretrain(SAMPLE / "dev.mrg", out=tmp_path / "b", resume=True, **options)
    assert again == result


def test_no_input_is_replaced(encoder, tmp_path):
    out = shutil.copytree(encoder, tmp_path / "encoder")
    (out / "pretraining.json").write_text("{}")
    (out / "scheme.toml").write_text("")
    for options in ({"encoder": out}, {"scheme": out / "scheme.toml"}):
        with pytest.raises(ramura.InputError, match="it holds the"):
            ramura.pretrain(SAMPLE / "dev.mrg", out=out, overwrite=True, **options)
