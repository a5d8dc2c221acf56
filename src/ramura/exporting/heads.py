"""The layers over the encoder, as graphs for one sentence. Each mirrors a module of ``model``."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import TensorProto
from torch import Tensor, nn

from ramura.graphs.builder import FUSED, Graph, array, quantize
from ramura.model.attention import POSITIONS, PartitionedAttention
from ramura.model.gap_head import GapHead
from ramura.model.letters import GAIN
from ramura.model.lstm import ResidualLstm
from ramura.model.network import Network
from ramura.model.span_head import LENGTHS, Contents, SpanHead
from ramura.model.tag_head import TagHead
from ramura.storage.store import FENCEPOST_TABLES
from ramura.subwords.letters import FEATURES
from ramura.tasks.segmentation.atoms import GAP_FEATURES

_END = np.iinfo(np.int64).max


def write_heads(network: Network, path: Path, *, int8: bool) -> None:
    """From (slots, width) to each column's scores, then the span head's fencepost tables."""
    graph, heads = Graph(int8=int8), network.heads
    words = _in_context(graph, network)
    outputs = [_tags(graph, head, words) for head in network.tag_heads()]
    graph.save(path, outputs + (_fenceposts(graph, heads.spans, words) if heads.spans else []))


def write_gaps(network: Network, head: GapHead, path: Path, *, int8: bool) -> None:
    """From (slots, width) to the scores of the gap after each atom: (atoms, features, kinds)."""
    graph = Graph(int8=int8)
    atoms = _in_context(graph, network)
    sides = graph.op("Slice", atoms, [1], [-1]), graph.op("Slice", atoms, [2], [_END])
    hidden = graph.linear(graph.op("Concat", *sides, axis=-1), head.hidden.weight, head.hidden.bias)
    scores = graph.linear(
        graph.op("Gelu", hidden), head.output.weight, head.output.bias, exact=True
    )
    graph.save(path, [graph.op("Reshape", scores, [0, GAP_FEATURES, -1])])


def write_spans(head: SpanHead, layer: nn.Linear, path: Path) -> None:
    """From the fenceposts' tables, and the two fenceposts of some spans, to a layer's scores."""
    graph = Graph(int8=False)
    names = FENCEPOST_TABLES[: None if head.contents else 2]
    starts, ends, *more = (graph.input(name, "fenceposts", len(head.bias)) for name in names)
    left, right = (graph.input(side, "spans", integers=True) for side in ("left", "right"))
    start, end = graph.op("Gather", starts, left), graph.op("Gather", ends, right)
    if head.contents:
        end = graph.op("Add", end, _contents(graph, head.contents, more, left, right))
    hidden = graph.op("Relu" if head.difference else "Gelu", graph.norm(start, head.norm, skip=end))
    graph.save(path, [graph.linear(hidden, layer.weight, layer.bias)])


def _contents(graph: Graph, contents: Contents, posts: list[str], left: str, right: str) -> str:
    opening, closing, sums = posts
    lengths = graph.op("Sub", right, left)
    rows = graph.op("Sub", graph.op("Min", lengths, LENGTHS), 1)
    product = graph.op("Mul", graph.op("Gather", opening, left), graph.op("Gather", closing, right))
    inside = graph.op("Sub", graph.op("Gather", sums, right), graph.op("Gather", sums, left))
    counts = graph.op("Cast", graph.op("Unsqueeze", lengths, [1]), to=TensorProto.FLOAT)
    mean = graph.op("Mul", inside, graph.op("Reciprocal", counts))
    return graph.op("Sum", graph.op("Gather", contents.lengths, rows), product, mean)


def _in_context(graph: Graph, network: Network) -> str:
    context = network.heads.context
    words = graph.input("words", "slots", network.encoder.config.hidden_size)
    if letters := network.heads.letters:
        buckets = graph.input("letters", "slots", FEATURES, integers=True)
        rows = graph.op("Reshape", graph.lookup(letters.table.weight, buckets), [0, -1])
        words = graph.op("Add", words, graph.linear(rows, GAIN * letters.project.weight))
    if isinstance(context, ResidualLstm):
        return _lstm(graph, context, words)
    return _attention(graph, context, words) if isinstance(context, PartitionedAttention) else words


def _tags(graph: Graph, head: TagHead, words: str) -> str:
    if head.hidden:
        first: Any
        first, norm, _ = head.hidden
        assert isinstance(norm, nn.LayerNorm)
        words = graph.op("Relu", graph.norm(graph.linear(words, first.weight, first.bias), norm))
    return graph.linear(words, head.output.weight, head.output.bias, exact=True)


def _fenceposts(graph: Graph, head: SpanHead, words: str) -> list[str]:
    before = graph.op("Slice", words, [0], [-1])
    after = graph.op("Slice", words, [1], [_END])
    if head.difference:
        is_forward = np.arange(head.project.in_features) < head.project.in_features // 2
        ends = graph.linear(graph.op("Where", is_forward, before, after), head.project.weight)
        return [graph.op("Neg", ends), graph.op("Add", ends, head.bias)]
    both = graph.op("Concat", before, after, axis=-1)
    starts, ends = graph.split(graph.linear(both, head.project.weight), 2)
    tables = [starts, graph.op("Add", ends, head.bias)]
    if more := head.contents:
        tables += graph.split(graph.linear(both, more.factors.weight, more.factors.bias), 2)
        hidden = graph.op("Gelu", graph.linear(before, more.first.weight, more.first.bias))
        terms = graph.linear(hidden, more.second.weight, more.second.bias)
        tables.append(graph.op("CumSum", terms, 0))
    return tables


def _lstm(graph: Graph, lstm: ResidualLstm, words: str) -> str:
    states = graph.op("Unsqueeze", words, [1])
    for forward, backward in zip(lstm.forwards, lstm.backwards, strict=True):
        both = (
            _direction(graph, forward, states, "forward"),
            _direction(graph, backward, states, "reverse"),
        )
        states = graph.op("Squeeze", graph.op("Concat", *both, axis=-1), [1])
    return graph.op("Add", words, graph.op("Squeeze", states, [1]))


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
