import json
import shutil
import subprocess
import sys
from itertools import cycle, islice

import numpy as np
import pytest
import tiny_encoders
from support import INPUTS, SAMPLE, train_tiny

import ramura
from ramura.data.subwords.batch import make_batch
from ramura.exporting.run import export
from ramura.tasks.structs.layout import SpanLayout

WORDS = [one.words for one in ramura.read(SAMPLE / "test.mrg")]
ODD = [one.words for one in ramura.read(INPUTS / "odd-words.jsonl")]
LONG = tuple(islice(cycle(WORDS[0]), 70))
ATTENTION = {"attention_width": 16, "attention_heads": 2, "attention_head_width": 6}
ATTENTION |= {"attention_feed_forward": 10, "context": "attention", "span_head": "difference"}


@pytest.fixture(scope="module")
def quantized(parser, tmp_path_factory):
    out = tmp_path_factory.mktemp("export") / "int8"
    export(parser, out=out, int8=True)
    return out


def errors(original, exported):
    """The relative error of the scores of each tag column, the spans and the gaps, over windows."""
    ours, theirs = ramura.load(exported), ramura.load(original, device="cpu")
    pieces = theirs._splitter.split(LONG)
    batch = make_batch([pieces], theirs._splitter.settings, theirs._backend.shape.pooling)
    layout = SpanLayout.of([len(LONG)])

    def scores(model):
        tags, spans = model._backend.logits(batch, model._tasks.annotators)
        (gaps,) = model._backend.window_logits(batch, model._tasks.segmenter)
        return tags("xpos"), spans("spans", layout.sentence, layout.start, layout.end), gaps("gaps")

    pairs = zip(scores(ours), scores(theirs), strict=True)
    return [np.linalg.norm(one - other) / np.linalg.norm(other) for one, other in pairs]


@pytest.mark.parametrize(
    ("make", "settings"),
    [
        ("make_bert", {}),
        ("make_byte_level", ATTENTION | {"tag_head": "mlp", "pooling": "last"}),
        ("make_phobert", {"context": "none", "pooling": "first"}),
        ("make_distilbert", {"lstm_width": 6}),
        ("make_bert", {"context": "variational_lstm", "lstm_width": 40}),
    ],
)
def test_the_graphs_score_as_the_network_does(tmp_path, make, settings):
    (tmp_path / "encoder").mkdir()
    encoder = getattr(tiny_encoders, make)(tmp_path / "encoder")
    train_tiny(tmp_path / "model", encoder, settings=settings, epochs=2)
    for int8, tolerance in ((False, 1e-4), (True, 0.05)):
        export(tmp_path / "model", out=tmp_path / "onnx", int8=int8, overwrite=True)
        assert max(errors(tmp_path / "model", tmp_path / "onnx")) < tolerance


def test_an_export_splits_text_and_keeps_its_probabilities(parser, tmp_path, cpu_only):
    export(parser, out=tmp_path / "onnx")
    model = ramura.load(parser)
    text = "Tôi thích cà phê. Trời mưa! " * 20
    ours, theirs = (one(text, confidence=True) for one in (ramura.load(tmp_path / "onnx"), model))
    assert ours == theirs
    for one, other in zip(ours, theirs, strict=True):
        assert one.confidence.brackets == pytest.approx(other.confidence.brackets, abs=1e-3)


def test_float32_gives_the_same_trees(parser, tmp_path, cpu_only):
    export(parser, out=tmp_path / "onnx")
    sentences = [*WORDS, *ODD, LONG, LONG * 30]
    expected = list(ramura.load(parser).predict(sentences))
    assert list(ramura.load(tmp_path / "onnx").predict(sentences)) == expected


def test_a_few_sentences_are_shared_among_the_workers(quantized, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    pipeline = ramura.load(quantized)
    assert pipeline._models[0].start([WORDS[0]] * 6, lambda b: [len(b.lengths)] * 2)() == [2] * 6


def test_a_tagger(encoder, tmp_path, cpu_only):
    model = train_tiny(tmp_path / "model", encoder, settings={"parse": False}, epochs=3)
    export(tmp_path / "model", out=tmp_path / "onnx")
    assert list(ramura.load(tmp_path / "onnx").predict(WORDS)) == list(model.predict(WORDS))


def test_int8_results_do_not_depend_on_company_or_threads(quantized, monkeypatch):
    alone = [next(ramura.load(quantized).predict([one])) for one in WORDS[:4]]
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert list(ramura.load(quantized).predict([LONG, *WORDS[:4] * 50]))[1:] == alone * 50


def test_a_system_without_pread_gives_the_same_trees(quantized, monkeypatch):
    expected = list(ramura.load(quantized).predict([LONG, *WORDS]))
    monkeypatch.delattr("os.pread", raising=False)
    assert list(ramura.load(quantized).predict([LONG, *WORDS])) == expected


def test_an_exported_model_runs_without_torch(quantized):
    code = (
        "import sys, ramura; print(ramura.evaluate(*sys.argv[1:]).sentences, "
        "{'torch', 'transformers', 'onnx'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, quantized, SAMPLE / "test.mrg"]
    assert subprocess.check_output(command, text=True).split() == [str(len(WORDS)), "set()"]


def test_the_reported_change_is_what_evaluate_finds(cli, parser, tmp_path):
    dev, out = SAMPLE / "dev.mrg", tmp_path / "small"
    (tmp_path / "text").write_text("\n".join(map(" ".join, WORDS)), "utf-8")
    options = ["--int8", "--dev", dev, "--trim-vocabulary", tmp_path / "text", "--json"]
    change = json.loads(cli("export", parser, "--out", out, *options).out)["scores"]["f1"]
    before, after = (ramura.evaluate(model, dev).brackets.f1 for model in (parser, out))
    assert change == {"original": before, "exported": after, "change": after - before}
    assert after > 0.9 * before > 0
    assert [one.words for one in ramura.load(out).predict(ODD)] == ODD
    assert f"to {after:.2f}" in (out / "README.md").read_text("utf-8")


def test_dev_data_with_nothing_to_score_is_refused_at_once(cli, parser, tmp_path):
    (tmp_path / "text").write_text("Tôi thích", "utf-8")
    outcome = cli("export", parser, "--out", tmp_path / "out", "--dev", tmp_path / "text")
    assert (outcome.code, "no trees or tags" in outcome.err) == (2, True)


def test_nothing_is_replaced_unasked(cli, parser, quantized, tmp_path):
    (tmp_path / "notes").write_text("mine")
    for out, options, message in (
        (parser, ["--overwrite"], "it holds the model"),
        (tmp_path, ["--overwrite"], "not an exported model"),
        (quantized, [], "add --overwrite"),
    ):
        outcome = cli("export", parser, "--out", out, *options)
        assert (outcome.code, message in outcome.err) == (1, True)


def test_what_needs_the_original_says_so(cli, quantized, tmp_path):
    gold, out = SAMPLE / "test.mrg", tmp_path / "out"
    assert "made from" in cli("export", quantized, "--out", out).err
    assert "made from" in cli("distil", quantized, gold, "--out", out).err
    assert "made from" in cli("dimensions", quantized, "--gold", gold).err
    assert "runs on the CPU" in cli("evaluate", quantized, gold, "--device", "cuda").err
    assert cli("report", gold, "--model", quantized, "--out", tmp_path / "page.html").code == 0


def test_a_damaged_graph_is_named(quantized, tmp_path):
    copy = shutil.copytree(quantized, tmp_path / "copy")
    (copy / "onnx/heads.onnx").write_bytes(b"")
    with pytest.raises(ramura.InputError, match=r"heads\.onnx has changed"):
        ramura.load(copy)
