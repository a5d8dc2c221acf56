"""A drawing as texts and lines at fixed places. Layouts make one; SVG, PDF and PNG show it.

Lengths are in CSS pixels, and y grows downwards.
"""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from ramura.data.render.scripts import follows_sentence
from ramura.data.text.escapes import escape

Point = tuple[float, float]
Kind = Literal["phrase", "tag", "word", "gloss", "value", "relation", "probability", "translation"]
Mark = Literal["missed", "wrong"]

LINE_COLOUR = "#666666"
BOX_HEIGHT = 16
_MARGIN = 8
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


class Font(NamedTuple):
    size: float
    colour: str
    bold: bool = False
    italic: bool = False


class BoxStyle(NamedTuple):
    outline: str
    fill: str
    dashed: bool


FONTS: Mapping[Kind, Font] = {
    "phrase": Font(11, "#000000", bold=True),
    "tag": Font(10.5, "#555555"),
    "word": Font(12, "#000000"),
    "gloss": Font(11, "#000000"),
    "translation": Font(12, "#000000"),
    "value": Font(11, "#555555", italic=True),
    "relation": Font(10.5, "#000000"),
    "probability": Font(8.5, "#666666"),
}
# Okabe and Ito's blue and vermilion. The outlines differ too, so colour is never the only sign.
BOXES: Mapping[Mark, BoxStyle] = {
    "missed": BoxStyle("#0072B2", "#E3F1FA", dashed=True),
    "wrong": BoxStyle("#D55E00", "#FCEBDD", dashed=False),
}


def printable(text: str) -> str:
    """The text with an escape in place of each character that cannot be drawn."""
    return escape(text, _NOT_XML)


@lru_cache(maxsize=4096)
def _ems(character: str) -> float:
    """About the width of a character in DejaVu Sans, the widest of the usual fonts."""
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.2
    base = unicodedata.normalize("NFD", character)[0]
    if base in "ijlIJ .,:;'|/":
        return 0.32
    if base in "frt-()[]!":
        return 0.42
    if base in "mwMW@%…—жшщюЖШЩЮæœÆŒ":
        return 1.0
    return 0.76 if base.isupper() or base in "&#+<=>^~" else 0.64


@dataclass(slots=True)
class Text:
    """A text centred on ``x`` and ``y``. ``data`` becomes its data attributes in SVG."""

    text: str
    kind: Kind
    data: Mapping[str, str | int] = field(default_factory=dict)
    mark: Mark | None = None
    folded: bool = False
    right_to_left: bool = False
    x: float = 0
    y: float = 0

    @property
    def width(self) -> float:
        """With the box, if it has one. An estimate, since the viewer chooses the font."""
        font = FONTS[self.kind]
        ems = sum(map(_ems, printable(self.text))) * (1.12 if font.bold else 1)
        return ems * font.size + (6 if self.mark else 0)

    @property
    def baseline(self) -> float:
        return self.y + 0.36 * FONTS[self.kind].size


@dataclass(slots=True)
class Picture:
    texts: list[Text] = field(default_factory=list)
    lines: list[list[Point]] = field(default_factory=list)
    """Each is drawn straight from point to point."""
    arrowheads: list[list[Point]] = field(default_factory=list)
    """Filled triangles."""

    def put(self, text: Text, x: float, y: float) -> None:
        text.x, text.y = x, y
        self.texts.append(text)

    def mirror(self) -> None:
        """Swap left and right, for a sentence that runs from right to left."""
        for shapes in (self.lines, self.arrowheads):
            shapes[:] = [[(-x, y) for x, y in shape] for shape in shapes]
        for text in self.texts:
            text.x = -text.x
            text.right_to_left = text.kind in ("word", "value") and follows_sentence(text.text)

    def bounds(self) -> tuple[int, int, int, int]:
        """The left, top, width and height of everything drawn, with a margin."""
        points = [point for line in self.lines for point in line]
        for text in self.texts:
            across, down = text.width / 2, BOX_HEIGHT / 2
            points += [(text.x - across, text.y - down), (text.x + across, text.y + down)]
        xs, ys = zip(*points or [(0, 0)], strict=True)
        left, top = round(min(xs)) - _MARGIN, round(min(ys)) - _MARGIN
        return left, top, round(max(xs)) + _MARGIN - left, round(max(ys)) + _MARGIN - top
