"""An exported model's table of embeddings, which stays on disk."""

import os
import weakref
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ramura.storage import store


class EmbeddingFile:
    """Rows are read where the system can: mapping one would bring megabytes of others with it."""

    def __init__(self, folder: Path) -> None:
        self._scales = np.load(folder / store.EMBEDDING_SCALES)
        self._table = np.load(folder / store.EMBEDDINGS, mmap_mode="r")
        self._file = os.open(folder / store.EMBEDDINGS, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)

    def __getitem__(self, ids: NDArray[np.int64]) -> NDArray[np.float32]:
        table = self._table
        if not hasattr(os, "pread"):
            return np.asarray(table[ids]) * self._scales[ids]
        size = table.strides[0]
        places = (table.offset + ids.ravel() * size).tolist()
        rows = np.frombuffer(b"".join(os.pread(self._file, size, at) for at in places), table.dtype)
        return rows.reshape(*ids.shape, -1) * self._scales[ids]
