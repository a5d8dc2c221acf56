"""The ONNX graphs of an encoder like BERT, built by hand. They take windows packed end to end."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from onnx import TensorProto
from torch import nn

from ramura.exporting.builder import FUSED, Graph, Inputs
from ramura.model.encoders.families import FusedParts

# Attention is quickest on lengths that fill whole vector registers.
_LENGTH_STEP = 16


class _Grid(NamedTuple):
    """The packed rows laid out as (windows, padded length), which only attention needs."""

    rows: str
    """The row in each cell. Padding repeats row 0."""
    mask: str
    """Shape (windows, 1, padded length, padded length): the keys that each query sees."""
    cells: str
    """The flat cell of each row."""
    positions: str
    """Each row's place in its window."""


def write_fused(
    parts: FusedParts,
    layers: slice,
    path: Path,
    *,
    heads: int,
    int8: bool,
    inputs: Mapping[nn.Module, Inputs],
) -> None:
    """The graph of some ``layers``, from ``pieces`` (rows, width) and each window's ``sizes``.

    ``heads`` counts the attention heads. ``inputs`` are from ``measure_inputs``.
    """
    graph, width = Graph(int8=int8), parts.positions.shape[1]
    states = graph.input("pieces", "pieces", width)
    grid = _grid(graph, graph.input("sizes", "windows", integers=True))

    def linear(value: str, layer: nn.Linear) -> str:
        return graph.linear(value, layer.weight, layer.bias, inputs=inputs.get(layer))

    if not layers.start:
        positions = graph.op("Gather", parts.positions, grid.positions)
        states = graph.norm(states, parts.embedding_norm, skip=positions)
    for layer in parts.layers[layers]:
        three = (layer.query, layer.key, layer.value)
        weight, bias = torch.cat([p.weight for p in three]), torch.cat([p.bias for p in three])
        projected = graph.linear(states, weight, bias, inputs=inputs.get(layer.query))
        attended = linear(_attention(graph, projected, grid, heads, width), layer.attention_output)
        states = graph.norm(attended, layer.attention_norm, skip=states)
        inner = graph.op("Gelu", linear(states, layer.feed_forward_input), domain=FUSED)
        last = layer.feed_forward_output
        outer = graph.linear(inner, last.weight, last.bias, after_gelu=True)
        states = graph.norm(outer, layer.feed_forward_norm, skip=states)
    graph.save(path, [states])


def _grid(graph: Graph, sizes: str) -> _Grid:
    longest = graph.op("ReduceMax", sizes, keepdims=0)
    steps = graph.op("Div", graph.op("Add", longest, _LENGTH_STEP - 1), _LENGTH_STEP)
    length = graph.op("Mul", steps, _LENGTH_STEP)
    columns = graph.op("Range", 0, length, 1)
    filled = graph.op("Less", columns, graph.op("Unsqueeze", sizes, [1]))
    firsts = graph.op("Unsqueeze", graph.op("CumSum", sizes, 0, exclusive=1), [1])
    counted = graph.op("Cast", filled, to=TensorProto.INT64)
    rows = graph.op("Mul", graph.op("Add", firsts, columns), counted)
    biases = graph.op("Where", filled, np.float32(0), np.float32(-np.inf))
    keys = graph.op("Unsqueeze", biases, [1, 2])
    mask = graph.op("Expand", keys, graph.op("Concat", graph.op("Shape", columns), [1], axis=0))
    cells = graph.op("Reshape", graph.op("NonZero", graph.op("Reshape", filled, [-1])), [-1])
    return _Grid(rows, mask, cells, graph.op("Mod", cells, length))


def _attention(graph: Graph, projected: str, grid: _Grid, heads: int, width: int) -> str:
    """From each row's query, key and value, side by side, to (rows, width)."""
    stacked, queries = graph.op("Reshape", projected, [-1, width]), graph.op("Mul", grid.rows, 3)
    three = [graph.op("Gather", stacked, graph.op("Add", queries, part)) for part in range(3)]
    mixed = graph.op("Attention", *three, grid.mask, q_num_heads=heads, kv_num_heads=heads)
    return graph.op("Gather", graph.op("Reshape", mixed, [-1, width]), grid.cells)
