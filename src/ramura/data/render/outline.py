"""Constituents and dependencies as text for a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.cells import cell_len

from ramura.data import notes
from ramura.data.render.arc_layout import stacked_arcs
from ramura.data.render.labels import drawn_layers
from ramura.data.text.escapes import escape
from ramura.data.text.spacing import unwrapped
from ramura.data.tree import Tree

if TYPE_CHECKING:
    from ramura.data.sentence import Sentence

_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8
# The character for each sum of the directions in which lines leave a cell.
_CELLS = " │││─┘┐┤─└┌├─┴┬┼"


def draw_text(sentence: Sentence) -> str:
    """An outline with a line for each phrase and word, so that no sentence is too wide."""
    tree, tags = sentence.tree or Tree(), sentence.main_tags()
    lines, glosses = [], notes.glosses(sentence)
    ends, rails = [len(sentence.words)], [""]
    for event, index in tree.walk(len(sentence.words)):
        if event == "close":
            ends.pop()
            rails.pop()
            continue
        if event == "open":
            text, end = escape(tree.brackets[index].label), tree.brackets[index].end
        else:
            text, end = f"{escape(tags[index])}  {escape(sentence.words[index])}", index + 1
            if glosses:
                text += f"  {escape(glosses[index])}"
        last = end == ends[-1]
        branch, rail = ("└─ ", "   ") if last else ("├─ ", "│  ")
        if len(ends) == 1:
            branch = rail = ""
        lines.append(rails[-1] + branch + text)
        if event == "open":
            ends.append(end)
            rails.append(rails[-1] + rail)
    return "\n".join([*lines, *map(escape, notes.translations(sentence))])


def _margin(sentence: Sentence) -> list[str]:
    """For each word, the part of the arcs that lies on its line."""
    arcs = stacked_arcs(sentence)
    if not arcs:
        return [""] * len(sentence.words)
    width = 2 * max(arc.level for arc in arcs)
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
        "".join(_CELLS[cell] for cell in row) + ("> " if word in attached else "  ")
        for word, row in enumerate(cells)
    ]


def draw_dependencies_text(sentence: Sentence) -> str:
    """A line for each word: its arcs, the word, its gloss and relation, and its other layers."""
    layers = drawn_layers(sentence)
    columns = [
        unwrapped(sentence).words,
        layers.pop(notes.GLOSS, None),
        sentence.dependencies.relations if sentence.dependencies else None,
        *layers.values(),
    ]
    lines = _margin(sentence)
    for column in filter(None, columns):
        texts = [escape(text) for text in column]
        width = max(map(cell_len, texts)) + 2
        for word, text in enumerate(texts):
            lines[word] += text + " " * (width - cell_len(text))
    lines += map(escape, notes.translations(sentence))
    return "\n".join(line.rstrip(" ") for line in lines)
