"""What a back end gives a task when a model predicts: its logits for a batch of sentences."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Request(NamedTuple):
    """What a caller asks for, beside the best answer."""

    confidence: bool = False
    function_tags: bool = False
    keep: bool = False
    """Fill only what the sentences leave blank."""
    judge: bool = False
    """Also give the probability of each value that the sentences already have."""


class Logits:
    """One task's scores for a batch. ``outputs`` has its head's tables and scorers, by name."""

    def __init__(self, lengths: Sequence[int], outputs: Mapping[str, Any]) -> None:
        self.lengths, self._outputs = lengths, outputs

    def __call__(self, name: str, *pairs: Any) -> Any:
        """A table as the head's ``forward`` gave it, or a scorer's row for each of some pairs.

        The pairs are three arrays: a sentence, and two of its slots. A segmenter's logits are
        those of one window, so its pairs have no sentence.
        """
        return self._outputs[name](*pairs) if pairs else self._outputs[name]

    def words(self, name: str) -> Any:
        """A table's rows for the batch's words, one sentence after another."""
        from ramura.tasks.base.arrays import word_slots  # Scoring must start without numpy.

        return self(name)[word_slots(tuple(self.lengths))]

    def first(self) -> "Logits":
        """The first model's, for labels that the models of an ensemble need not share."""
        return self


def temperature(calibration: Mapping[str, float], name: str) -> float:
    """What calibration divides these scores by: their own value, or else the whole task's."""
    return calibration.get(name, calibration.get("temperature", 1.0))
