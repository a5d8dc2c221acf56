"""Writing an encoder's graphs, from embedded pieces to their vectors, and checking them.

The table of embeddings stays outside the graphs, where it can be trimmed and left on disk.
"""

import logging
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.linalg import norm

from ramura.data.subwords.batch import Batch
from ramura.exporting.builder import Graph, array
from ramura.exporting.encoder.fused import write_fused
from ramura.exporting.encoder.quantization import int8_layers, measure_inputs
from ramura.exporting.tracing import trace_encoder
from ramura.model.encoders.families import family_of
from ramura.model.encoders.layers import lowest_layers
from ramura.model.encoders.pooling import encode_pieces
from ramura.model.storage import store
from ramura.pipeline.onnx_encoder import PackedGraphs, WindowGraphs
from ramura.support.errors import RamuraError, first_line

log = logging.getLogger(__name__)

# How far a graph's vectors may be from the encoder's, relative to their length.
_FLOAT_TOLERANCE = 0.001
# A fine-tuned half of XLM-R loses about 0.3 in F1 when it is 10% off.
_INT8_TOLERANCE = 0.15
# The errors that a traced int8 graph aims for, in turn. A lower one keeps more layers in float32.
_INT8_TARGETS = (0.04, 0.01)


Cuts = tuple[int, ...] | None


def write_encoder(
    encoder: Any,
    folder: Path,
    sample: Sequence[Batch],
    *,
    int8: bool,
    lowest: int = 0,
    pool_after: int = 0,
) -> Cuts:
    """Write graphs into a model folder until some are close enough. Gives ``Export.encoder_cuts``.

    ``sample`` is from ``sample_windows``, and ``lowest`` counts the segmenter's layers.
    """
    for cuts in _attempts(encoder, folder, sample, int8, lowest, pool_after):
        error = graph_error(encoder, folder, sample, cuts, lowest, pool_after)
        verdict = f"the graph's vectors are {error:.1%} away from the encoder's"
        if int8:
            log.info("in int8, %s", verdict)
        if error <= (_INT8_TOLERANCE if int8 else _FLOAT_TOLERANCE):
            return cuts
    raise _export_error(encoder, verdict)


def _attempts(
    encoder: Any, folder: Path, sample: Sequence[Batch], int8: bool, lowest: int, pool_after: int
) -> Iterator[Cuts]:
    """Write one set of graphs after another, the quickest first, and pause after each."""
    config, top = encoder.config, folder / store.ENCODER_GRAPH
    if parts := family_of(config).fused_parts(encoder):
        inputs = measure_inputs(encoder, sample, pool_after) if int8 else {}
        cuts = tuple(cut for cut in range(1, len(parts.layers)) if cut in (lowest, pool_after))
        lower, heads = [folder / store.lower_graph(cut) for cut in cuts], config.num_attention_heads
        for ends, path in zip(pairwise([0, *cuts, None]), [*lower, top], strict=True):
            write_fused(parts, slice(*ends), path, heads=heads, int8=int8, inputs=inputs)
        yield cuts
        if pool_after in cuts:
            return  # A traced graph cannot pool.
        for path in lower:
            path.unlink()
    log.info("tracing the %s encoder", config.model_type)
    traced = {top: encoder}
    if lowest:
        traced[folder / store.LOWEST_LAYERS_GRAPH] = lowest_layers(encoder, lowest)
    for quantized in int8_layers(encoder, sample[:-1], _INT8_TARGETS) if int8 else [{}]:
        try:
            for path, own in traced.items():
                graph = Graph(int8=int8)
                pieces = graph.input("pieces", "pieces", own.get_input_embeddings().embedding_dim)
                graph.save(path, graph.include(trace_encoder(own, quantized), pieces))
        except (OSError, MemoryError):
            raise
        except Exception as error:  # torch's exporter and ONNX's tools share no base class.
            raise _export_error(encoder, first_line(error.__cause__ or error)) from None
        yield None


def graph_error(
    encoder: Any, folder: Path, sample: Sequence[Batch], cuts: Cuts, lowest: int, pool_after: int
) -> float:
    """The worst relative error of the graphs' vectors, on short sentences or on a full window."""
    table, errors = encoder.get_input_embeddings(), []

    def expected(batch: Batch, layers: int) -> Any:
        ids, mask, starts = map(torch.from_numpy, (batch.ids, batch.mask, batch.word_starts))
        own, words = lowest_layers(encoder, layers) if layers else encoder, int(starts.sum(1).max())
        vectors = encode_pieces(own, ids, mask, starts, pool_after=pool_after, most_words=words)
        return array(vectors[mask > 0])

    def found(batch: Batch, layers: int) -> Any:
        return graphs.run(array(table(torch.from_numpy(batch.ids[batch.mask > 0]))), batch, layers)

    try:
        graphs = (
            WindowGraphs(folder, lowest) if cuts is None else PackedGraphs(folder, cuts, pool_after)
        )
        results = [
            (part, layers, np.concatenate([found(batch, layers) for batch in part]))
            for part in (sample[:-1], sample[-1:])
            for layers in {0, lowest}
        ]
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise _export_error(encoder, first_line(error)) from None
    for part, layers, vectors in results:
        wanted = np.concatenate([expected(batch, layers) for batch in part])
        errors.append(norm(vectors - wanted) / norm(wanted))
    return np.max(errors)


def _export_error(encoder: Any, cause: str) -> RamuraError:
    return RamuraError(
        f"cannot export this {encoder.config.model_type} encoder: {cause.rstrip('.')}. The model "
        "still runs as it is, and `ramura distil --encoder` can move it to another encoder"
    )
