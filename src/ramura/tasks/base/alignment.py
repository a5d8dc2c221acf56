"""Gold and predicted sentences with their words paired: the input of every metric."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, count
from operator import ne
from typing import Any, NamedTuple, TypeVar

from ramura.data.sentence import Sentence
from ramura.data.tree import Span
from ramura.tasks.base.metric_counts import Accuracy, BySentence

T = TypeVar("T")
Form = Callable[[Any], object]
"""Gives the part of a value that is compared, such as a relation without its subtype."""


class TokenSpan(NamedTuple):
    """The offsets of a token in the text."""

    start: int
    end: int
    multiword: bool


@dataclass(slots=True)
class Side:
    """The gold or the predicted sentences. Their words are numbered from 0, through all of them."""

    sentences: Sequence[Sentence]
    places: Sequence[Span]
    """Each word's span, on a scale that both sides share. A deleted word's span is empty."""
    tokens: Sequence[TokenSpan] = ()
    """From raw text, the token that each word belongs to."""

    def values(self, layer: Callable[[Sentence], Sequence[T] | None]) -> Sequence[T | None]:
        """What ``layer`` gives for each word, or ``None`` where a sentence lacks the layer."""
        if len(self.sentences) == 1:
            return tuple(layer(self.sentences[0]) or [None] * len(self.places))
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


@dataclass(slots=True)
class Alignment:
    """Given gold words, one sentence a side. From raw text, the sentences of a stretch of it."""

    gold: Side
    predicted: Side
    matches: Mapping[int, int]
    """From the number of a predicted word to that of the same gold word, if there is one."""
    raw: bool = False
    failed: bool = False
    """Whether the system gave no usable answer. The predicted side then has no annotation."""
    index: int = 0
    """How many gold sentences came before these."""
    plain: bool = False
    """Whether each side is one sentence, with the same words and none deleted."""

    def scored(self, truths: Sequence[object]) -> tuple[Collection[int], Collection[int]]:
        """The gold and the predicted words that count, given each gold word's answer.

        A gold word counts unless it is deleted or its answer is ``None``. A predicted word counts
        if its gold word does; one without a match goes by the gold word that it starts in.
        """
        if self.plain and None not in truths:
            return range(len(truths)), range(len(truths))
        places = self.gold.places
        counts = [t is not None and a < b for t, (a, b) in zip(truths, places, strict=True)]
        starts = [start for start, _ in places]
        predicted = [
            word
            for word, (start, end) in enumerate(self.predicted.places)
            if start < end and counts[self.matches.get(word, bisect_right(starts, start) - 1)]
        ]
        return set(compress(count(), counts)), predicted

    def wrong(
        self, truths: Sequence[object], answers: Sequence[object], form: Form | None = None
    ) -> set[int]:
        """The gold words that have no predicted word, or one with another value."""
        if not self.plain:
            found = {gold: answers[predicted] for predicted, gold in self.matches.items()}
            answers = [found.get(word) for word in range(len(truths))]
        if truths == answers:
            return set()
        differing = compress(count(), map(ne, truths, answers))
        if form is None:
            return set(differing)
        return {
            at
            for at in differing
            if truths[at] is None or answers[at] is None or form(truths[at]) != form(answers[at])
        }

    def add_accuracy(
        self,
        score: Accuracy,
        truths: Sequence[object],
        answers: Sequence[object],
        form: Form | None = None,
    ) -> None:
        """Add to ``score``, comparing a value for each gold word with one for each predicted."""
        gold, predicted = self.scored(truths)
        wrong = self.wrong(truths, answers, form)
        if len(gold) < len(truths):
            wrong.intersection_update(gold)
        score.correct += len(gold) - len(wrong)
        score.total += len(gold)
        score._by_sentence |= self.by_sentence(wrong, gold)
        if self.raw:
            score.predicted = (score.predicted or 0) + len(predicted)

    def by_sentence(
        self,
        wrong: Collection[int],
        gold: Collection[int],
        predicted: Collection[int] | None = None,
    ) -> BySentence:
        """Count three lists of words by gold sentence. ``wrong`` is a part of ``gold``.

        Without ``predicted``, the gold count stands in for it, so that F1 equals accuracy.
        """
        if len(self.gold.sentences) == 1:
            found = len(gold if predicted is None else predicted)
            return {self.index: (len(gold) - len(wrong), len(gold), found)}
        ends = self.sentence_ends()

        def tally(side: Side, words: Iterable[int]) -> Counter[int]:
            return Counter(bisect_right(ends, side.places[word][0]) for word in words)

        missed, truths = tally(self.gold, wrong), tally(self.gold, gold)
        answers = truths if predicted is None else tally(self.predicted, predicted)
        return {
            self.index + at: (truths[at] - missed[at], truths[at], answers[at])
            for at in truths | answers
        }

    def sentence_ends(self) -> list[int]:
        """The place where each gold sentence gives way to the next."""
        return [self.gold.places[first][0] for first, _ in self.gold.numbered() if first]
