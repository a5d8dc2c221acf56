"""The torch half of a task: the layers that turn word vectors into logits, and their loss."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from torch import Tensor, nn


class Encoded(NamedTuple):
    """A batch's word vectors. A sentence of n words has n + 2 slots: a start, its words, a stop."""

    grid: Tensor
    """(sentences, slots, width), padded to the longest sentence."""
    words: Tensor
    """(words, width): the same vectors without start, stop or padding."""
    lengths: list[int]


class Head(nn.Module):
    """``forward`` and ``score`` are traced to ONNX, so they must not branch on a tensor's values.

    In an int8 export, a linear layer stays in float32 if it is named ``output``.
    """

    loss_per_word: ClassVar[bool] = False
    """If true, the loss is divided by the mean length of the training sentences."""

    def forward(self, vectors: Tensor) -> dict[str, Tensor]:
        """From a batch's grid to its logits, and the tables that ``score`` reads.

        Each is (sentences, slots, ...), and padding must not change a sentence's own slots.
        A segmenter's head is given one window at a time, as (slots, width).
        """
        raise NotImplementedError

    def scorers(self) -> list[str]:
        """The names of scores over pairs of slots, which are too many to work out all at once."""
        return []

    def score(self, name: str, left: Tensor, right: Tensor, tables: Mapping[str, Tensor]) -> Tensor:
        """One scorer's (pairs, labels), from ``forward``'s tables with their sentences joined."""
        raise NotImplementedError

    def loss(self, encoded: Encoded, targets: Sequence[Any]) -> dict[str, Tensor]:
        """Named terms, each weighted and summed over the batch. A target can be ``None``."""
        raise NotImplementedError

    def batch_logits(self, encoded: Encoded) -> list[Tensor]:
        """For distillation: the logits that ``divergence`` compares. By default there are none."""
        return []

    def divergence(
        self, student: Sequence[Tensor], teacher: Sequence[Tensor], lengths: list[int]
    ) -> dict[str, Tensor]:
        """KL(teacher ‖ student), named and weighted as the term of ``loss`` that it joins."""
        return {}


def label_divergence(student: Tensor, teacher: Tensor) -> Tensor:
    """KL(teacher ‖ student) between rows of logits, summed."""
    ours, theirs = student.float().log_softmax(-1), teacher.float().log_softmax(-1)
    return nn.functional.kl_div(ours, theirs, reduction="sum", log_target=True)
