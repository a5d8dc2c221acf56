"""The encoder of an exported model: from a batch of pieces to word vectors, without torch.

A batch's windows are packed end to end, so that each matrix product has many rows and no padding.
Attention stays within a window, and no int8 scale is shared by two rows unless it was fixed at
export. So a sentence's vectors do not depend on its neighbours.
"""

import os
import weakref
from collections.abc import Sequence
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
        assert metadata.export
        self._embeddings = EmbeddingFile(folder)
        cuts, segmenter = metadata.export.encoder_cuts, metadata.tasks.segmenter
        self._graphs = (
            WindowGraphs(folder, segmenter.encoder_layers if segmenter else 0)
            if cuts is None
            else PackedGraphs(folder, cuts, metadata.architecture.pool_after_layer)
        )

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


class PackedGraphs:
    """An encoder as a chain of graphs, cut after the layers that are listed in ``cuts``."""

    def __init__(self, folder: Path, cuts: Sequence[int], pool_after: int) -> None:
        self._lower = {cut: open_session(folder / store.lower_graph(cut)) for cut in cuts}
        self._top, self._pool_after = open_session(folder / store.ENCODER_GRAPH), pool_after

    def run(self, pieces: Vectors, batch: Batch, layers: int = 0) -> Vectors:
        """From the batch's embedded pieces to their vectors, both (pieces, width)."""
        sizes = batch.mask.sum(1)
        owners: Integers | slice = slice(None)
        for cut, session in self._lower.items():
            (pieces,) = session.run(None, {"pieces": pieces, "sizes": sizes})
            if cut == layers:
                return pieces[owners]
            if cut == self._pool_after:
                starts = batch.word_starts[batch.mask > 0]
                sizes, owners = batch.word_starts.sum(1), np.cumsum(starts) - 1
                pieces = _sum_runs(pieces, np.flatnonzero(starts))
                pieces /= np.bincount(owners)[:, None].astype(np.float32)
        return self._top.run(None, {"pieces": pieces, "sizes": sizes})[0][owners]


class WindowGraphs:
    """Graphs that take one window at a time: traced ones, and all before format version 3."""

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
