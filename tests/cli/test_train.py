"""Bad input to ``train`` gets one message, which says how to mend it."""

import pytest
import torch
from support import INPUTS, SAMPLE, tiny_arguments, weights


@pytest.mark.parametrize(
    ("more", "code", "message"),
    [
        (
            ["--recipe", "fats"],
            2,
            "balanced, default, distilled, fast, ion2024, large, new-language",
        ),
        (["--set", "batch_sise=3"], 2, "did you mean 'batch_size'"),
        (["--set", "context_layers=9"], 2, "context_layers = 9"),
        (["--set", "epochs"], 2, "KEY=VALUE"),
        (["--tasks", "segmentation", "--set", "segment_words=99"], 2, "cannot be learnt alone"),
        (["--epochs", "0"], 2, "epochs = 0"),
        (["--scheme", "nope"], 2, "no scheme 'nope'"),
        (["--encoder", "/no/such/encoder"], 1, "give its folder to --encoder"),
        (["--dev", "missing.mrg"], 1, "missing.mrg: no such file"),
        (["--dev", INPUTS / "unclosed.mrg"], 1, "unclosed.mrg:2: "),
        ([INPUTS / "wordless.prd"], 1, "wordless.prd:1: this tree has no words. NIIVTB ships"),
        (["--out", SAMPLE / "dev.mrg" / "m"], 1, "Not a directory"),
        (["--out", INPUTS, "--overwrite"], 1, "not a model folder"),
        (["--set", "head_rate=1e30", "--set", "encoder_rate=1e30"], 1, "lower rates"),
    ],
)
def test_a_fault_gets_one_message_and_leaves_nothing(cli, tmp_path, encoder, more, code, message):
    outcome = cli(*tiny_arguments(tmp_path / "m", encoder, *more))
    assert outcome.code == code
    assert message in outcome.err.splitlines()[-1]
    assert not list(tmp_path.iterdir())


def test_an_unreachable_encoder(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    outcome = cli(*tiny_arguments(tmp_path / "m", "someone/some-encoder"))
    assert outcome.code == 1
    assert "Check its name and your connection" in outcome.err


def test_words_alone_are_nothing_to_learn_from(cli, tmp_path):
    outcome = cli("train", INPUTS / "odd-words.jsonl", "--out", tmp_path / "m")
    assert outcome.code == 1
    assert "no tags or trees to learn from" in outcome.err


@pytest.mark.parametrize("line", ["pooling = 'max'", "base = 'fats'"])
def test_a_fault_in_a_recipe_names_its_line(cli, tmp_path, line):
    (tmp_path / "r.toml").write_text(f'encoder = "x"\n{line}\n')
    outcome = cli("train", SAMPLE, "--out", tmp_path / "m", "--recipe", tmp_path / "r.toml")
    assert outcome.code == 1
    assert outcome.err.startswith(f"{tmp_path / 'r.toml'}:2: {line}")


def test_running_out_of_memory(cli, tmp_path, encoder, monkeypatch):
    def allocate_too_much(*_):
        return torch.empty(2**60, dtype=torch.uint8)

    monkeypatch.setattr(torch.nn.Linear, "forward", allocate_too_much)
    outcome = cli(*tiny_arguments(tmp_path / "m", encoder))
    assert outcome.code == 1
    assert "ran out of memory. Free some" in outcome.err


def test_a_model_is_replaced_only_when_asked(cli, tmp_path, encoder):
    arguments = tiny_arguments(tmp_path / "m", encoder, "--epochs", 1)
    assert cli(*arguments).code == 0
    first = weights(tmp_path / "m")
    refused = cli(*arguments, "--seed", 2)
    assert (refused.code, "--overwrite" in refused.err) == (1, True)
    assert cli(*arguments, "--seed", 2, "--resume").code == 1
    assert weights(tmp_path / "m") == first
    assert cli(*arguments, "--seed", 2, "--overwrite").code == 0
    assert weights(tmp_path / "m") != first


@pytest.mark.usefixtures("small_recipes")
def test_the_demo_can_run_twice(cli, tmp_path, encoder):
    for _ in range(2):
        outcome = cli("demo", "--out", tmp_path / "demo", "--encoder", encoder)
        assert outcome.code == 0
    for expected in ("model-labelled sample", "F1", "└─ "):
        assert expected in outcome.out
    assert "<svg" in (tmp_path / "demo/report.html").read_text("utf-8")
