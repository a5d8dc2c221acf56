"""What a trained model makes of the sentences that a student will learn from."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from ramura.model.storage.metadata import Metadata
from ramura.pipeline.batches import Batcher
from ramura.pipeline.loading import load_splitter
from ramura.pipeline.torch_backend import TorchBackend
from ramura.tasks.base.head import Encoded
from ramura.training.engine.progress import Meter

log = logging.getLogger(__name__)

_SENTENCES_AT_ONCE = 1000


class Teacher:
    """The teacher's encoder reads each sentence once, and is then dropped.

    Its word vectors wait in a nameless file in ``workspace``, and its heads score them on demand:
    the scores of all spans would be far larger.
    """

    def __init__(
        self, folder: Path, metadata: Metadata, sentences: Sequence[Sequence[str]], workspace: Path
    ) -> None:
        backend = TorchBackend.load(folder, metadata, None)
        splitter, network = load_splitter(folder, metadata), backend.network
        self.heads = network.heads.requires_grad_(False)
        self._borders = np.cumsum([0, *(len(words) + 2 for words in sentences)])

        log.info("the teacher is reading %d sentences", len(sentences))
        batcher = Batcher(backend, splitter)
        meter = Meter(done=0, total=len(sentences), slow_advice=None)
        workspace.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=workspace) as file, meter.shown():
            for first in range(0, len(sentences), _SENTENCES_AT_ONCE):
                some = sentences[first : first + _SENTENCES_AT_ONCE]
                vectors = batcher.start(some, backend.vectors)()
                file.writelines(one.astype(np.float16).tobytes() for one in vectors)
                meter.advance(len(some), "teacher")
            file.flush()
            self._vectors = np.memmap(file, np.float16, "r").reshape(self._borders[-1], -1)

    def encoded(self, sentences: Sequence[int]) -> Encoded:
        device = next(self.heads.parameters()).device
        rows = [
            torch.from_numpy(self._vectors[slice(*self._borders[i : i + 2])].astype(np.float32))
            for i in sentences
        ]
        words = torch.cat([row[1:-1] for row in rows]).to(device)
        grid = pad_sequence(rows, batch_first=True).to(device)
        return Encoded(grid, words, [len(row) - 2 for row in rows])
