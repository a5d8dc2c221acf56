"""Running an exported model with ONNX Runtime, and without torch.

Each sentence runs alone, on one core. That wastes nothing on padding, and an int8 result does not
depend on other sentences: activations are scaled by their range, which a batch would share.
A batch shares only the work around the graphs.
"""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ramura.data.subwords.batch import Batch
from ramura.model.storage import store
from ramura.model.storage.metadata import Metadata
from ramura.pipeline.backend import Backend
from ramura.pipeline.onnx_encoder import OnnxEncoder, Vectors
from ramura.pipeline.session import open_session
from ramura.support.errors import UsageError, first_line, is_out_of_memory
from ramura.tasks.base.prediction import Logits
from ramura.tasks.base.task import Task, TextTask


def _cores() -> int:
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
        self.batch_pieces = 400
        self.workers = _cores()
        self.buffer_words = 1000 * self.workers
        try:
            self._encoder = OnnxEncoder(folder, metadata)
            names = [store.HEADS_GRAPH]
            names += [name for t in self._tasks.values() for name in self._graphs[t.key].scorers]
            names += [self._tasks.segmenter.head_name] if self._tasks.segmenter else []
            self._sessions = {
                name: open_session(folder / store.graph_file(name, metadata.number))
                for name in names
            }
        except Exception as error:  # ONNX Runtime's errors share no base class.
            if is_out_of_memory(error):
                raise
            raise store.damaged(folder, first_line(error)) from None

    def logits(self, batch: Batch, tasks: Sequence[Task]) -> list[list[Logits]]:
        alone = tasks[0].encoder_layers
        grids: dict[str, NDArray[Any]] = {"words": self._encoder.words(batch, alone)}
        if self.shape.letter_width and not alone:
            grids["letters"] = batch.letters()
        return [
            self._logits({name: grid[row, : length + 2] for name, grid in grids.items()}, tasks)
            for row, length in enumerate(batch.lengths)
        ]

    def _logits(self, inputs: dict[str, Any], tasks: Sequence[Task]) -> list[Logits]:
        splits = isinstance(tasks[0], TextTask)
        session = self._sessions[tasks[0].head_name if splits else store.HEADS_GRAPH]
        outputs = iter(session.run(None, inputs))
        found = {}
        for task in tasks if splits else self._tasks.annotators:
            graphs = self._graphs[task.key]
            tables = {name: next(outputs) for name in graphs.outputs}
            scorers = {name: partial(self._score, name, tables) for name in graphs.scorers}
            found[task.name] = Logits(len(inputs["words"]) - 2, [tables | scorers])
        return [found[task.name] for task in tasks]

    def _score(self, name: str, tables: dict[str, Vectors], left: Any, right: Any) -> Vectors:
        session, given = self._sessions[name], {"left": left, "right": right, **tables}
        return session.run(None, {one.name: given[one.name] for one in session.get_inputs()})[0]
