"""An encoder as a graph from one window's embedded pieces to their vectors, both (pieces, width).

The table of embeddings stays outside the graph, where it can be trimmed and left on disk.
"""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.linalg import norm
from torch import Tensor

from ramura.exporting.builder import Graph, array
from ramura.exporting.encoder.fused import write_fused
from ramura.exporting.encoder.quantization import channel_divisors, int8_layers
from ramura.exporting.tracing import trace_encoder
from ramura.model.encoders.families import family_of
from ramura.model.encoders.layers import LowestLayers
from ramura.model.encoders.loading import usable_window
from ramura.pipeline.session import open_session
from ramura.support.errors import RamuraError, first_line

log = logging.getLogger(__name__)

# How far a graph's vectors may be from the encoder's, relative to their length.
_FLOAT_TOLERANCE = 0.001
# A fine-tuned half of XLM-R is about 10% off in int8, which costs it about 0.3 in F1.
_INT8_TOLERANCE = 0.15
# The errors that a traced int8 graph aims for, in turn. A lower one keeps more layers in float32.
_INT8_TARGETS = (0.04, 0.01)


def write_encoder(encoder: Any, path: Path, *, int8: bool, sample: list[Tensor]) -> None:
    """Write the graph of an encoder, or of its ``lowest_layers``, and check it.

    For int8, ``sample`` has piece ids of shape (1, pieces), like those that the encoder will meet.
    """
    if isinstance(encoder, LowestLayers):
        encoder = encoder.as_encoder()
    for _ in _attempts(encoder, path, int8=int8, sample=sample):
        error = graph_error(encoder, path, sample)
        verdict = f"the graph's vectors are {error:.1%} away from the encoder's"
        if int8:
            log.info("in int8, %s", verdict)
        if error <= (_INT8_TOLERANCE if int8 else _FLOAT_TOLERANCE):
            return
    raise _export_error(encoder, verdict)


def _attempts(encoder: Any, path: Path, *, int8: bool, sample: Sequence[Tensor]) -> Iterator[None]:
    """Write one graph after another to ``path``, the quickest first, and pause after each."""
    config = encoder.config
    if parts := family_of(config).fused_parts(encoder):
        divisors = channel_divisors(encoder, sample) if int8 else {}
        write_fused(parts, path, heads=config.num_attention_heads, int8=int8, divisors=divisors)
        yield
    log.info("tracing the %s encoder", config.model_type)
    for quantized in int8_layers(encoder, sample, _INT8_TARGETS) if int8 else [{}]:
        try:
            graph = Graph(int8=int8)
            pieces = graph.input("pieces", "pieces", encoder.get_input_embeddings().embedding_dim)
            graph.save(path, graph.include(trace_encoder(encoder, quantized), pieces, by_row=True))
        except (OSError, MemoryError):
            raise
        except Exception as error:  # torch's exporter and ONNX's tools share no base class.
            raise _export_error(encoder, first_line(error.__cause__ or error)) from None
        yield


def graph_error(encoder: Any, path: Path, sample: Sequence[Tensor]) -> float:
    """The relative error of a graph's vectors on short rows or on a full window: the worse one."""
    table, window = encoder.get_input_embeddings(), usable_window(encoder)
    short = [ids[0] for ids in sample] or [torch.linspace(5, len(table.weight) - 1, 7).long()]
    # As in any window, special pieces stand at the two ends alone.
    inner = torch.cat([ids[1:-1] for ids in short]).repeat(window)[: window - 2]
    rows = [*short, torch.cat([short[0][:1], inner, short[0][-1:]])]
    try:
        session = open_session(path)
        found = [session.run(None, {"pieces": array(table(ids))})[0] for ids in rows]
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise _export_error(encoder, first_line(error)) from None
    outputs = (encoder(input_ids=ids[None], return_dict=True) for ids in rows)
    expected = np.concatenate([array(output.last_hidden_state[0]) for output in outputs])
    difference = np.concatenate(found) - expected
    parts = (slice(-window), slice(-window, None))
    return np.max([norm(difference[part]) / norm(expected[part]) for part in parts])


def _export_error(encoder: Any, cause: str) -> RamuraError:
    return RamuraError(
        f"cannot export this {encoder.config.model_type} encoder: {cause.rstrip('.')}. The model "
        "still runs as it is, and `ramura distil --encoder` can move it to another encoder"
    )
