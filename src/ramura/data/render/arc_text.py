"""A dependency tree as text for a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.cells import cell_len

from ramura.data.render.arcs import stacked_arcs
from ramura.data.render.labels import tag_column
from ramura.data.text.escapes import escape
from ramura.data.text.spacing import unwrapped

if TYPE_CHECKING:
    from ramura.data.sentence import Sentence

_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8
# The character for each sum of the directions in which lines leave a cell.
_CELLS = " │││─┘┐┤─└┌├─┴┬┼"


def _margin(sentence: Sentence) -> list[str]:
    """For each word, the part of the arcs that lies on its line."""
    arcs = stacked_arcs(sentence)
    width = 2 * max((arc.level for arc in arcs), default=0)
    cells = [[0] * width for _ in sentence.words]
    for arc in arcs:
        column = width - 2 * arc.level
        ends = [arc.dependent] if arc.head is None else sorted((arc.head, arc.dependent))
        for word in ends:
            cells[word][column] |= _RIGHT
            for at in range(column + 1, width):
                cells[word][at] |= _LEFT | _RIGHT
        for word in range(ends[0], ends[-1]):
            cells[word][column] |= _DOWN
            cells[word + 1][column] |= _UP
    attached = {arc.dependent for arc in arcs}
    return [
        "".join(_CELLS[cell] for cell in row) + (">" if word in attached else " ") * bool(width)
        for word, row in enumerate(cells)
    ]


def draw_dependencies_text(sentence: Sentence) -> str:
    """A line for each word: its arcs, the word, and any relation, tag and lemma."""
    columns = [
        unwrapped(sentence).words,
        sentence.dependencies.relations if sentence.dependencies else None,
        sentence.tags.get(tag_column("upos", sentence)),
        sentence.lemmas,
    ]
    lines = [margin + " " * bool(margin) for margin in _margin(sentence)]
    for column in filter(None, columns):
        texts = [escape(text) for text in column]
        width = max(map(cell_len, texts)) + 2
        for word, text in enumerate(texts):
            lines[word] += text + " " * (width - cell_len(text))
    return "\n".join(line.rstrip(" ") for line in lines)
