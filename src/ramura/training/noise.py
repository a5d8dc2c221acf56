"""Each epoch's own version of the training sentences, so that none can be learnt by heart."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from random import Random

from ramura.document.tree import Span
from ramura.model.annotation import Annotation
from ramura.structs.layout import LabelledSpan
from ramura.subwords.splitter import Word
from ramura.training.data import MAX_TRAINING_WORDS
from ramura.training.examples import Example
from ramura.training.recipe import Recipe

# Phrases are alike in size within a factor of two, and so are all of this many words or more.
_LONG_PHRASE = 8


class Noise:
    def __init__(self, examples: Sequence[Example], recipe: Recipe, *, blank: int) -> None:
        """``blank`` is the piece that stands for those of a hidden word."""
        self._examples, self._recipe, self._blank = examples, recipe, blank
        self._phrases: dict[Hashable, list[tuple[Example, Span]]] = {}
        for example in examples if recipe.phrase_swaps else ():
            for phrase in _inner_phrases(example):
                self._phrases.setdefault(_kind(example, phrase), []).append((example, phrase[:2]))

    def epoch(self, number: int) -> list[Example]:
        """Depends on the seed and the epoch alone."""
        random, examples = Random(f"{self._recipe.seed} {number}"), []
        for example in self._examples:
            if random.random() < self._recipe.phrase_swaps:
                example = self._swap(example, random)
            examples.append(self._hide(example, random) if self._recipe.word_dropout else example)
        return examples

    def _swap(self, example: Example, random: Random) -> Example:
        if not (phrases := _inner_phrases(example)):
            return example
        phrase = random.choice(phrases)
        new = graft(example, phrase[:2], *random.choice(self._phrases[_kind(example, phrase)]))
        return new if len(new.words) <= MAX_TRAINING_WORDS else example

    def _hide(self, example: Example, random: Random) -> Example:
        """A hidden word keeps its letters, which then have to do the work."""
        pieces = list(example.pieces)
        for at, word in enumerate(example.pieces):
            if random.random() < self._recipe.word_dropout:
                pieces[at] = Word([self._blank] * len(word))
                pieces[at].text = word.text
        return replace(example, pieces=pieces)


def _inner_phrases(example: Example) -> list[LabelledSpan]:
    return [one for one in example.gold.spans or () if one[1] - one[0] < len(example.words)]


def _kind(example: Example, phrase: LabelledSpan) -> Hashable:
    """Phrases can stand for each other if they agree in labels, function tags and rough size."""
    start, end, chain = phrase
    functions = tuple(index for *span, index in example.gold.functions if span == [start, end])
    return chain, functions, min(end - start, _LONG_PHRASE).bit_length()


def graft(host: Example, hole: Span, donor: Example, phrase: Span) -> Example:
    """The host with the donor's phrase in place of one of its own."""
    (start, end), (first, last) = hole, phrase
    growth = (last - first) - (end - start)

    def spans(own: Iterable[LabelledSpan], given: Iterable[LabelledSpan]) -> list[LabelledSpan]:
        kept = [
            (i + growth * (i >= end), j + growth * (j >= end), label)
            for i, j, label in own
            if not start <= i < j <= end
        ]
        shift = start - first
        return kept + [(i + shift, j + shift, n) for i, j, n in given if first <= i < j <= last]

    ours, theirs = host.gold, donor.gold
    columns = zip(ours.tags, theirs.tags, strict=True)
    return Example(
        [*host.words[:start], *donor.words[first:last], *host.words[end:]],
        host.pieces[:start] + donor.pieces[first:last] + host.pieces[end:],
        Annotation(
            [own[:start] + given[first:last] + own[end:] for own, given in columns],
            spans(ours.spans or (), theirs.spans or ()),
            functions=spans(ours.functions, theirs.functions),
        ),
    )
