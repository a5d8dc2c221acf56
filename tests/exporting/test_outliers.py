import numpy as np
import torch
from torch import nn

from ramura.exporting.builder import Graph
from ramura.exporting.encoder.quantization import channel_divisors
from ramura.pipeline.session import open_session


class Lookup(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(1)
        self.rows, self.layer = torch.rand(20, 32), nn.Linear(32, 8).requires_grad_(False)
        self.layer.bias.zero_()

    def forward(self, input_ids):
        return self.layer(self.rows[input_ids])


def error(model, build, path):
    """Of an int8 layer, in every row but the first."""
    graph = Graph(int8=True)
    graph.save(path, [build(graph, graph.input("rows", 20, 32))])
    (found,) = open_session(path).run(None, {"rows": model.rows.numpy()})
    expected = model.layer(model.rows).numpy()
    return np.linalg.norm((found - expected)[1:]) / np.linalg.norm(expected[1:])


def test_a_large_channel_does_not_drown_the_others(tmp_path):
    model, path = Lookup(), tmp_path / "graph.onnx"
    weight, bias = model.layer.weight, model.layer.bias
    model.rows[:, 0] *= 200
    weight[:, 0] /= 200
    divisors = channel_divisors(model, [torch.arange(20)])[model.layer]
    plain = error(model, lambda graph, rows: graph.linear(rows, weight), path)
    smoothed = error(model, lambda g, rows: g.linear(rows, weight, bias, divisors=divisors), path)
    assert smoothed < plain / 4


def test_a_large_row_does_not_drown_the_others(tmp_path):
    model, path = Lookup(), tmp_path / "graph.onnx"
    model.rows[0] *= 200
    weight, bias = model.layer.weight, model.layer.bias
    plain = error(model, lambda graph, rows: graph.linear(rows, weight), path)
    rowwise = error(model, lambda graph, rows: graph.linear(rows, weight, bias, by_row=True), path)
    assert rowwise < plain / 4
