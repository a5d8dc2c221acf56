"""Running an exported model with ONNX Runtime, and without torch.

The shared layers run on one sentence at a time, since an int8 LSTM scales its activations by the
range of all that it is given. The word tasks' heads and their scorers take a whole batch.
"""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramura.data.subwords.batch import Batch
from ramura.model.storage import store
from ramura.model.storage.metadata import Metadata
from ramura.pipeline.backend import Backend
from ramura.pipeline.onnx_encoder import OnnxEncoder, Vectors
from ramura.pipeline.session import open_session
from ramura.support.errors import UsageError
from ramura.tasks.base.prediction import Logits
from ramura.tasks.base.task import Task, WordTask


def cores() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class OnnxBackend(Backend):
    def __init__(self, folder: Path, metadata: Metadata, device: str | None = None) -> None:
        if device not in (None, "cpu"):
            raise UsageError(f"an exported model runs on the CPU; for {device}, give the original")
        assert metadata.export
        self.shape, self._tasks, self._graphs = (
            metadata.architecture,
            metadata.tasks,
            metadata.export.heads,
        )
        self.batch_pieces = 512
        self.workers = cores()
        self.buffer_words = 2000 * self.workers
        with store.loading_with("onnxruntime", folder):
            self._encoder = OnnxEncoder(folder, metadata)
            names = [store.HEADS_GRAPH]
            names += [name for t in self._tasks.with_heads for name in self._graphs[t.key].scorers]
            names += [task.head_name for task in self._tasks.text_heads]
            self._sessions = {
                name: open_session(folder / store.graph_file(name, metadata.number))
                for name in names
            }
            if not any(graphs.holds_shared_layers for graphs in self._graphs.values()):
                self._sessions[store.SHARED_GRAPH] = open_session(folder / store.SHARED_GRAPH)

    def logits(self, batch: Batch, tasks: Sequence[WordTask]) -> list[Logits]:
        sentences, heads = self._inputs(batch, 0), self._sessions[store.HEADS_GRAPH]
        if store.SHARED_GRAPH in self._sessions:
            outputs = iter(
                heads.run(None, {"words": _stacked([one["words"] for one in sentences])})
            )
        else:
            outputs = map(_stacked, zip(*(heads.run(None, one) for one in sentences), strict=True))
        found = {}
        for task in self._tasks.annotators:
            graphs = self._graphs[task.key]
            tables = {name: next(outputs) for name in graphs.outputs}
            scorers = {name: partial(self._score, name, tables) for name in graphs.scorers}
            found[task.name] = Logits(batch.lengths, tables | scorers)
        return [found[task.name] for task in tasks]

    def window_logits(self, batch: Batch, task: Task) -> list[Logits]:
        graphs, found = self._graphs[task.key], []
        windows = self._inputs(batch, task.encoder_layers)
        for length, inputs in zip(batch.lengths, windows, strict=True):
            outputs = self._sessions[task.head_name].run(None, inputs)
            tables = dict(zip(graphs.outputs, outputs, strict=True))
            scorers = {name: partial(self._score_rows, name, tables) for name in graphs.scorers}
            found.append(Logits([length], tables | scorers))
        return found

    def _inputs(self, batch: Batch, layers: int) -> list[dict[str, NDArray[Any]]]:
        """What the heads take for each sentence, over so many of the encoder's layers or all."""
        grids: dict[str, NDArray[Any]] = {"words": self._encoder.words(batch, layers)}
        if self.shape.letter_width and not layers:
            grids["letters"] = batch.letters()
        sentences = [
            {name: grid[row, : length + 2] for name, grid in grids.items()}
            for row, length in enumerate(batch.lengths)
        ]
        if layers or not (shared := self._sessions.get(store.SHARED_GRAPH)):
            return sentences
        return [{"words": shared.run(None, one)[0]} for one in sentences]

    def _score(
        self, name: str, tables: dict[str, Vectors], sentences: Any, left: Any, right: Any
    ) -> Vectors:
        first = sentences * next(iter(tables.values())).shape[1]
        rows = {key: table.reshape(-1, *table.shape[2:]) for key, table in tables.items()}
        return self._score_rows(name, rows, first + left, first + right)

    def _score_rows(self, name: str, tables: dict[str, Vectors], left: Any, right: Any) -> Vectors:
        session, given = self._sessions[name], {"left": left, "right": right, **tables}
        return session.run(None, {one.name: given[one.name] for one in session.get_inputs()})[0]


def _stacked(tables: Sequence[Vectors]) -> Vectors:
    """The sentences' tables as one, each padded with zeros to the shape of the largest."""
    grid = np.zeros((len(tables), *max(table.shape for table in tables)), np.float32)
    for row, table in zip(grid, tables, strict=True):
        row[: table.shape[0], : table.shape[1]] = table
    return grid
