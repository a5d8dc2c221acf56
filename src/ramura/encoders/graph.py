"""An encoder as a graph from one window's embedded pieces to their vectors, both (pieces, width).

The table of embeddings stays outside the graph, where it can be trimmed and left on disk.
"""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ramura.encoders.loading import usable_window
from ramura.encoders.outliers import channel_divisors
from ramura.errors import RamuraError, first_line
from ramura.graphs.builder import FUSED, OPSET, Graph, array
from ramura.graphs.session import import_runtime, open_session

log = logging.getLogger(__name__)

_BERT_FAMILY = {"bert", "roberta", "xlm-roberta", "camembert"}


def write_encoder(encoder: Any, path: Path, *, int8: bool, sample: list[Tensor]) -> None:
    """For int8, ``sample`` has rows of piece ids like those that the encoder will meet."""
    config = encoder.config
    if config.model_type in _BERT_FAMILY and config.hidden_act == "gelu" and not config.is_decoder:
        _write_fused(encoder, path, int8=int8, sample=sample)
    else:
        log.info("tracing the %s encoder; only BERT and RoBERTa are fused", config.model_type)
        _write_traced(encoder, path, int8=int8)
    _check(encoder, path, tolerance=0.5 if int8 else 0.001)


def _write_fused(encoder: Any, path: Path, *, int8: bool, sample: list[Tensor]) -> None:
    divisors = channel_divisors(encoder, sample) if int8 else {}
    graph, tables = Graph(int8=int8), encoder.embeddings
    pieces = graph.input("pieces", "pieces", encoder.config.hidden_size)
    # RoBERTa's kin number positions from just after the padding index.
    padding = tables.position_embeddings.padding_idx
    positions = tables.position_embeddings.weight[0 if padding is None else padding + 1 :]
    positions = positions + tables.token_type_embeddings.weight[0]
    places = graph.op("Slice", positions, [0], graph.op("Shape", pieces, end=1))
    states = graph.op("Unsqueeze", graph.norm(pieces, tables.LayerNorm, skip=places), [0])
    for layer in encoder.encoder.layer:
        states = _attention(graph, layer.attention, states, divisors)
        states = _feed_forward(graph, layer, states, divisors)
    graph.save(path, [graph.op("Squeeze", states, [0])])


def _attention(graph: Graph, layer: Any, states: str, divisors: dict[nn.Module, Tensor]) -> str:
    own, output = layer.self, layer.output
    parts = (own.query, own.key, own.value)
    weight, bias = torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts])
    projected = graph.smoothed_linear(states, weight, bias, divisors.get(own.query))
    mixed = graph.attention(projected, own.num_attention_heads)
    mixed = graph.linear(mixed, output.dense.weight, output.dense.bias)
    return graph.norm(mixed, output.LayerNorm, skip=states)


def _feed_forward(graph: Graph, layer: Any, states: str, divisors: dict[nn.Module, Tensor]) -> str:
    first, second = layer.intermediate.dense, layer.output.dense
    inner = graph.smoothed_linear(states, first.weight, first.bias, divisors.get(first))
    fed = graph.rowwise_linear(graph.op("Gelu", inner, domain=FUSED), second.weight, second.bias)
    return graph.norm(fed, layer.output.LayerNorm, skip=states)


class _FromEmbeddings(nn.Module):
    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, pieces: Tensor) -> Tensor:
        return self.encoder(inputs_embeds=pieces[None], return_dict=True).last_hidden_state[0]


def _write_traced(encoder: Any, path: Path, *, int8: bool) -> None:
    import_runtime()
    from onnxruntime.quantization import quantize_dynamic

    example = encoder.get_input_embeddings()(torch.arange(8))
    disabled = logging.root.manager.disable
    logging.disable(logging.WARNING)  # Both libraries advise at length; ``_check`` decides.
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                _FromEmbeddings(encoder).eval(),
                (example,),
                path,
                input_names=["pieces"],
                dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
                opset_version=OPSET,
                external_data=False,
                verbose=False,
            )
        if int8:
            settings = {"per_channel": True, "reduce_range": True}
            quantize_dynamic(path, path, op_types_to_quantize=["MatMul"], **settings)
    except (OSError, MemoryError):
        raise
    except Exception as error:  # torch's exporter and ONNX's tools share no base class.
        raise _cannot(encoder, first_line(error.__cause__ or error)) from None
    finally:
        logging.disable(disabled)


def _check(encoder: Any, path: Path, *, tolerance: float) -> None:
    """The graph must agree with the encoder, at lengths that it was not traced with."""
    table = encoder.get_input_embeddings()
    rows = [torch.linspace(5, len(table.weight) - 1, n).long() for n in (3, usable_window(encoder))]
    try:
        session = open_session(path)
        results = [session.run(None, {"pieces": array(table(ids))})[0] for ids in rows]
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise _cannot(encoder, first_line(error)) from None
    for ids, found in zip(rows, results, strict=True):
        expected = array(encoder(input_ids=ids[None], return_dict=True).last_hidden_state[0])
        gap = np.linalg.norm(found - expected) / np.linalg.norm(expected)
        if not gap <= tolerance:
            raise _cannot(encoder, f"the graph's vectors are {gap:.1%} away from the encoder's")


def _cannot(encoder: Any, cause: str) -> RamuraError:
    return RamuraError(
        f"cannot export this {encoder.config.model_type} encoder: {cause.rstrip('.')}. The model "
        "still runs as it is, and `ramura distil --encoder` can move it to another encoder"
    )
