"""What a pipeline needs from whatever runs its model."""

from typing import Protocol

from ramura.model.annotation import Annotation
from ramura.runtime.logits import Logits, Scores
from ramura.storage.metadata import Architecture, Inventory
from ramura.subwords.batch import Batch


class Backend(Protocol):
    shape: Architecture
    inventory: Inventory
    batch_pieces: int
    """The most pieces in a batch of several sentences. It falls if memory runs out."""
    buffer_words: int
    """Input is read, and sorted by length, this many words at a time."""
    workers: int
    """Threads that run batches while the caller reads and writes. With 0, the caller runs them."""

    def decode(self, batch: Batch, *, parse: bool) -> list[Annotation]: ...

    def logits(self, batch: Batch, *, parse: bool) -> list[Logits]: ...

    def gap_scores(self, batch: Batch) -> list[Scores]:
        """For each window of atoms, (atoms, features, kinds)."""
