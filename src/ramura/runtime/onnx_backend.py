"""Running an exported model with ONNX Runtime, and without torch.

Each sentence runs alone, on one core. That wastes nothing on padding, and keeps int8 results the
same in any company: activations are scaled by their range, which a batch would share.
"""

import os
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramura.errors import UsageError, first_line
from ramura.graphs.session import open_session
from ramura.memory import is_out_of_memory
from ramura.model.annotation import Annotation
from ramura.runtime.embeddings import EmbeddingFile
from ramura.runtime.logits import Logits, Scores, annotate
from ramura.storage import store
from ramura.storage.metadata import Metadata
from ramura.structs.layout import Indices
from ramura.subwords.batch import Batch

Vectors = NDArray[np.float32]


def _cores() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class OnnxBackend:
    def __init__(self, folder: Path, metadata: Metadata, device: str | None = None) -> None:
        if device not in (None, "cpu"):
            raise UsageError(f"an exported model runs on the CPU; for {device}, give the original")
        self.shape, self.inventory = metadata.architecture, metadata.inventory
        self.batch_pieces = 0
        self.workers = _cores()
        self.buffer_words = 200 * self.workers
        try:
            self._embeddings = EmbeddingFile(folder)
            self._encoder = open_session(folder / store.ENCODER_GRAPH)
            self._heads = open_session(folder / store.HEADS_GRAPH)
            layers = {
                store.SPANS_GRAPH: self.inventory.chains,
                store.FUNCTIONS_GRAPH: self.inventory.functions,
            }
            self._spans = [open_session(folder / name) for name in layers if layers[name]]
            if self.inventory.segmentation:
                self._gaps = open_session(folder / store.GAPS_GRAPH)
        except Exception as error:  # ONNX Runtime's errors share no base class.
            if is_out_of_memory(error):
                raise
            raise store.damaged(folder, first_line(error)) from None

    def decode(self, batch: Batch, *, parse: bool) -> list[Annotation]:
        return [annotate(logits, self.inventory) for logits in self.logits(batch, parse=parse)]

    def logits(self, batch: Batch, *, parse: bool) -> list[Logits]:
        (length,) = batch.lengths
        outputs = self._heads.run(None, self._inputs(batch))
        columns = len(self.inventory.tags)

        def score(graph: Any, left: Indices, right: Indices) -> Scores:
            inputs = dict(zip(store.FENCEPOST_TABLES, outputs[columns:], strict=False))
            return graph.run(None, inputs | {"left": left, "right": right})[0]

        tags = [scores[1:-1] for scores in outputs[:columns]]
        return [Logits(length, tags, *(partial(score, graph) for graph in self._spans if parse))]

    def gap_scores(self, batch: Batch) -> list[Scores]:
        return self._gaps.run(None, self._inputs(batch))

    def _inputs(self, batch: Batch) -> dict[str, Any]:
        letters = {"letters": batch.letters()[0]} if self.shape.letter_width else {}
        return {"words": self._words(batch), **letters}

    def _words(self, batch: Batch) -> Vectors:
        """One sentence's vectors, of shape (words + 2, width). Its windows have no padding."""
        embedded = self._embeddings[batch.ids]
        pieces = np.concatenate([self._encoder.run(None, {"pieces": row})[0] for row in embedded])
        slots, firsts = np.unique(batch.targets, return_index=True)
        words = np.zeros((batch.lengths[0] + 2, pieces.shape[1]), np.float32)
        words[slots] = np.add.reduceat(pieces[batch.sources] * batch.weights[:, None], firsts)
        return words
