"""A tree as SVG, alone or mirrored against another tree over the same words."""

import html
import re
import unicodedata
from collections.abc import Iterator
from itertools import accumulate, zip_longest

from ramura.document.sentence import NO_TAG, Sentence
from ramura.document.tree import Tree
from ramura.formats.escapes import escape
from ramura.text.spacing import unwrapped

_LEVEL = 34
_MARGIN = 16
_FONT = "DejaVu Sans, Verdana, sans-serif"
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
# Okabe and Ito's blue and vermilion. The outlines differ too, so colour is never the only sign.
_MISSED = 'stroke="#0072B2" fill="#E3F1FA" stroke-dasharray="4 2"'
_WRONG = 'stroke="#D55E00" fill="#FCEBDD"'


def _width(text: str) -> int:
    """A generous guess at the width in pixels, since the viewer chooses the font."""
    letters = (c for c in escape(text) if not unicodedata.combining(c))
    return sum(
        14 if unicodedata.east_asian_width(c) in "WF" or c in "mwMW@%" else 10 if c.isupper() else 8
        for c in letters
    )


def _text(text: str, x: float, y: float, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y + 4.5:g}"{style}>{html.escape(escape(text, _NOT_XML))}</text>'


def _place(
    tree: Tree, centres: list[float]
) -> tuple[list[tuple[float, int]], list[tuple[int, int]]]:
    """The x and level of each tag and then each bracket, and the (parent, child) pairs."""
    nodes = [(x, 1) for x in centres] + [(0.0, 0)] * len(tree.brackets)
    edges: list[tuple[int, int]] = []
    children: list[list[int]] = [[]]
    for event, index in tree.walk(len(centres)):
        if event == "open":
            children.append([])
        elif event == "word":
            children[-1].append(index)
        else:
            own, node = children.pop(), len(centres) + index
            nodes[node] = (
                (nodes[own[0]][0] + nodes[own[-1]][0]) / 2,
                1 + max(nodes[c][1] for c in own),
            )
            edges += ((node, child) for child in own)
            children[-1].append(node)
    return nodes, edges


def _differences(sentence: Sentence, other: Sentence | None) -> list[bool]:
    """For each tag and then each bracket, whether the other sentence lacks it."""
    tree = sentence.tree or Tree()
    if other is None:
        return [False] * (len(sentence.words) + len(tree.brackets))
    pairs = zip(sentence.main_tags(), other.main_tags(), strict=True)
    comparable = sentence.tags.keys() == other.tags.keys()
    marks = [
        comparable and mine != theirs and NO_TAG not in (mine, theirs) for mine, theirs in pairs
    ]
    return marks + [not found for found in tree.found_in(other.tree or Tree())]


def _labels(sentence: Sentence) -> list[str]:
    """Each tag and then each bracket's label, with its probability if that is known."""
    labels = [*sentence.main_tags(), *(b.label for b in (sentence.tree or Tree()).brackets)]
    if not (known := sentence.confidence):
        return labels
    tags = known.tags.get(sentence.main_column(), [None] * len(sentence.words))
    shares = zip_longest(labels, [*tags, *known.brackets])
    return [label if share is None else f"{label} {share:.0%}" for label, share in shares]


def _half(
    sentence: Sentence, other: Sentence | None, centres: list[float], direction: int
) -> tuple[Iterator[str], int]:
    """A tree growing up (-1) or down (1) from the words at y = 0, and its height."""
    nodes, edges = _place(sentence.tree or Tree(), centres)
    labels = _labels(sentence)
    points = [(x, direction * (level * _LEVEL - 10)) for x, level in nodes]

    def shapes() -> Iterator[str]:
        # Each edge runs straight out from the child, then slants in: edges never cross a label.
        path = "".join(
            f"M{points[child][0]:g} {points[child][1] + 10 * direction}"
            f"V{points[parent][1] - (_LEVEL - 10) * direction}"
            f"L{points[parent][0]:g} {points[parent][1] - 10 * direction}"
            for parent, child in edges
        )
        yield f'<path d="{path}" fill="none" stroke="#777"/>'
        marks = _differences(sentence, other)
        for index, (label, (x, y), marked) in enumerate(zip(labels, points, marks, strict=True)):
            if marked:
                width, style = _width(label) + 8, _MISSED if direction < 0 else _WRONG
                yield (
                    f'<rect x="{x - width / 2:g}" y="{y - 9}" width="{width}" height="18" rx="3" '
                    f'stroke-width="1.5" {style}/>'
                )
            yield _text(label, x, y, ' fill="#555"' if index < len(centres) else "")

    return shapes(), max((abs(y) for _, y in points), default=0)


def draw_svg(sentence: Sentence, predicted: Sentence | None = None) -> str:
    """With ``predicted``, that tree hangs below the words, and each difference is boxed."""
    sentence = unwrapped(sentence)
    if predicted and (shared := sentence.tags.keys() & predicted.tags.keys()):
        column = ["xpos" if "xpos" in shared else min(shared)]
        sentence, predicted = sentence.with_columns(column), predicted.with_columns(column)
    widths = [_width(word) for word in sentence.words]
    for one in (sentence, predicted) if predicted else (sentence,):
        words = ((index, index + 1) for index in range(len(widths)))
        spans = [*words, *(bracket[1:] for bracket in (one.tree or Tree()).brackets)]
        for label, (start, end) in zip(_labels(one), spans, strict=True):
            for index in (start, end - 1):
                widths[index] = max(widths[index], _width(label) // min(2, end - start))
    edges = list(accumulate((width + 14 for width in widths), initial=_MARGIN))
    centres = [edge + 7 + width / 2 for edge, width in zip(edges, widths, strict=False)]
    upper, above = _half(sentence, predicted, centres, -1)
    lower, below = _half(predicted, sentence, centres, 1) if predicted else (iter(()), 0)
    shown = (
        _text(w, x, 0, ' font-weight="600"') for w, x in zip(sentence.words, centres, strict=True)
    )
    width, height = edges[-1] + _MARGIN, above + below + 2 * _MARGIN
    shapes = "".join([*upper, *shown, *lower])
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{_FONT}" font-size="12" '
        f'text-anchor="middle" role="img"><rect width="100%" height="100%" fill="#fff"/>'
        f'<g transform="translate(0 {above + _MARGIN})">{shapes}</g></svg>'
    )
