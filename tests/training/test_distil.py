import json

import pytest
import torch
from safetensors.torch import load_file
from support import SAMPLE, TINY, train_tiny, weights
from tiny_encoders import make_bert, make_unigram

import ramura
from ramura.tasks.base.head import Encoded
from ramura.training.distillation.soft_student import similarity_error
from ramura.training.engine.optimizer import Optimizer

TRAIN, DEV = SAMPLE / "train.mrg", SAMPLE / "dev.mrg"
SETTINGS = [f"--set={key}={value}" for key, value in TINY.items()]


@pytest.fixture
def distil(cli, parser):
    def run(out, *more, teacher=parser, train=TRAIN):
        return cli("distil", teacher, train, "--dev", DEV, "--out", out, *SETTINGS, *more)

    return run


@pytest.mark.parametrize("targets", ["predicted", "soft"])
def test_a_student_learns_from_plain_text_with_another_tokenizer(distil, parser, tmp_path, targets):
    sentences = list(ramura.read(TRAIN))
    ramura.write(sentences[:1], tmp_path / "one.mrg", format="brackets")
    ramura.write([*sentences, *ramura.read(DEV)], tmp_path / "text", format="tokens")
    (tmp_path / "encoder").mkdir()
    options = ["--text", tmp_path / "text", "--encoder", make_unigram(tmp_path / "encoder")]
    # Narrower than the teacher's, so that its heads cannot be copied.
    options += ["--set=head_width=24", "--set=keep=last", "--epochs=16", f"--set=targets={targets}"]
    options += ["--text-from", "tokens", "--set=segment_words=0"]
    outcome = distil(tmp_path / "student", *options, train=tmp_path / "one.mrg")
    assert f"left out {len(list(ramura.read(DEV)))} that dev has" in outcome.err
    words = [one.words for one in sentences]
    answers = (ramura.load(model).predict(words) for model in (parser, tmp_path / "student"))
    agreement = ramura.score(*answers)
    assert min(agreement.brackets.f1, agreement.tags["xpos"].accuracy) > 80
    card = (tmp_path / "student/README.md").read_text("utf-8")
    assert "a teacher fine-tuned from" in card
    assert "from plain text" in card


def test_a_student_starts_from_the_lower_half_of_its_teacher(distil, tmp_path):
    teacher, student = tmp_path / "teacher", tmp_path / "student"
    train_tiny(teacher, make_bert(tmp_path / "encoder", layers=4))
    frozen = ["--set=encoder_rate=0", "--set=head_rate=1e-30", "--epochs=1"]
    assert distil(student, *frozen, teacher=teacher).code == 0
    assert json.loads((student / "encoder/config.json").read_text())["num_hidden_layers"] == 2
    card = (student / "README.md").read_text("utf-8")
    assert f"a teacher fine-tuned from `{tmp_path / 'encoder'}`, whose terms" in card
    for file in ("encoder/model.safetensors", "heads.safetensors"):
        ours, theirs = load_file(student / file), load_file(teacher / file)
        assert all(torch.allclose(ours[key], theirs[key]) for key in ours if "pooler" not in key)
    outcome = distil(tmp_path / "deep", "--layers=5", teacher=teacher)
    assert (outcome.code, "cannot keep 5 layers" in outcome.err) == (2, True)


def test_an_interrupted_student_ends_as_an_unbroken_one(distil, tmp_path, monkeypatch):
    distil(tmp_path / "whole", "--epochs=2")
    step = Optimizer.step

    def failing(self, losses, *, number, rate_factor):
        if number == 11:
            raise ramura.RamuraError("stopped")
        return step(self, losses, number=number, rate_factor=rate_factor)

    with monkeypatch.context() as patch:
        patch.setattr(Optimizer, "step", failing)
        assert distil(tmp_path / "broken", "--epochs=2").code == 1
    assert "resuming" in distil(tmp_path / "broken", "--epochs=2", "--resume").err
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole") != []


def test_labels_that_the_teacher_lacks_are_no_crash(distil, tmp_path):
    (tmp_path / "new.mrg").write_text("(NEW (ODD Tôi) (ODD thích))", "utf-8")
    outcome = distil(tmp_path / "student", "--epochs=1", train=tmp_path / "new.mrg")
    assert (outcome.code, "left out 1 gold trees" in outcome.err) == (0, True)


def test_the_teacher_is_never_replaced(distil, parser):
    assert "it holds the teacher" in distil(parser, "--overwrite").err


def test_a_recipe_file_changes_only_what_it_names(distil, tmp_path):
    (tmp_path / "r.toml").write_text("epochs = 1")
    other = make_bert(tmp_path / "encoder", layers=3)
    assert distil(tmp_path / "s", "--recipe", tmp_path / "r.toml", "--encoder", other).code == 0
    assert ramura.load(tmp_path / "s").segments
    assert json.loads((tmp_path / "s/encoder/config.json").read_text())["num_hidden_layers"] == 3


def test_the_function_takes_sentences_and_gives_a_result_that_loads(parser, tmp_path):
    trees = list(ramura.read(DEV))

    def first_loss(out, **settings):
        options = {"dev": iter(trees), "settings": TINY | settings, "epochs": 1}
        result = ramura.distil(parser, iter(trees), out=tmp_path / out, **options)
        assert result.dev["f1"] == pytest.approx(ramura.evaluate(result, DEV).brackets.f1)
        assert result.tables["epochs"]["dev f1"] == [result.to_dict()["dev"]["f1"]]
        return result.history[0]["loss"]

    assert first_loss("hidden", hidden_loss_weight=1000) > first_loss("plain")


def test_the_hidden_loss_compares_words_by_their_angles_alone():
    def error(student, teacher):
        return similarity_error(*(Encoded(None, one, [2, 1]) for one in (student, teacher))).item()

    apart = torch.tensor([[1.0, 0], [0, 1], [1, 1]])
    wider = torch.tensor([[0.0, 0, 3], [2, 0, 0], [0, 5, 0]])
    assert error(apart, wider) == pytest.approx(0, abs=1e-6)
    # Two of the first sentence's four cosines are off by 1, and each word has two partners.
    assert error(apart, torch.ones(3, 4)) == pytest.approx(1)
