"""What passes between a back end and a task when a model predicts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ramura.data.layers import Confidence, Layer, Probabilities
from ramura.data.sentence import Sentence


class Request(NamedTuple):
    """What a caller asks for, beside the best answer."""

    confidence: bool = False
    function_tags: bool = False


@dataclass(slots=True)
class Logits:
    """One task's scores for one sentence, from one model or from each model of an ensemble.

    A member maps a name to a numpy array from the head's ``forward``, or to one of its scorers.
    """

    length: int
    members: Sequence[Mapping[str, Any]]

    def __call__(self, name: str, *pairs: Any) -> Any:
        """An array, or a scorer's result for the pairs of slots ``left[i]`` and ``right[i]``.

        An ensemble gives the mean, which is the geometric mean of its members' distributions.
        """
        found = [member[name](*pairs) if pairs else member[name] for member in self.members]
        return sum(found) / len(found) if found[1:] else found[0]

    def first(self) -> "Logits":
        """The first model's, for labels that the models of an ensemble need not share."""
        return Logits(self.length, self.members[:1])


class Draft:
    """A sentence that the tasks are annotating, one after another."""

    def __init__(self, sentence: Sentence, request: Request) -> None:
        self.sentence, self.request = sentence, request
        self.tags = dict(sentence.tags)
        self.layers: dict[str, Layer] = {}
        """The predicted layers that are not tag columns."""
        self.probabilities: dict[str, Probabilities] = {}
        """By layer, tag columns included. They are used only if the request asks for them."""
        self.probability = 1.0
        """That of the whole sentence."""

    def finish(self, **fields: Any) -> Sentence:
        """The annotated sentence, with new values for these other ``fields``."""
        confidence = self._confidence() if self.request.confidence else None
        return self.sentence.annotated(self.layers, tags=self.tags, confidence=confidence, **fields)

    def _confidence(self) -> Confidence:
        of_tags = {name: own for name, own in self.probabilities.items() if name in self.tags}
        others = {name: own for name, own in self.probabilities.items() if name not in self.tags}
        return Confidence.of_layers(self.probability, of_tags, others)
