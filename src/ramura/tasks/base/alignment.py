"""Gold and predicted sentences with their words paired: the input of every metric."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from ramura.data.sentence import Sentence
from ramura.data.tree import Span
from ramura.tasks.base.metric_counts import Accuracy, BySentence

T = TypeVar("T")


class TokenSpan(NamedTuple):
    """The offsets of a token in the text."""

    start: int
    end: int
    multiword: bool


@dataclass(frozen=True)
class Side:
    """The gold or the predicted sentences. Their words are numbered from 0, through all of them."""

    sentences: Sequence[Sentence]
    places: Sequence[Span]
    """Each word's span, on a scale that both sides share. A deleted word's span is empty."""
    tokens: Sequence[TokenSpan] = ()
    """From raw text, the token that each word belongs to."""

    def values(self, layer: Callable[[Sentence], Sequence[T] | None]) -> list[T | None]:
        """What ``layer`` gives for each word, or ``None`` where a sentence lacks the layer."""
        values: list[T | None] = []
        for sentence in self.sentences:
            values += layer(sentence) or [None] * len(sentence.words)
        return values

    def numbered(self) -> Iterator[tuple[int, Sentence]]:
        """Each sentence, after the number of its first word."""
        first = 0
        for sentence in self.sentences:
            yield first, sentence
            first += len(sentence.words)


@dataclass(frozen=True)
class Alignment:
    """Given gold words, one sentence a side. From raw text, all the sentences of the text."""

    gold: Side
    predicted: Side
    matches: Mapping[int, int]
    """From the number of a predicted word to that of the same gold word, if there is one."""
    raw: bool = False
    failed: bool = False
    """Whether the system gave no usable answer. The predicted side then has no annotation."""
    index: int = 0
    """How many gold sentences came before these."""

    def scored(self, truths: Sequence[object]) -> tuple[list[int], list[int]]:
        """The gold and the predicted words that count, given each gold word's answer.

        A gold word counts unless it is deleted or its answer is ``None``. A predicted word counts
        if its gold word does; one without a match goes by the gold word that it starts in.
        """
        places = self.gold.places
        counts = [t is not None and a < b for t, (a, b) in zip(truths, places, strict=True)]
        starts = [start for start, _ in places]
        predicted = [
            word
            for word, (start, end) in enumerate(self.predicted.places)
            if start < end and counts[self.matches.get(word, bisect_right(starts, start) - 1)]
        ]
        return [word for word, counted in enumerate(counts) if counted], predicted

    def accuracy(self, truths: Sequence[object], answers: Sequence[object]) -> Accuracy:
        """Compare a value for each gold word with a value for each predicted word."""
        gold, predicted = self.scored(truths)
        matches = self.matches
        right = [at for at in predicted if at in matches and truths[matches[at]] == answers[at]]
        rows = self.by_sentence(right, gold)
        return Accuracy(len(right), len(gold), len(predicted) if self.raw else None, rows)

    def by_sentence(
        self, right: Iterable[int], gold: Iterable[int], predicted: Iterable[int] | None = None
    ) -> BySentence:
        """Count three lists of words by gold sentence. ``right`` holds predicted words.

        Without ``predicted``, the gold count stands in for it, so that F1 equals accuracy.
        """
        ends = self.sentence_ends()

        def count(side: Side, words: Iterable[int]) -> Counter[int]:
            return Counter(bisect_right(ends, side.places[word][0]) for word in words)

        matched = count(self.gold, (self.matches[word] for word in right))
        truths = count(self.gold, gold)
        answers = truths if predicted is None else count(self.predicted, predicted)
        return {self.index + at: (matched[at], truths[at], answers[at]) for at in truths | answers}

    def sentence_ends(self) -> list[int]:
        """The place where each gold sentence gives way to the next."""
        return [self.gold.places[first][0] for first, _ in self.gold.numbered() if first]
