"""CUDA graphs, on the simulated GPU."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
import tiny_encoders
import torch
from encoder_inputs import splitter_for
from simulated_gpu import GPU, simulated_gpu

import ramura
from ramura.data.subwords.batch import make_batch
from ramura.model.encoders.layers import lowest_layers
from ramura.model.encoders.loading import load_encoder
from ramura.model.encoders.pooling import encode_words
from ramura.model.encoders.replay import replay_for


def batch_of(folder, *lengths):
    splitter, random = splitter_for(folder), Random(sum(lengths))
    sentences = [splitter.split(random.choices(tiny_encoders.SYLLABLES, k=n)) for n in lengths]
    return make_batch(sentences, splitter.settings, "mean")


def test_a_simulated_graph_has_the_rules_of_a_real_one():
    with simulated_gpu():
        graph, given, factor = torch.cuda.CUDAGraph(), torch.ones(2, device="cuda"), 2
        with torch.cuda.graph(graph):
            result = (given * factor)[1:] + 1
        assert result.isnan().all()
        factor = 100
        given.fill_(3)
        graph.replay()
        assert result.tolist() == [7]
        for step in (lambda: given.sum().item(), lambda: torch.ones(2).to(GPU)):
            with pytest.raises(RuntimeError, match="capturing"), torch.cuda.graph(graph):
                step()


@pytest.mark.parametrize(("family", "pool_after"), [("bert", 2), ("unigram", 0), ("distilbert", 1)])
def test_a_few_graphs_give_every_batch_its_own_vectors(tmp_path, caplog, family, pool_after):
    depth = {"layers": 3} if pool_after else {}
    folder = getattr(tiny_encoders, f"make_{family}")(tmp_path, **depth)
    shapes = [(3, 5, 9), (2,), (8, 1, 1, 4), (5,), (120,), (20, 3), (1,), (9,) * 300]
    encoder, batches = load_encoder(folder), [batch_of(folder, *own) for own in shapes]
    jobs = [(batch, layers) for batch in batches for layers in (3, 1)]

    @torch.inference_mode()
    def run(batch, layers, replay=None):
        own = lowest_layers(encoder, layers)
        return encode_words(own, batch, encoder.device, pool_after, replay).cpu()

    expected = [run(*job) for job in jobs]
    with simulated_gpu(), ThreadPoolExecutor(3) as pool:
        replay = replay_for(encoder.to(GPU))
        found = list(pool.map(lambda job: run(*job, replay), jobs))
        calls = []
        encoder.get_input_embeddings().register_forward_hook(lambda *_: calls.append(1))
        run(batch_of(folder, 2, 2, 7), 3, replay)
        assert not calls
    torch.testing.assert_close(found, expected)
    assert "CUDA graphs" not in caplog.text


def test_an_encoder_that_cannot_be_recorded_runs_as_it_is(encoder, caplog):
    batch, model = batch_of(encoder, 4, 2), load_encoder(encoder).requires_grad_(False)
    expected = encode_words(model, batch, model.device)
    model.embeddings.register_forward_hook(lambda _, __, out: out + 0 * out.sum().item())
    with simulated_gpu():
        replay = replay_for(model.to(GPU))
        found = [encode_words(model, batch, GPU, 0, replay).cpu() for _ in range(2)]
    torch.testing.assert_close(found, [expected] * 2)
    assert caplog.text.count("going on without CUDA graphs") == 1


def test_a_loaded_model_replays_graphs(parser):
    with simulated_gpu():
        model = ramura.load(parser)
        first = model("Mẹ nấu cơm.")
        model._backend.network.encoder.embeddings.register_forward_hook(pytest.fail)
        assert model("Mẹ nấu cơm.") == first
