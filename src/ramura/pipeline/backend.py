"""What a pipeline needs from whatever runs its model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from ramura.data.subwords.batch import Batch
from ramura.model.storage.metadata import Architecture
from ramura.tasks.base.prediction import Logits, Request
from ramura.tasks.base.task import Task, WordTask


class Backend(ABC):
    shape: Architecture
    batch_pieces: int
    """The most subwords in a batch of several sentences. It falls if memory runs out."""
    buffer_words: int
    """Input is read, and sorted by length, this many words at a time."""
    workers: int
    """Threads that run batches while the caller reads and writes. With 0, the caller runs them."""

    @abstractmethod
    def logits(self, batch: Batch, tasks: Sequence[Task]) -> list[list[Logits]]:
        """For each sentence, the logits of each task: some word tasks, or else the segmenter."""

    def predict(self, batch: Batch, tasks: Sequence[WordTask], request: Request) -> list[Any]:
        """For each sentence, the prediction of each task."""
        return [decode(tasks, own, request) for own in self.logits(batch, tasks)]


def decode(tasks: Sequence[WordTask], logits: Sequence[Logits], request: Request) -> list[Any]:
    return [task.decode(own, request) for task, own in zip(tasks, logits, strict=True)]
