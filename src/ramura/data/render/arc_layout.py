"""Where the words and arcs of a dependency tree go."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ramura.data.dependencies import ROOT
from ramura.data.render.labels import (
    PROBABILITY_HEIGHT,
    Label,
    drawn_layers,
    finished,
    layer_row,
    word_row,
)
from ramura.data.render.picture import BOX_HEIGHT, Mark, Picture, Text
from ramura.data.text.spacing import unwrapped

if TYPE_CHECKING:
    from ramura.data.sentence import Sentence

_LEVEL_HEIGHT = 22
_GAP = 10
# An arc leaves its head this far to the side, clear of the arrow that enters the head.
_SIDESTEP = 7
_CORNER = 3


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


def _rows(sentence: Sentence, other: Sentence | None, mark: Mark) -> list[list[Label]]:
    """The words, then a row for each of their layers that is drawn."""
    names = drawn_layers(sentence, other or sentence)
    layers = [layer_row(name, sentence, other, mark) for name in names]
    return [word_row(unwrapped(sentence).words), *layers]


def _relations(sentence: Sentence, other: Sentence | None, mark: Mark) -> list[tuple[Arc, Label]]:
    """Each arc with its label, which is marked if ``other`` has another head or relation."""
    others = {arc.dependent: arc for arc in stacked_arcs(other)} if other else {}
    probabilities = sentence.confidence.arcs if sentence.confidence else ()
    labelled = []
    for arc in stacked_arcs(sentence):
        word, head = arc.dependent, 0 if arc.head is None else arc.head + 1
        data: dict[str, str | int] = {"label": arc.relation, "start": word, "end": word + 1}
        differs = others.get(word, arc)[:3] != arc[:3]
        text = Text(arc.relation, "relation", data | {"head": head}, mark if differs else None)
        labelled.append((arc, Label.of(text, probabilities, word)))
    return labelled


def _centres(rows: list[list[Label]], relations: list[tuple[Arc, Label]]) -> list[float]:
    """Each word's x: as far left as its neighbour and the labels of its arcs allow."""
    widths = [max(label.width for label in column) for column in zip(*rows, strict=True)]
    # For each word, the earlier words from which it must keep some distance.
    distances: list[list[tuple[int, float]]] = [[] for _ in widths]
    for word in range(1, len(widths)):
        distances[word].append((word - 1, (widths[word - 1] + widths[word]) / 2 + _GAP))
    for arc, label in relations:
        if arc.head is not None:
            left, right = sorted((arc.head, arc.dependent))
            distances[right].append((left, label.width + _SIDESTEP + _GAP))
    centres: list[float] = []
    for needed in distances:
        centres.append(max((centres[word] + distance for word, distance in needed), default=0))
    return centres


def _draw_arcs(
    picture: Picture,
    relations: list[tuple[Arc, Label]],
    centres: list[float],
    base: float,
    direction: int,
) -> None:
    """Draw arcs upwards (-1) or downwards (1) from the height ``base``."""
    for arc, label in relations:
        x = middle = centres[arc.dependent]
        y = base + direction * ((arc.level - 1) * (_LEVEL_HEIGHT + label.extra_height) + 14)
        neck = base + direction * 6
        if arc.head is None:
            picture.lines.append([(x, y), (x, neck)])
        else:
            side = 1 if arc.dependent > arc.head else -1
            start, bend = centres[arc.head] + side * _SIDESTEP, y - direction * _CORNER
            top = [(start + side * _CORNER, y), (x - side * _CORNER, y)]
            picture.lines.append([(start, base), (start, bend), *top, (x, bend), (x, neck)])
            middle = (start + x) / 2
        picture.arrowheads.append([(x, base), (x - 3, neck), (x + 3, neck)])
        beside = y + direction * (BOX_HEIGHT / 2 + 1)
        label.put(picture, middle, beside - (label.extra_height if direction < 0 else 0))


def dependency_arcs(sentence: Sentence, predicted: Sentence | None = None) -> Picture:
    """Arcs over the words and their layers. Those of ``predicted`` follow, with its arcs below."""
    rows = _rows(sentence, predicted, "missed")
    above, below = _relations(sentence, predicted, "missed"), []
    if predicted:
        rows += _rows(predicted, sentence, "wrong")
        below = _relations(predicted, sentence, "wrong")
    picture, centres, y = Picture(), _centres(rows, above + below), 0.0
    _draw_arcs(picture, above, centres, -1, -1)
    for row in filter(None, rows):
        y += _GAP if y and row[0].text.kind == "word" else 0
        for label, x in zip(row, centres, strict=True):
            label.put(picture, x, y + BOX_HEIGHT / 2)
        y += BOX_HEIGHT + 1 + (PROBABILITY_HEIGHT if row[0].probability else 0)
    _draw_arcs(picture, below, centres, y, 1)
    return finished(picture, sentence)
