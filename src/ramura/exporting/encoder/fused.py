"""The ONNX graph of an encoder like BERT, built by hand from ONNX Runtime's fused operators."""

from pathlib import Path

import torch

from ramura.exporting.builder import FUSED, Graph
from ramura.exporting.encoder.quantization import Divisors
from ramura.model.encoders.families import FusedParts, PostNormLayer


def write_fused(
    parts: FusedParts, path: Path, *, heads: int, int8: bool, divisors: Divisors
) -> None:
    """``heads`` counts the attention heads. ``divisors`` are from ``channel_divisors``."""
    graph = Graph(int8=int8)
    pieces = graph.input("pieces", "pieces", parts.positions.shape[1])
    positions = graph.op("Slice", parts.positions, [0], graph.op("Shape", pieces, end=1))
    states = graph.op("Unsqueeze", graph.norm(pieces, parts.embedding_norm, skip=positions), [0])
    for layer in parts.layers:
        states = _attention(graph, layer, states, heads, divisors)
        states = _feed_forward(graph, layer, states, divisors)
    graph.save(path, [graph.op("Squeeze", states, [0])])


def _attention(
    graph: Graph, layer: PostNormLayer, states: str, heads: int, divisors: Divisors
) -> str:
    inputs, output = (layer.query, layer.key, layer.value), layer.attention_output
    weight, bias = torch.cat([p.weight for p in inputs]), torch.cat([p.bias for p in inputs])
    projected = graph.linear(states, weight, bias, divisors=divisors.get(layer.query))
    attended = graph.linear(graph.attention(projected, heads), output.weight, output.bias)
    return graph.norm(attended, layer.attention_norm, skip=states)


def _feed_forward(graph: Graph, layer: PostNormLayer, states: str, divisors: Divisors) -> str:
    first, second = layer.feed_forward_input, layer.feed_forward_output
    inner = graph.linear(states, first.weight, first.bias, divisors=divisors.get(first))
    activations = graph.op("Gelu", inner, domain=FUSED)
    outer = graph.linear(activations, second.weight, second.bias, by_row=True)
    return graph.norm(outer, layer.feed_forward_norm, skip=states)
