"""Data augmentation: one phrase of a training tree gives way to a like one from another tree."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from random import Random
from typing import Any, TypeVar

from ramura.data.sentence import Sentence
from ramura.data.tree import Bracket, Span, Tree
from ramura.tasks.base.swaps import Splice, rough_size
from ramura.tasks.base.task import MAX_TRAINING_WORDS
from ramura.tasks.constituency import function_tags

Label = TypeVar("Label")


class PhraseSwaps:
    """Phrases are alike if they agree in labels, function tags and rough size."""

    def __init__(self, sentences: Sequence[Sentence], target: Callable[[Sentence], Any]) -> None:
        self._target = target
        self._donors: dict[Hashable, list[tuple[Sentence, Span]]] = {}
        for sentence in sentences:
            for span, kind in self._phrases(sentence):
                self._donors.setdefault(kind, []).append((sentence, span))

    def _phrases(self, sentence: Sentence) -> Iterator[tuple[Span, Hashable]]:
        """Each phrase that is less than the whole sentence, with what decides which are like it."""
        spans, functions = self._target(sentence) or ((), ())
        for start, end, chain in spans:
            if end - start < len(sentence.words):
                own = tuple(index for *span, index in functions if span == [start, end])
                yield (start, end), (chain, own, rough_size(end - start))

    def __call__(self, sentence: Sentence, random: Random) -> Sentence:
        # A teacher's trees may have kinds of phrase that the treebank lacks.
        if not (phrases := [one for one in self._phrases(sentence) if one[1] in self._donors]):
            return sentence
        span, kind = random.choice(phrases)
        new = graft(sentence, span, *random.choice(self._donors[kind]))
        return new if len(new.words) <= MAX_TRAINING_WORDS else sentence


def graft(host: Sentence, hole: Span, donor: Sentence, phrase: Span) -> Sentence:
    """The host with the donor's phrase in place of one of its own. Dependencies are dropped."""
    (start, end), (first, last) = hole, phrase
    growth, shift = (last - first) - (end - start), start - first

    def spans(*both: Iterable[tuple[int, int, Label]]) -> list[tuple[int, int, Label]]:
        own, given = both
        kept = [
            (i + growth * (i >= end), j + growth * (j >= end), label)
            for i, j, label in own
            if not start <= i < j <= end
        ]
        return kept + [(i + shift, j + shift, one) for i, j, one in given if first <= i < j <= last]

    trees = ((one.tree or Tree()).brackets for one in (host, donor))
    brackets = spans(*([(i, j, label) for label, i, j in tree] for tree in trees))
    tree = Tree(tuple(Bracket(label, i, j) for i, j, label in brackets))
    grafted = Splice(hole, phrase).sentence(host, donor, tree=tree)
    return function_tags.attach(grafted, spans(*map(function_tags.attached, (host, donor))))
