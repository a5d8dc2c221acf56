"""The shared layers as ONNX nodes for one sentence. Built by hand, as a traced LSTM fails."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ramura.data.subwords.letters import FEATURES
from ramura.exporting.builder import FUSED, Graph, array, quantize
from ramura.model.attention import POSITIONS, PartitionedAttention
from ramura.model.letters import GAIN
from ramura.model.lstm import BiLstm
from ramura.model.network import Network


def shared_layers(graph: Graph, network: Network) -> str:
    """From the inputs ``words`` and ``letters`` to the vectors that heads take: (slots, width)."""
    context = network.heads.context
    words = graph.input("words", "slots", network.encoder.config.hidden_size)
    if letters := network.heads.letters:
        buckets = graph.input("letters", "slots", FEATURES, integers=True)
        rows = graph.op("Reshape", graph.lookup(letters.table.weight, buckets), [0, -1])
        words = graph.op("Add", words, graph.linear(rows, GAIN * letters.project.weight))
    if isinstance(context, BiLstm):
        return _lstm(graph, context, words)
    return _attention(graph, context, words) if isinstance(context, PartitionedAttention) else words


def _lstm(graph: Graph, lstm: BiLstm, words: str) -> str:
    states = graph.op("Unsqueeze", words, [1])
    for forward, backward in zip(lstm.forwards, lstm.backwards, strict=True):
        both = (
            _direction(graph, forward, states, "forward"),
            _direction(graph, backward, states, "reverse"),
        )
        states = graph.op("Squeeze", graph.op("Concat", *both, axis=-1), [1])
    states = graph.op("Squeeze", states, [1])
    if lstm.widen is not None:
        states = graph.linear(states, lstm.widen.weight)
    return graph.op("Add", words, states) if lstm.residual else states


def _direction(graph: Graph, layer: Any, states: str, direction: str) -> str:
    def reordered(gates: Tensor) -> Any:
        entry, forget, cell, output = gates.chunk(4)
        return array(torch.cat([entry, output, forget, cell]))[None]

    weights = [reordered(layer.weight_ih_l0), reordered(layer.weight_hh_l0)]
    bias = np.concatenate([reordered(layer.bias_ih_l0), reordered(layer.bias_hh_l0)], 1)
    shape = {"hidden_size": layer.hidden_size, "direction": direction}
    if not graph.int8:
        return graph.op("LSTM", states, *weights, bias, **shape)
    bytes_, scales = zip(*(quantize(w.transpose(0, 2, 1), axis=1) for w in weights), strict=True)
    restoring = [p for scale in scales for p in (scale[0], np.zeros_like(scale[0], np.int8))]
    inputs = (states, *bytes_, bias, "", "", "", "", *restoring)
    return graph.op("DynamicQuantizeLSTM", *inputs, domain=FUSED, **shape)


def _attention(graph: Graph, stack: PartitionedAttention, words: str) -> str:
    """A word's content half and position half lie side by side here."""
    count = graph.op("Gather", graph.op("Shape", words), 0)
    slots = graph.op("Mod", graph.op("Range", 0, count, 1), POSITIONS)
    halves = graph.linear(words, stack.project.weight), graph.op("Gather", stack.positions, slots)
    states = graph.norm(graph.op("Concat", *halves, axis=-1), stack.input_norm)
    states = graph.op("Unsqueeze", states, [0])

    def partitioned(value: str, layer: Any) -> str:
        pairs = zip(graph.split(value, 2), (layer.content, layer.position), strict=True)
        return graph.op("Concat", *(graph.linear(v, h.weight, h.bias) for v, h in pairs), axis=-1)

    def regrouped(value: str, outer: int, inner: int) -> str:
        """Swap the two leading factors of the width."""
        parts = graph.op("Reshape", value, [0, 0, outer, inner, -1])
        return graph.op("Reshape", graph.op("Transpose", parts, perm=[0, 1, 3, 2, 4]), [0, 0, -1])

    layer: Any
    for layer in stack.layers:
        projected = regrouped(partitioned(states, layer.query_key_value), 2, 3 * layer.heads)
        mixed = regrouped(graph.attention(projected, layer.heads), layer.heads, 2)
        states = graph.norm(partitioned(mixed, layer.output), layer.attention_norm, skip=states)
        first, _, _, second = layer.feed_forward
        fed = partitioned(graph.op("Relu", partitioned(states, first)), second)
        states = graph.norm(fed, layer.feed_forward_norm, skip=states)
    return graph.op("Squeeze", regrouped(states, 2, 2), [0])
