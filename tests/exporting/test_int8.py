"""int8 layers and graphs: how they keep their error small, and when they are refused."""

import numpy as np
import onnx
import pytest
import tiny_encoders
import torch
from encoder_inputs import sample_for

from ramura.exporting.builder import Graph
from ramura.exporting.encoder import graph
from ramura.exporting.encoder.quantization import describe_inputs
from ramura.model.encoders.loading import load_encoder
from ramura.model.storage import store
from ramura.pipeline.session import open_session
from ramura.support.errors import RamuraError


@pytest.fixture
def rows():
    torch.manual_seed(1)
    return torch.randn(20, 32)


def errors(path, rows, weight, **options):
    """The relative error of an int8 layer in each row, against torch's product."""
    built = Graph(int8=True)
    built.save(path / "layer", [built.linear(built.input("rows", *rows.shape), weight, **options)])
    (found,) = open_session(path / "layer").run(None, {"rows": rows.numpy()})
    expected = (rows @ weight.T).numpy()
    return np.linalg.norm(found - expected, axis=-1) / np.linalg.norm(expected, axis=-1)


def test_a_large_channel_does_not_drown_the_others(tmp_path, rows):
    rows, weight = torch.rand_like(rows), torch.randn(8, 32)
    rows[:, 0] *= 200
    weight[:, 0] /= 200
    smoothed = errors(tmp_path, rows, weight, inputs=describe_inputs(rows, rows, rows))
    assert smoothed.mean() < errors(tmp_path, rows, weight).mean() / 4


@pytest.mark.parametrize("after_gelu", [False, True])
def test_a_large_row_does_not_drown_the_others(tmp_path, rows, after_gelu):
    rows[0] *= 200
    rows = torch.nn.functional.gelu(rows) if after_gelu else rows.view(4, 5, 32)
    assert errors(tmp_path, rows, torch.randn(8, 32), after_gelu=after_gelu).max() < 0.03


def test_rounded_weights_do_not_move_the_mean(tmp_path, rows):
    rows, weight = 3 + rows / 30, torch.randn(64, 32)
    inputs = describe_inputs(rows, rows, rows)
    uncorrected = errors(tmp_path, rows, weight, inputs=inputs._replace(mean=0 * inputs.mean))
    assert errors(tmp_path, rows, weight, inputs=inputs).mean() < uncorrected.mean() / 2


def test_a_traced_graph_keeps_a_sensitive_layer_in_float32(tmp_path):
    encoder = load_encoder(tiny_encoders.make_modernbert(tmp_path)).requires_grad_(False)
    # Two large weights cancel, since their inputs are equal, and the other weights round to 0.
    feed_forward = encoder.layers[0].mlp
    feed_forward.Wi.weight *= 20
    feed_forward.Wi.weight[[1, 65]] = feed_forward.Wi.weight[[0, 64]]
    feed_forward.Wo.weight[:, :2] = torch.tensor([50.0, -50.0])
    (tmp_path / store.GRAPHS).mkdir()
    sample = sample_for(tmp_path)
    assert graph.write_encoder(encoder, tmp_path, sample, int8=True) is None
    assert 0 < graph.graph_error(encoder, tmp_path, sample, None, 0, 0) < 0.05
    constants = onnx.load(tmp_path / store.ENCODER_GRAPH).graph.initializer
    stored = {(tuple(one.dims), one.data_type) for one in constants}
    assert ((64, 32), onnx.TensorProto.FLOAT) in stored
    assert ((32, 96), onnx.TensorProto.INT8) in stored
    assert ((32, 96), onnx.TensorProto.FLOAT) not in stored


def test_a_graph_that_is_a_fifth_off_is_refused(encoder, tmp_path, monkeypatch):
    ours, louder = (load_encoder(encoder).requires_grad_(False) for _ in range(2))
    louder.encoder.layer[-1].output.LayerNorm.weight *= 1.2
    attempts = graph._attempts

    def write_the_louder(_, *arguments):
        yield next(attempts(louder, *arguments))

    monkeypatch.setattr(graph, "_attempts", write_the_louder)
    (tmp_path / store.GRAPHS).mkdir()
    with pytest.raises(RamuraError, match=r"vectors are 20\.\d% away"):
        graph.write_encoder(ours, tmp_path, sample_for(encoder), int8=True)
