"""A batch of sentences that the tasks are annotating, one task after another."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING, Any, TypeVar

from ramura.data.layers import NO_TAG, Confidence, Layer, Probabilities
from ramura.data.sentence import Sentence
from ramura.tasks.base.kept import marks
from ramura.tasks.base.prediction import Request

if TYPE_CHECKING:
    from ramura.tasks.tagging.choice import TagChoice

Value = TypeVar("Value")
Judged = dict[str, tuple[float | None, ...]]
"""By layer, the probability of each value that a sentence has, or ``None`` for a blank."""

# The key of a sentence's ``Judged`` in its ``extras``.
JUDGED = "judged"


class Drafts:
    """A list with an item for each word runs through all the sentences, one after another."""

    def __init__(
        self, sentences: Sequence[Sentence], request: Request, words: Iterable[Sequence[str]] = ()
    ) -> None:
        self.sentences, self.request = sentences, request
        self.lengths = [len(one.words) for one in sentences]
        self.starts = [0, *accumulate(self.lengths)]
        """The index of each sentence's first word, and then the number of words."""
        self.words = list(chain.from_iterable(words or (one.words for one in sentences)))
        """As the treebank would have typed them. The sentences keep them as they were written."""
        self.values: dict[str, list[str]] = {}
        """The predicted layers that have a value for each word. ``write`` adds one."""
        self.structures: dict[str, Iterable[Layer]] = {}
        """The other predicted layers, by sentence. A generator runs in the caller's thread."""
        self.probabilities: dict[str, Sequence[Probabilities]] = {}
        """By layer and then by sentence, if the request asks for them."""
        self.wholes: Sequence[float] = [1.0] * len(sentences)
        """The probability that each whole sentence is right."""
        self.judged: dict[str, Sequence[tuple[float | None, ...] | None]] = {}
        """What the tasks' ``given_probabilities`` found."""
        self.tag_choice: TagChoice | None = None
        """The tagger's scores, for a task that may overrule its choice."""

    def by_sentence(self, values: Sequence[Value]) -> list[tuple[Value, ...]]:
        return [tuple(values[start:end]) for start, end in pairwise(self.starts)]

    def given(self, layer: str) -> list[str]:
        """Each word's value in the input, or ``_``."""
        return [
            value
            for one in self.sentences
            for value in one.word_layers().get(layer) or (NO_TAG,) * len(one.words)
        ]

    def kept(self, layer: str) -> dict[int, str]:
        """The values of the input that must stay, by the index of their word."""
        given = self.given(layer) if self.request.keep else ()
        return {word: value for word, value in enumerate(given) if value != NO_TAG}

    def write(self, layer: str, values: list[str], shares: list[float] | None = None) -> None:
        """Set a value for each word, and its probability. A kept value stays, and is certain."""
        for word, value in self.kept(layer).items():
            values[word] = value
            if shares is not None:
                shares[word] = 1.0
        self.values[layer] = values
        if shares is not None:
            self.probabilities[layer] = self.by_sentence(shares)

    def judgements(
        self, layer: str, shares: Sequence[float | None]
    ) -> list[tuple[float | None, ...] | None]:
        """For ``given_probabilities``: by sentence, with ``None`` if it lacks the layer."""
        found = zip(self.sentences, self.by_sentence(shares), strict=True)
        return [own if layer in one.annotation() else None for one, own in found]

    def join(self, layer: str, windows: Sequence[tuple["Drafts", slice]]) -> None:
        """Set a layer of the one sentence from the drafts of its windows, and their own words."""
        values, shares, judged = list[str](), list[float](), list[float | None]()
        for window, own in windows:
            values += window.values[layer][own]
            if layer in window.probabilities:
                shares += window.probabilities[layer][0][own]
            if layer in window.judged:
                judged += (window.judged[layer][0] or ())[own]
        self.values[layer] = values
        self.probabilities[layer], self.judged[layer] = [tuple(shares)], [tuple(judged)]

    def without_scores(self) -> "Drafts":
        """Let go of the network's outputs, once every task has decoded."""
        self.tag_choice = None
        return self

    def finish(self, columns: Container[str]) -> Iterator[Sentence]:
        """The annotated sentences. ``columns`` says which layers are tags."""
        names = [*self.values, *self.structures]
        predicted = [*map(self.by_sentence, self.values.values()), *self.structures.values()]
        for number, (sentence, *found) in enumerate(zip(self.sentences, *predicted, strict=True)):
            layers = dict(zip(names, found, strict=True))
            fields: dict[str, Any] = marks(sentence, layers, keep=self.request.keep)
            fields["tags"] = {**sentence.tags, **{n: layers[n] for n in names if n in columns}}
            fields["confidence"] = self._confidence(number, columns)
            if self.request.judge:
                judged = {n: own[number] for n, own in self.judged.items() if own[number]}
                fields["extras"] = {**sentence.extras, JUDGED: judged}
            yield sentence.annotated(layers, **fields)

    def _confidence(self, number: int, columns: Container[str]) -> Confidence | None:
        if not self.request.confidence:
            return None
        found = {name: own[number] for name, own in self.probabilities.items()}
        of_tags = {name: own for name, own in found.items() if name in columns}
        others = {name: own for name, own in found.items() if name not in columns}
        return Confidence.of_layers(self.wholes[number], of_tags, others)
