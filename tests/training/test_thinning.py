"""Thinner feed-forward layers, and upper layers that run over words."""

from copy import deepcopy
from itertools import groupby

import pytest
import tiny_encoders
import torch
from encoder_inputs import sample_for, splitter_for
from support import SAMPLE, train_tiny

import ramura
from ramura.data.subwords.batch import make_batch
from ramura.model.encoders.loading import load_encoder
from ramura.model.encoders.pooling import encode_words
from ramura.support.errors import UsageError
from ramura.training.recipe import load_recipe
from ramura.training.thinning import install, layers_of, thinned_weights

CPU = torch.device("cpu")
CUT = {"encoder_feed_forward": 24, "pool_after_layer": 1}
WORDS = [one.words for one in ramura.read(SAMPLE / "test.mrg")]


@pytest.fixture(scope="module", params=["bert", "distilbert"])
def folder(request, tmp_path_factory):
    make = getattr(tiny_encoders, f"make_{request.param}")
    return make(tmp_path_factory.mktemp(request.param), layers=3)


def test_the_units_that_stay_make_up_for_their_twins(folder, tmp_path):
    encoder, sample = load_encoder(folder).requires_grad_(False), sample_for(folder)
    for layer in layers_of(encoder):
        first, second = layer.feed_forward_input, layer.feed_forward_output
        first.weight[:] = torch.eye(32).repeat(2, 1)
        second.weight[:, 32:] = torch.eye(32).flip(0)
        second.weight[:, :32] = 0.05 * second.weight[:, 32:]
    whole, unrepaired = encode_words(encoder, sample[5], CPU), deepcopy(encoder)
    for layer in layers_of(unrepaired):
        layer.feed_forward_output.weight[:, :32] = 0
    install(encoder, thinned_weights(encoder, 32, sample * 40))
    thin = encode_words(encoder, sample[5], CPU)
    assert (thin - whole).norm() < (encode_words(unrepaired, sample[5], CPU) - whole).norm() / 10
    encoder.save_pretrained(tmp_path)
    saved = load_encoder(tmp_path)
    assert {one.feed_forward_input.out_features for one in layers_of(saved)} == {32}
    assert encode_words(saved, sample[5], CPU).equal(thin)
    assert thinned_weights(saved, 40, sample) == []


def test_upper_layers_run_over_the_mean_of_each_word(folder):
    encoder, splitter = load_encoder(folder).requires_grad_(False), splitter_for(folder)
    sentences = [splitter.split(words[:count]) for count, words in enumerate(WORDS[:6], 1)]
    assert any(len(word) > 1 for words in sentences for word in words)
    grid = encode_words(encoder, make_batch(sentences, splitter.settings, "mean"), CPU, 1)
    layers = next(one for one in encoder.modules() if isinstance(one, torch.nn.ModuleList))
    for found, words in zip(grid, sentences, strict=True):
        words = [splitter.settings.opening, *words, splitter.settings.closing]
        ids = torch.tensor([[piece for word in words for piece in word]])
        pieces = encoder(ids, output_hidden_states=True).hidden_states[1][0]
        expected = torch.stack([one.mean(0) for one in pieces.split(list(map(len, words)))])[None]
        for layer in layers[1:]:
            expected = layer(expected)
        torch.testing.assert_close(found[: len(words)], expected[0])
        assert not found[len(words) :].any()


def test_a_word_that_a_window_cuts_starts_anew(encoder):
    splitter = splitter_for(encoder)
    batch = make_batch([splitter.split(["qwqwqwq"] * 10)], splitter.settings, "mean")
    sizes = [
        [len(list(run)) for _, run in groupby(row.cumsum())] for row in batch.word_starts[[0, -1]]
    ]
    assert sizes == [[1, *[7] * 6, 4, 1], [1, 4, *[7] * 6, 1]]


@pytest.mark.parametrize("key", CUT)
def test_another_kind_of_encoder_is_refused(tmp_path, key):
    encoder = tiny_encoders.make_modernbert(tmp_path, layers=2)
    with pytest.raises(UsageError, match=f"--set {key}=0"):
        train_tiny(tmp_path / "model", encoder, settings={key: CUT[key]})


def test_a_new_encoder_stays_whole():
    assert load_recipe("balanced").encoder_feed_forward
    renamed = [load_recipe(name, {"encoder": "other"}) for name in ("fast", "balanced")]
    for recipe in (*renamed, load_recipe("default"), load_recipe("large")):
        assert (recipe.encoder_feed_forward, recipe.pool_after_layer) == (0, 0)


def test_a_cut_encoder_is_saved_resumed_trained_on_distilled_and_exported(tmp_path, cpu_only):
    (tmp_path / "encoder").mkdir()
    encoder = tiny_encoders.make_bert(tmp_path / "encoder", layers=4)
    data, dev, model = SAMPLE / "dev.mrg", SAMPLE / "test.mrg", tmp_path / "model"
    options = {"data": data, "settings": CUT | {"schedule": "exponential", "warmup_share": 0.0}}

    def scores(pipeline):
        found = pipeline.predict(WORDS, confidence=True)
        return [value for one in found for value in one.confidence.tags["xpos"]]

    expected = scores(train_tiny(tmp_path / "at-once", encoder, epochs=2, **options))
    train_tiny(model, encoder, epochs=1, **options)
    train_tiny(model, encoder, epochs=2, resume=True, **options)
    assert scores(ramura.load(model)) == pytest.approx(expected, abs=1e-6)
    exported = ramura.export(model, out=tmp_path / "export")
    assert scores(ramura.load(exported)) == pytest.approx(expected, abs=1e-4)
    ramura.train(data, dev=dev, init=model, recipe="balanced", epochs=1, out=tmp_path / "further")
    ramura.distil(model, data, dev=dev, epochs=1, out=tmp_path / "student")
    for name in ("model", "further", "student"):
        network = ramura.load(tmp_path / name)._backend.network
        assert (network.encoder.config.intermediate_size, network.shape.pool_after_layer) == (24, 1)
