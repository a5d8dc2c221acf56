"""An int8 graph keeps in float32 the layers that it must, and is refused if it is still far off."""

import onnx
import pytest
import tiny_encoders
import torch

from ramura.exporting.encoder import graph
from ramura.model.encoders.loading import load_encoder
from ramura.support.errors import RamuraError

SAMPLE = [torch.arange(5, 5 + length)[None] for length in (6, 11, 30)]


def test_a_traced_graph_keeps_a_sensitive_layer_in_float32(tmp_path):
    encoder = load_encoder(tiny_encoders.make_modernbert(tmp_path)).requires_grad_(False)
    # Two large weights cancel, since their inputs are equal, and the other weights round to 0.
    feed_forward = encoder.layers[0].mlp
    feed_forward.Wi.weight *= 20
    feed_forward.Wi.weight[[1, 65]] = feed_forward.Wi.weight[[0, 64]]
    feed_forward.Wo.weight[:, :2] = torch.tensor([50.0, -50.0])
    path = tmp_path / "graph"
    graph.write_encoder(encoder, path, int8=True, sample=SAMPLE)
    assert 0 < graph.graph_error(encoder, path, SAMPLE) < 0.05
    stored = {(tuple(one.dims), one.data_type) for one in onnx.load(path).graph.initializer}
    assert ((64, 32), onnx.TensorProto.FLOAT) in stored
    assert ((32, 96), onnx.TensorProto.INT8) in stored
    assert ((32, 96), onnx.TensorProto.FLOAT) not in stored


def test_a_graph_that_is_a_fifth_off_is_refused(encoder, tmp_path, monkeypatch):
    ours, louder = (load_encoder(encoder).requires_grad_(False) for _ in range(2))
    louder.encoder.layer[-1].output.LayerNorm.weight *= 1.2
    attempts = graph._attempts

    def write_the_louder(_, path, **options):
        yield next(attempts(louder, path, **options))

    monkeypatch.setattr(graph, "_attempts", write_the_louder)
    with pytest.raises(RamuraError, match=r"vectors are 20\.\d% away"):
        graph.write_encoder(ours, tmp_path / "graph", int8=True, sample=SAMPLE)
