"""The encoder of an exported model: from a batch of pieces to word vectors, without torch."""

import os
import weakref
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ramura.data.subwords.batch import Batch, Integers
from ramura.model.storage import store
from ramura.model.storage.metadata import Metadata
from ramura.pipeline.session import open_session

Vectors = NDArray[np.float32]

_CACHED_ROWS = 10_000


class OnnxEncoder:
    def __init__(self, folder: Path, metadata: Metadata) -> None:
        self._embeddings = EmbeddingFile(folder)
        segmenter = metadata.tasks.segmenter
        self._graphs = WindowGraphs(folder, segmenter.encoder_layers if segmenter else 0)

    def words(self, batch: Batch, layers: int = 0) -> Vectors:
        """Word vectors of shape (sentences, longest + 2, width), zero past each stop slot.

        ``layers`` is the segmenter's number of layers. With 0, or more than there are, all run.
        """
        pieces = self._graphs.run(self._embeddings[batch.ids[batch.mask > 0]], batch, layers)
        terms = pieces[np.cumsum(batch.mask)[batch.sources] - 1]
        terms *= batch.weights[:, None]
        firsts = np.flatnonzero(np.diff(batch.targets, prepend=-1))
        grid = np.zeros((len(batch.lengths), max(batch.lengths) + 2, terms.shape[1]), np.float32)
        grid.reshape(-1, terms.shape[1])[batch.targets[firsts]] = _sum_runs(terms, firsts)
        return grid


class WindowGraphs:
    """Graphs that take one window at a time."""

    def __init__(self, folder: Path, lowest: int) -> None:
        self._whole = open_session(folder / store.ENCODER_GRAPH)
        self._lower = {lowest: open_session(folder / store.LOWEST_LAYERS_GRAPH)} if lowest else {}

    def run(self, pieces: Vectors, batch: Batch, layers: int = 0) -> Vectors:
        """From the batch's embedded pieces to their vectors, both (pieces, width)."""
        session = self._lower.get(layers, self._whole)
        windows = np.split(pieces, batch.mask.sum(1).cumsum()[:-1])
        return np.concatenate([session.run(None, {"pieces": one})[0] for one in windows])


def _sum_runs(rows: Vectors, firsts: Integers) -> Vectors:
    """The sum of each run of rows, given where each starts. ``np.add.reduceat`` is far slower."""
    sums, sizes = rows[firsts], np.diff(firsts, append=len(rows))
    for offset in range(1, sizes.max()):
        longer = np.flatnonzero(sizes > offset)
        sums[longer] += rows[firsts[longer] + offset]
    return sums


class EmbeddingFile:
    """The table of embeddings, which stays on disk.

    Rows are read where the system can: mapping one would bring megabytes of others with it.
    """

    def __init__(self, folder: Path) -> None:
        self._scales = np.load(folder / store.EMBEDDING_SCALES)
        self._table = np.load(folder / store.EMBEDDINGS, mmap_mode="r")
        file = os.open(folder / store.EMBEDDINGS, os.O_RDONLY)
        weakref.finalize(self, os.close, file)
        self._row = lru_cache(_CACHED_ROWS)(partial(_read_row, file, self._table))

    def __getitem__(self, ids: Integers) -> Vectors:
        rows = np.frombuffer(b"".join(map(self._row, ids.ravel().tolist())), self._table.dtype)
        return rows.reshape(*ids.shape, -1) * self._scales[ids]


def _read_row(file: int, table: np.memmap, number: int) -> bytes:
    if not hasattr(os, "pread"):
        return table[number].tobytes()
    return os.pread(file, table.strides[0], table.offset + number * table.strides[0])
