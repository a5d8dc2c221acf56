"""Where each span lies in a packed array."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]


def span_count(length: int) -> int:
    return length * (length + 1) // 2


@dataclass(frozen=True)
class SpanLayout:
    """``sentence``, ``start`` and ``end`` have an entry for each span of a batch."""

    lengths: Indices
    offsets: Indices
    sentence: Indices
    start: Indices
    end: Indices

    @classmethod
    def of(cls, lengths: Sequence[int]) -> "SpanLayout":
        counts = [span_count(length) for length in lengths]
        start, end = np.concatenate([np.triu_indices(n + 1, k=1) for n in lengths], axis=1)
        return cls(
            lengths=np.array(lengths, dtype=np.int64),
            offsets=np.cumsum([0, *counts], dtype=np.int64),
            sentence=np.repeat(np.arange(len(lengths), dtype=np.int64), counts),
            start=start.astype(np.int64),
            end=end.astype(np.int64),
        )

    def index(self, sentence: int, start: int, end: int) -> int:
        length = int(self.lengths[sentence])
        before = span_count(length) - span_count(length - start)
        return int(self.offsets[sentence]) + before + end - start - 1
