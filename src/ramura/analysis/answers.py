"""Each annotated word's gold and predicted value in one layer, and whether they agree.

A layer is a tag column such as ``xpos``, or ``LEMMAS`` or ``DEPENDENCIES``.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ramura.data.layers import is_tagged
from ramura.data.sentence import Sentence

TREE, LEMMAS, DEPENDENCIES = "tree", "lemmas", "dependencies"
MISSING = "(none)"
"""Stands for a label, a tag or a lemma that one side does not have."""


class Answer(NamedTuple):
    position: int
    gold: str
    predicted: str
    right: bool


class Group(NamedTuple):
    """Some of the mistakes in one layer: with no other field, all of them."""

    layer: str
    label: str | None = None
    """Those with this label on either side."""
    confusion: tuple[str, str] | None = None
    sentence: int | None = None
    unseen: bool = False
    """Those on words that the training data lacks."""


def answers(gold: Sentence, predicted: Sentence, layer: str) -> Iterator[Answer]:
    """The answers for the words that gold annotates. Those of a failed parse are all wrong.

    For dependencies, the values are relations without their subtypes, as in UD's scorer.
    """
    if layer not in gold.layers():
        return
    guesses = _values(predicted, layer)
    for position, truth in enumerate(_values(gold, layer)):
        guess = guesses[position] if guesses else MISSING
        right = bool(guesses) and truth == guess
        if layer == DEPENDENCIES:
            head = head_of(gold, position)
            if head is not None:
                yield Answer(position, truth, guess, right and head == head_of(predicted, position))
        elif is_tagged(layer, truth):
            yield Answer(position, truth, guess, right)


def without_subtype(relation: str) -> str:
    return relation.partition(":")[0]


def head_of(sentence: Sentence, position: int) -> int | None:
    return sentence.dependencies.heads[position] if sentence.dependencies else None


def _values(sentence: Sentence, layer: str) -> tuple[str, ...]:
    if layer == DEPENDENCIES:
        relations = sentence.dependencies.relations if sentence.dependencies else ()
        return tuple(map(without_subtype, relations))
    if layer == LEMMAS:
        return sentence.lemmas or ()
    return sentence.column(layer)
