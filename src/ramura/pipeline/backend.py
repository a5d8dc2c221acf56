"""What a pipeline needs from whatever runs its model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from ramura.data.subwords.batch import Batch
from ramura.model.storage.metadata import Architecture
from ramura.tasks.base.prediction import Logits
from ramura.tasks.base.task import Task, WordTask


class Backend(ABC):
    shape: Architecture
    batch_pieces: int
    """The most subwords in a batch of several sentences. It falls if memory runs out."""
    buffer_words: int
    """Input is read, and sorted by length, this many words at a time."""
    workers: int
    """Threads that run batches while the caller reads and writes. With 0, the caller runs them."""

    def running(self) -> AbstractContextManager[None]:
        """Surrounds all the work on a batch, its decoding included."""
        return nullcontext()

    @abstractmethod
    def logits(self, batch: Batch, tasks: Sequence[WordTask]) -> list[Logits]:
        """For each task, its logits for the whole batch. They stay on the model's device."""

    @abstractmethod
    def window_logits(self, batch: Batch, task: Task) -> list[Logits]:
        """For each window of text in the batch, a segmenter's logits, on the host."""
