"""Trees as SVG. A drawing has no ids, styles or scripts, so any number can stand in one page."""

from __future__ import annotations

import html
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from ramura.data.render.arc_layout import dependency_arcs
from ramura.data.render.picture import (
    BOX_HEIGHT,
    BOXES,
    FONTS,
    LINE_COLOUR,
    Picture,
    Point,
    Text,
    printable,
)
from ramura.data.render.tree_layout import compact_tree, mirrored_trees
from ramura.support.errors import UsageError

if TYPE_CHECKING:
    from ramura.data.sentence import Sentence

_FAMILY = "DejaVu Sans, Verdana, sans-serif"


def _number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")


def _path(lines: list[list[Point]]) -> str:
    return "".join("M" + " ".join(f"{_number(x)} {_number(y)}" for x, y in line) for line in lines)


def _elements(text: Text) -> Iterator[str]:
    if text.mark:
        box = BOXES[text.mark]
        dashes = ' stroke-dasharray="4 2"' if box.dashed else ""
        yield (
            f'<rect class="{text.mark}" x="{_number(text.x - text.width / 2)}" '
            f'y="{_number(text.y - BOX_HEIGHT / 2)}" width="{_number(text.width)}" '
            f'height="{BOX_HEIGHT}" rx="3" stroke-width="1.5" stroke="{box.outline}" '
            f'fill="{box.fill}"{dashes}/>'
        )
    font = FONTS[text.kind]
    style = ' font-weight="bold"' if font.bold else ' font-style="italic"' if font.italic else ""
    if text.right_to_left:
        style += ' direction="rtl"'
    classes = f"{text.kind} folded" if text.folded else text.kind
    data = "".join(
        f' data-{name}="{html.escape(printable(str(value)))}"' for name, value in text.data.items()
    )
    yield (
        f'<text class="{classes}"{data} x="{_number(text.x)}" '
        f'y="{_number(text.baseline)}" font-size="{font.size}" fill="{font.colour}"{style}>'
        f"{html.escape(printable(text.text))}</text>"
    )


def picture_as_svg(picture: Picture) -> str:
    left, top, width, height = picture.bounds()
    shapes = [f'<path d="{_path(picture.lines)}" fill="none" stroke="{LINE_COLOUR}"/>']
    if picture.arrowheads:
        shapes.append(f'<path d="{_path(picture.arrowheads)}" fill="{LINE_COLOUR}"/>')
    shapes += (element for text in picture.texts for element in _elements(text))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{_FAMILY}" text-anchor="middle" role="img">'
        f'<rect width="100%" height="100%" fill="#fff"/>'
        f'<g transform="translate({-left} {-top})">{"".join(shapes)}</g></svg>'
    )


def draw_svg(
    sentence: Sentence, predicted: Sentence | None = None, *, folded: Collection[int] = ()
) -> str:
    """Draw a constituency tree.

    Args:
        sentence: The tree to draw.
        predicted: Another tree over the same words. It hangs below them, and each difference
            is boxed.
        folded: Indexes into the tree's brackets. Each is drawn as a triangle over its words.
    """
    if predicted and folded:
        raise UsageError("phrases cannot be folded in a drawing of two trees")
    if predicted:
        return picture_as_svg(mirrored_trees(sentence, predicted))
    return picture_as_svg(compact_tree(sentence, folded=folded))


def draw_svg_pair(gold: Sentence, predicted: Sentence) -> tuple[str, str]:
    """Two drawings to stand side by side. Each boxes what the other tree lacks."""
    return (
        picture_as_svg(compact_tree(gold, other=predicted, mark="missed")),
        picture_as_svg(compact_tree(predicted, other=gold, mark="wrong")),
    )


def draw_dependencies_svg(sentence: Sentence, predicted: Sentence | None = None) -> str:
    """Draw arcs and word layers. Those of ``predicted`` go below, and differences are boxed."""
    return picture_as_svg(dependency_arcs(sentence, predicted))
