"""A prediction beside gold, in one layer of any kind: a value for each word, spans, or arcs."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ramura.data.dependencies import Dependencies
from ramura.data.layers import is_tagged
from ramura.data.sentence import Sentence
from ramura.data.tree import Bracket, Tree

MISSING = "(none)"
"""Stands for a label or a value that one side does not have."""


class Answer(NamedTuple):
    """For one word. In an arc layer the values are relations, and there are heads too."""

    position: int
    gold: str
    predicted: str
    right: bool
    gold_head: int | None = None
    predicted_head: int | None = None


class Mistake(NamedTuple):
    """What gold and the prediction have over the words ``start`` to ``end - 1``.

    A side has several labels if they are a unary chain, and none if it has no bracket there.
    """

    start: int
    end: int
    gold: tuple[str, ...]
    predicted: tuple[str, ...]

    @property
    def confusion(self) -> tuple[str, str]:
        return "+".join(self.gold or [MISSING]), "+".join(self.predicted or [MISSING])


def answers(gold: Sentence, predicted: Sentence, layer: str) -> Iterator[Answer]:
    """For the words that gold annotates in a word or arc layer. A failed parse has none right."""
    truths, guesses = gold.annotation().get(layer), predicted.annotation().get(layer)
    missing = (MISSING,) * len(gold.words)
    if isinstance(truths, Dependencies):
        if not isinstance(guesses, Dependencies):
            guesses = Dependencies((None,) * len(missing), missing)
        arcs = zip(truths.relations, guesses.relations, truths.heads, guesses.heads, strict=True)
        for position, (truth, guess, head, found) in enumerate(arcs):
            if head is not None:
                right = truth == guess and head == found
                yield Answer(position, truth, guess, right, head, found)
    elif isinstance(truths, tuple):
        if layer in gold.tags:
            guesses = predicted.column(layer)
        values = guesses if guesses and isinstance(guesses, tuple) else missing
        for position, (truth, guess) in enumerate(zip(truths, values, strict=True)):
            if is_tagged(layer, truth):
                yield Answer(position, truth, guess, truth == guess)


def brackets(gold: Sentence, predicted: Sentence, layer: str) -> list[Counter[Bracket]]:
    """The matched, gold and predicted brackets of a span layer."""
    truths, guesses = (
        Counter(one.span_layers().get(layer, Tree()).brackets) for one in (gold, predicted)
    )
    return [truths & guesses, truths, guesses]


def mistakes(gold: Sentence, predicted: Sentence, layer: str) -> list[Mistake]:
    """One for each wrong word, or for each span that has a missed or a wrong bracket."""
    if layer not in gold.span_layers():
        wrong = (one for one in answers(gold, predicted, layer) if not one.right)
        return [Mistake(a.position, a.position + 1, (a.gold,), (a.predicted,)) for a in wrong]
    matched, *sides = brackets(gold, predicted, layer)
    missed, added = (Tree(tuple((side - matched).elements())).chains() for side in sides)
    spans = sorted(missed.keys() | added.keys())
    return [Mistake(*span, missed.get(span, ()), added.get(span, ())) for span in spans]
