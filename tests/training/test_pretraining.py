import json
import signal

import pytest
import torch
from support import SAMPLE, train_tiny, weights
from transformers import AutoModelForMaskedLM, AutoTokenizer

import ramura
from ramura.training.pretraining import masked
from ramura.training.pretraining.masked import MaskedLearner, mask_pieces

SMALL = ["--vocabulary", 300, "--set=width=32", "--set=layers=1", "--set=positions=16"]
QUICK = ["--set=batch_pieces=200", "--set=rate=3e-3"]


@pytest.fixture
def text(tmp_path):
    ramura.write(ramura.read(SAMPLE), tmp_path / "text.txt", format="text")
    with (tmp_path / "text.txt").open("a", encoding="utf-8") as file:
        file.write("Ştiu [MASK] " + "dài " * 50 + "\n")
    return tmp_path / "text.txt"


def losses(folder):
    return [json.loads(row)["loss"] for row in (folder / "metrics.jsonl").read_text().splitlines()]


def test_corruption_follows_berts_shares():
    torch.manual_seed(0)
    ids, ordinary = torch.full((400, 100), -1), torch.arange(100).expand(400, 100) >= 50
    shown, chosen = mask_pieces(ids, ordinary, share=0.15, mask_id=-2, vocabulary=9)
    assert len(set(chosen.tolist())) == 3000
    assert (shown[~ordinary] == -1).all()
    found = shown.flatten()[chosen]
    shares = [kind.float().mean().item() for kind in (found == -2, found == -1, found >= 0)]
    assert shares == pytest.approx([0.8, 0.1, 0.1], abs=0.02)


def test_a_new_bert_learns_and_can_be_fine_tuned(cli, text, tmp_path):
    out = tmp_path / "bert"
    assert cli("pretrain", text, "--out", out, *SMALL, *QUICK, "--scheme", "multext").code == 0
    assert losses(out)[-1] < losses(out)[0] - 0.5
    tokenizer = AutoTokenizer.from_pretrained(out)
    assert len(tokenizer) == AutoModelForMaskedLM.from_pretrained(out).config.vocab_size == 300
    assert tokenizer.convert_tokens_to_string(tokenizer.tokenize("Știu đường")) == "Știu đường"
    assert train_tiny(tmp_path / "m", out).parses


def test_a_resumed_run_ends_with_the_weights_of_an_uninterrupted_one(
    cli, text, tmp_path, monkeypatch
):
    monkeypatch.setattr(masked, "_BUFFER_ROWS", 40)
    arguments = ["pretrain", text, *SMALL, *QUICK, "--epochs", 2, "--out"]
    assert cli(*arguments, tmp_path / "a").code == 0
    step = MaskedLearner.step

    def interrupted(self, batch, *, number, rate_factor):
        if number == self.epoch_steps + 3:
            signal.raise_signal(signal.SIGINT)
        return step(self, batch, number=number, rate_factor=rate_factor)

    monkeypatch.setattr(MaskedLearner, "step", interrupted)
    assert cli(*arguments, tmp_path / "b").code == 130
    assert "after 1 epochs and 4 batches" in cli(*arguments, tmp_path / "b", "--resume").err
    assert weights(tmp_path / "a") == weights(tmp_path / "b") != []


def test_an_adapted_encoder_keeps_its_vocabulary(cli, text, tmp_path, encoder):
    arguments = ["pretrain", text, "--encoder", encoder, "--out", tmp_path / "more", *QUICK]
    assert cli(*arguments, "--vocabulary", 300).code == 2
    assert "no masked-language head" in cli(*arguments, "--epochs", 4).err
    assert losses(tmp_path / "more")[-1] < losses(tmp_path / "more")[0] - 0.3
    before, after = map(AutoTokenizer.from_pretrained, (encoder, tmp_path / "more"))
    assert before.get_vocab() == after.get_vocab()
