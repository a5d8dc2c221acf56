"""An exported model's table of embeddings, which stays on disk."""

import os
import weakref
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ramura.model.storage import store

_CACHED_ROWS = 10_000


class EmbeddingFile:
    """Rows are read where the system can: mapping one would bring megabytes of others with it."""

    def __init__(self, folder: Path) -> None:
        self._scales = np.load(folder / store.EMBEDDING_SCALES)
        self._table = np.load(folder / store.EMBEDDINGS, mmap_mode="r")
        file = os.open(folder / store.EMBEDDINGS, os.O_RDONLY)
        weakref.finalize(self, os.close, file)
        self._row = lru_cache(_CACHED_ROWS)(partial(_read_row, file, self._table))

    def __getitem__(self, ids: NDArray[np.int64]) -> NDArray[np.float32]:
        rows = np.frombuffer(b"".join(map(self._row, ids.ravel().tolist())), self._table.dtype)
        return rows.reshape(*ids.shape, -1) * self._scales[ids]


def _read_row(file: int, table: np.memmap, number: int) -> bytes:
    if not hasattr(os, "pread"):
        return table[number].tobytes()
    return os.pread(file, table.strides[0], table.offset + number * table.strides[0])
