"""A sentence's dependencies as arcs, stacked so that no two run along the same line."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ramura.data.dependencies import ROOT

if TYPE_CHECKING:
    from ramura.data.sentence import Sentence


class Arc(NamedTuple):
    """Words are counted from 0. The root's arc has no head."""

    head: int | None
    dependent: int
    relation: str
    level: int
    """From 1, nearest to the words. The root's arc is above all others."""


def stacked_arcs(sentence: Sentence) -> list[Arc]:
    """An arc for each word whose head is the root or another word, in the words' order."""
    if sentence.dependencies is None:
        return []
    heads, relations = sentence.dependencies.heads, sentence.dependencies.relations
    pairs = [(head - 1, word) for word, head in enumerate(heads) if head and 0 < head <= len(heads)]
    # The highest level in use between each word and the next.
    highest, arcs = [0] * len(heads), []
    for head, word in sorted(pairs, key=lambda pair: abs(pair[0] - pair[1])):
        left, right = sorted((head, word))
        if left < right:
            level = max(highest[left:right]) + 1
            highest[left:right] = [level] * (right - left)
            arcs.append(Arc(head, word, relations[word], level))
    top = max(highest, default=0) + 1
    arcs += (Arc(None, word, relations[word], top) for word, at in enumerate(heads) if at == ROOT)
    return sorted(arcs, key=lambda arc: arc.dependent)
