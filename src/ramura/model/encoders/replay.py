"""Predicting small batches on a GPU by replaying CUDA graphs.

Python takes longer to start a small batch's hundreds of kernels than a GPU takes to run them. So
such a batch is padded to one of a few shapes, whose kernels are recorded once and started together.
"""

import logging
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from ramura.model.encoders.families import family_of
from ramura.model.encoders.loading import usable_window
from ramura.model.encoders.pooling import encode_pieces
from ramura.support.errors import first_line, is_out_of_memory

log = logging.getLogger(__name__)

# A larger batch keeps the GPU busy as it is, and padding it would only add work.
_MOST_PIECES = 4096
_FEWEST_COLUMNS = 16
# A process can record only one graph at a time, and a graph can hold only one batch.
_LOCK = threading.Lock()


class _Recording(NamedTuple):
    """A graph always reads and writes the same memory."""

    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    output: Tensor


class Replay:
    """Called like ``encode_pieces``, with one encoder or its lowest layers, in inference mode."""

    def __init__(self, device: torch.device) -> None:
        self._recordings: dict[tuple[int, int, int], _Recording] = {}
        self._memory, self._stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream(device)
        self._works = True

    def __call__(self, encoder: Any, *arrays: Tensor, pool_after: int, most_words: int) -> Tensor:
        encode = partial(encode_pieces, encoder, pool_after=pool_after)
        rows, columns = arrays[0].shape
        height = _power_of_two(rows)
        width = min(_power_of_two(max(columns, _FEWEST_COLUMNS)), usable_window(encoder))
        if not self._works or height * width > _MOST_PIECES:
            return encode(*arrays, most_words=most_words)
        padded = [pad(one, (0, width - columns, 0, height - rows)) for one in arrays]
        key = (encoder.config.num_hidden_layers, height, width)
        with _LOCK, torch.cuda.device(arrays[0].device):
            if key not in self._recordings:
                try:
                    self._recordings[key] = self._record(partial(encode, most_words=width), padded)
                except RuntimeError as error:
                    if is_out_of_memory(error):
                        raise
                    log.warning("going on without CUDA graphs: %s", first_line(error))
                    self._works = False
                    return encode(*arrays, most_words=most_words)
            graph, inputs, output = self._recordings[key]
            for own, given in zip(inputs, padded, strict=True):
                own.copy_(given)
            graph.replay()
            return output[:rows, :columns].clone()  # All of the graphs share their memory.

    def _record(self, encode: Callable[..., Tensor], inputs: list[Tensor]) -> _Recording:
        graph, stream = torch.cuda.CUDAGraph(), self._stream
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            encode(*inputs)  # Libraries set themselves up on first use, which cannot be recorded.
            # Other threads may go on using the GPU meanwhile.
            with torch.cuda.graph(graph, self._memory, stream, capture_error_mode="thread_local"):
                return _Recording(graph, inputs, encode(*inputs))


def replay_for(encoder: Any) -> Replay | None:
    """``None`` off a GPU, and for an encoder whose steps may depend on more than a shape."""
    known = family_of(encoder.config).fused_parts(encoder) is not None
    return Replay(encoder.device) if known and encoder.device.type == "cuda" else None


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
