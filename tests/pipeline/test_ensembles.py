import json

import numpy as np
import pytest
import torch
from chart_reference import best_binary_tree
from support import SAMPLE, TINY, train_tiny
from tiny_encoders import make_unigram

import ramura
from ramura.data.subwords.batch import make_batch
from ramura.exporting.run import export
from ramura.tasks.structs.layout import SpanLayout

GOLD = SAMPLE / "test.mrg"
WORDS = [one.words for one in ramura.read(GOLD)]


@pytest.fixture(scope="module")
def partner(tmp_path_factory):
    """Weaker than ``parser``, and with another tokenizer."""
    out = tmp_path_factory.mktemp("partner") / "model"
    encoder = make_unigram(tmp_path_factory.mktemp("unigram"))
    train_tiny(out, encoder, epochs=5, settings={"segment_words": 0, "context": "none"})
    return out


@torch.no_grad()
def scores(model, words):
    network, splitter = model._backend.network, model._splitter
    encoded = network(make_batch([splitter.split(words)], splitter.settings, "mean"))
    heads = network.heads.tags, network.heads.spans
    tagging, parsing = (task.calibration for task in model._tasks.annotators)
    both = zip(heads, (tagging["xpos"], parsing["temperature"]), strict=True)
    return [head.batch_logits(encoded)[0].cpu() / temperature for head, temperature in both]


def test_the_answer_is_the_best_under_the_mean_calibrated_scores(parser, model, partner):
    other, (tagging, parsing) = ramura.load(partner), model._tasks.annotators
    results = list(ramura.load([parser, partner]).predict(WORDS))
    assert list(model.predict(WORDS)) != results != list(other.predict(WORDS))
    for words, result in zip(WORDS, results, strict=True):
        tags, spans = map(torch.add, scores(model, words), scores(other, words))
        assert result.tags["xpos"] == tuple(np.array(tagging.tags["xpos"])[tags.argmax(1)])
        layout = SpanLayout.of([len(words)])
        rows = dict(zip(zip(layout.start, layout.end, strict=True), spans, strict=True))
        _, best = best_binary_tree(
            {span: float(row.max()) for span, row in rows.items()}, len(words)
        )
        labels = {span: int(rows[span].argmax()) for span in best}
        assert result.tree.chains() == {s: parsing.chains[n - 1] for s, n in labels.items() if n}


def test_a_model_with_its_own_export_answers_as_it_does_alone(parser, model, tmp_path):
    export(parser, out=tmp_path / "onnx")
    text = "Tôi thích cà phê. Trời mưa!"
    both = ramura.load([parser, tmp_path / "onnx"])(text, confidence=True)
    assert both == model(text)
    alone = model(text, confidence=True)[0].confidence.sentence
    assert both[0].confidence.sentence == pytest.approx(alone, abs=1e-3)


def test_the_commands_take_several_models(cli, parser, partner, tmp_path):
    cli("predict", parser, GOLD, "--with", partner, "--out", tmp_path / "out.mrg")
    scored = ramura.score(GOLD, tmp_path / "out.mrg", scheme="viettreebank").brackets.f1
    record = json.loads(cli("evaluate", parser, GOLD, "--with", partner, "--json").out)
    assert record["brackets"]["f1"] == scored != ramura.evaluate(parser, GOLD).brackets.f1


def test_models_that_predict_other_things_are_refused(cli, parser, words_only):
    outcome = cli("evaluate", parser, GOLD, "--with", words_only)
    assert (outcome.code, "same files" in outcome.err) == (1, True)


def test_a_student_learns_from_all_its_teachers(cli, parser, partner, tmp_path):
    """Its gold trees count for nothing, so it can pass its first teacher only by the second."""
    options = [f"--set={key}={value}" for key, value in TINY.items()]
    options += ["--set=teacher_share=1", "--epochs=12", "--dev", SAMPLE / "dev.mrg"]
    out = tmp_path / "student"
    cli("distil", partner, SAMPLE / "train.mrg", "--with", parser, "--out", out, *options)
    before, after = (
        ramura.evaluate(one, SAMPLE / "train.mrg").brackets.f1 for one in (partner, out)
    )
    assert after > before + 5
