"""Packed graphs give each sentence what torch gives it, whatever stands beside it."""

from random import Random

import numpy as np
import pytest
import tiny_encoders
import torch
from encoder_inputs import sample_for, splitter_for

from ramura.data.subwords.batch import make_batch
from ramura.exporting.builder import array
from ramura.exporting.encoder.graph import write_encoder
from ramura.model.encoders.layers import lowest_layers
from ramura.model.encoders.loading import load_encoder
from ramura.model.storage import store
from ramura.pipeline.onnx_encoder import PackedGraphs, WindowGraphs

SENTENCES = [Random(n).choices(tiny_encoders.WORDS, k=n) for n in (3, 1, 60, 9, 9, 17, 2, 5)]


class Exported:
    def __init__(self, folder, *, make=tiny_encoders.make_bert, **options):
        self.encoder = load_encoder(make(folder, layers=4)).requires_grad_(False)
        for name, weight in self.encoder.named_parameters():
            if "query" in name or "key" in name:  # Untrained attention would be nearly even.
                weight *= 15
        (folder / store.GRAPHS).mkdir()
        self.cuts = write_encoder(self.encoder, folder, sample_for(folder), **options)
        self._splitter = splitter_for(folder)
        self._graphs = (
            WindowGraphs(folder, options["lowest"])
            if self.cuts is None
            else PackedGraphs(folder, self.cuts, options.get("pool_after", 0))
        )

    def batch(self, sentences):
        pieces = list(map(self._splitter.split, sentences))
        return make_batch(pieces, self._splitter.settings, "mean")

    def run(self, sentences, layers=0):
        batch = self.batch(sentences)
        ids = torch.from_numpy(batch.ids[batch.mask > 0])
        return self._graphs.run(array(self.encoder.get_input_embeddings()(ids)), batch, layers)


@pytest.mark.parametrize("pool_after", [0, 1, 2])
def test_in_int8_no_bit_depends_on_the_neighbours(tmp_path, pool_after):
    model = Exported(tmp_path, int8=True, lowest=1, pool_after=pool_after)
    for layers in (0, 1):
        alone = [model.run([one], layers) for one in SENTENCES]
        for seed in range(10):
            chosen = Random(seed).choices(range(len(SENTENCES)), k=2 + seed)
            together = model.run([SENTENCES[index] for index in chosen], layers)
            assert np.array_equal(together, np.concatenate([alone[index] for index in chosen]))


@pytest.mark.parametrize("family", ["bert", "distilbert", "modernbert"])
def test_a_batch_gets_the_vectors_of_transformers(tmp_path, family):
    model = Exported(tmp_path, make=getattr(tiny_encoders, f"make_{family}"), int8=False, lowest=2)
    assert model.cuts == (None if family == "modernbert" else (2,))
    batch = model.batch(SENTENCES)
    ids, mask = torch.from_numpy(batch.ids), torch.from_numpy(batch.mask)
    for layers, encoder in ((0, model.encoder), (2, lowest_layers(model.encoder, 2))):
        expected = encoder(input_ids=ids, attention_mask=mask).last_hidden_state[mask > 0]
        np.testing.assert_allclose(model.run(SENTENCES, layers), expected, atol=1e-4)


def test_the_segmenters_layers_are_stored_once(tmp_path):
    def size(lowest):
        (folder := tmp_path / str(lowest)).mkdir()
        Exported(folder, int8=False, lowest=lowest)
        return sum(path.stat().st_size for path in (folder / store.GRAPHS).iterdir())

    assert size(3) < 1.02 * size(0)
