"""Where the nodes of a constituency tree go.

Edges fork at right angles: slanted ones run together under a wide phrase.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TYPE_CHECKING, Literal

from ramura.data.layers import NO_TAG
from ramura.data.render.labels import (
    PROBABILITY_HEIGHT,
    Label,
    finished,
    gloss_row,
    phrase_labels,
    tag_labels,
    word_row,
)
from ramura.data.render.picture import BOX_HEIGHT, Mark, Picture, Text
from ramura.data.text.spacing import unwrapped
from ramura.data.tree import Tree

if TYPE_CHECKING:
    from ramura.data.sentence import Sentence

_LEVEL_HEIGHT = 30
_GAP = 9
# The least distance from one word's centre to the next, so that they read from left to right.
_WORD_STEP = 16
_LONGEST_FOLDED_TEXT = 28
_HALF = BOX_HEIGHT / 2


def folded_walk(
    sentence: Sentence, folded: Collection[int]
) -> Iterator[tuple[Literal["open", "word", "close", "fold"], int]]:
    """As ``Tree.walk``, but all the events of a folded bracket are one ``fold``."""
    inside = None
    for event, index in (sentence.tree or Tree()).walk(len(sentence.words)):
        if inside is not None:
            inside = None if (event, index) == ("close", inside) else inside
        elif event == "open" and index in folded:
            inside = index
            yield "fold", index
        else:
            yield event, index


@dataclass(slots=True)
class _Node:
    label: Label
    children: list[_Node] = field(default_factory=list)
    x: float = 0
    """Relative to the parent."""


@dataclass(slots=True)
class _Shape:
    """The outline of neighbouring subtrees, which Reingold and Tilford's layout packs together."""

    roots: list[_Node]
    rows: deque[tuple[float, float]]
    """The left and right edge of each level from the top, less ``shift``."""
    shift: float = 0
    first_word: float = 0
    last_word: float = 0

    def append(self, right: _Shape) -> None:
        """Put another shape as close on the right as it can go."""
        pairs = list(zip(self.rows, right.rows, strict=False))
        overlap = max(mine[1] - theirs[0] for mine, theirs in pairs) + self.shift - right.shift
        move = max(overlap + _GAP, self.last_word + _WORD_STEP - right.first_word)
        for root in right.roots:
            root.x += move
        self.roots += right.roots
        self.last_word = right.last_word + move
        left_shift, right_shift = self.shift, right.shift + move
        if len(right.rows) > len(self.rows):  # Reusing the deeper outline keeps this linear.
            self.rows, self.shift = right.rows, right_shift
        for level, (mine, theirs) in enumerate(pairs):
            self.rows[level] = (
                mine[0] + left_shift - self.shift,
                theirs[1] + right_shift - self.shift,
            )

    def under(self, label: Label) -> _Shape:
        """Give the roots a parent, which stands at x = 0."""
        middle = (self.roots[0].x + self.roots[-1].x) / 2 if self.roots else 0
        for root in self.roots:
            root.x -= middle
        shift, half = self.shift - middle, label.width / 2
        self.rows.appendleft((-half - shift, half - shift))
        parent = _Node(label, self.roots)
        return _Shape([parent], self.rows, shift, self.first_word - middle, self.last_word - middle)


def _leaf(labels: Sequence[Label]) -> _Shape:
    """A word, with any gloss under it."""
    shape = _Shape([], deque())
    for label in reversed(labels):
        shape = shape.under(label)
    return shape


def _packed(shapes: Sequence[_Shape]) -> _Shape:
    for shape in shapes[1:]:
        shapes[0].append(shape)
    return shapes[0]


def _folded(row: Sequence[Label], start: int, end: int) -> Label:
    """One label for a folded phrase's words, or for their glosses."""
    texts = [label.text.text for label in row[start:end]]
    shown = whole = " ".join(texts)
    if len(whole) > _LONGEST_FOLDED_TEXT and len(texts) > 2:
        shown = f"{texts[0]} … {texts[-1]}"
    return Label(Text(shown, row[0].text.kind, {"label": whole, "start": start, "end": end}))


def _fork(
    picture: Picture, x: float, y: float, bar: float, ends: list[tuple[float, float]]
) -> None:
    """Join a parent's edge at ``x, y`` to its children's, through a bar at the height ``bar``."""
    picture.lines.append([(x, y), (x, bar)])
    first, *middle, last = ends if len(ends) > 1 else ends * 2
    picture.lines.append([first, (first[0], bar), (last[0], bar), last])
    picture.lines += ([end, (end[0], bar)] for end in middle)


def compact_tree(
    sentence: Sentence,
    *,
    folded: Collection[int] = (),
    other: Sentence | None = None,
    mark: Mark | None = None,
) -> Picture:
    """A tree from the top down, each word under its tag. What ``other`` lacks gets ``mark``."""
    sentence, picture = unwrapped(sentence), Picture()
    words, tags = word_row(sentence.words), tag_labels(sentence, other, mark)
    phrases, glosses = phrase_labels(sentence, other, mark), gloss_row(sentence)
    rows = [words, glosses] if glosses else [words]
    siblings: list[list[_Shape]] = [[]]
    for event, index in folded_walk(sentence, folded):
        if event == "open":
            siblings.append([])
            continue
        if event == "close":
            shape = _packed(siblings.pop()).under(phrases[index])
        elif event == "fold":
            phrases[index].text.folded = True
            _, start, end = (sentence.tree or Tree()).brackets[index]
            shape = _leaf([_folded(row, start, end) for row in rows]).under(phrases[index])
        else:
            shape = _leaf([row[index] for row in rows])
            if tags[index].text.text != NO_TAG:
                shape = shape.under(tags[index])
        siblings[-1].append(shape)

    level_height = _LEVEL_HEIGHT + (PROBABILITY_HEIGHT if sentence.confidence else 0)
    pending = [(root, root.x, 0.0) for root in _packed(siblings[0]).roots[::-1]] if words else []
    while pending:
        node, x, y = pending.pop()
        node.label.put(picture, x, y)
        bottom, below = y + _HALF + node.label.extra_height, y + level_height
        if node.label.text.kind in ("tag", "word"):
            below = bottom + _HALF + 1
        elif node.label.text.folded:
            half, base = node.children[0].label.width / 2, below - _HALF
            picture.lines.append([(x, bottom), (x - half, base), (x + half, base), (x, bottom)])
        elif node.children:
            ends = [(x + child.x, below - _HALF) for child in node.children]
            _fork(picture, x, bottom, (bottom + below - _HALF) / 2, ends)
        pending += ((child, x + child.x, below) for child in reversed(node.children))
    order = ("tag", "phrase", "word", "gloss", "probability")
    picture.texts.sort(key=lambda text: order.index(text.kind))
    return finished(picture, sentence)


def mirrored_trees(gold: Sentence, predicted: Sentence) -> Picture:
    """One row of words, with the gold tree above it and the predicted tree below."""
    picture, words = Picture(), word_row(unwrapped(gold).words)
    sides: list[tuple[Sentence, Sentence, Mark]] = [
        (gold, predicted, "missed"),
        (predicted, gold, "wrong"),
    ]
    labels = [(tag_labels(*side), phrase_labels(*side)) for side in sides]
    widths, glosses = [word.width for word in words], gloss_row(gold)
    for index, gloss in enumerate(glosses):
        widths[index] = max(widths[index], gloss.width)
    for tags, phrases in labels:
        for label in (*tags, *phrases):
            start, end = int(label.text.data["start"]), int(label.text.data["end"])
            for index in (start, end - 1):
                widths[index] = max(widths[index], label.width / min(2, end - start))
    edges = accumulate((width + _GAP for width in widths), initial=0.0)
    centres = [edge + width / 2 for edge, width in zip(edges, widths, strict=False)]
    _grow_from_words(picture, gold, *labels[0], centres, -1, _HALF + 2)
    for word, x in zip(words, centres, strict=True):
        word.put(picture, x, 0)
    for gloss, x in zip(glosses, centres, strict=False):
        gloss.put(picture, x, BOX_HEIGHT)
    below = _HALF + 2 + (BOX_HEIGHT if glosses else 0)
    _grow_from_words(picture, predicted, *labels[1], centres, 1, below)
    return finished(picture, gold)


def _grow_from_words(
    picture: Picture,
    sentence: Sentence,
    tags: list[Label],
    phrases: list[Label],
    centres: list[float],
    direction: int,
    gap: float,
) -> None:
    """Draw a tree upwards (-1) or downwards (1) from the distance ``gap`` to the words at y = 0."""

    def place(label: Label, x: float, near: float) -> tuple[float, float]:
        """Put a label beyond the distance ``near`` from the words, and give its far side."""
        far = near + BOX_HEIGHT + label.extra_height
        label.put(picture, x, (near if direction > 0 else -far) + _HALF)
        return x, far

    tag_ends = [place(tag, x, gap) for tag, x in zip(tags, centres, strict=True)]
    siblings: list[list[tuple[float, float]]] = [[]]
    for event, index in (sentence.tree or Tree()).walk(len(centres)):
        if event == "open":
            siblings.append([])
        elif event == "word":
            siblings[-1].append(tag_ends[index])
        else:
            children = siblings.pop()
            x, edge = (children[0][0] + children[-1][0]) / 2, _LEVEL_HEIGHT - BOX_HEIGHT
            near = max(far for _, far in children) + edge
            ends = [(child_x, direction * far) for child_x, far in children]
            _fork(picture, x, direction * near, direction * (near - edge / 2), ends)
            siblings[-1].append(place(phrases[index], x, near))
