"""One wrong sentence as the page shows it: gold beside the prediction, drawn and as text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ramura.analysis.answers import MISSING, Mistake
from ramura.data.dependencies import ROOT
from ramura.data.render.outline import draw_text
from ramura.data.render.svg import draw_dependencies_svg, draw_svg, draw_svg_pair
from ramura.data.sentence import Sentence
from ramura.data.tree import Tree
from ramura.scoring.other_layers import isolated

# The widest drawing, in pixels, whose labels can be read once it is fitted to each medium.
_WIDEST = {"phone": 400, "paper": 820, "screen": 1400}
_WORDS_QUOTED = 7


class Line(NamedTuple):
    """A line of an indented tree. ``span`` is set if the other tree lacks its bracket."""

    indent: str
    text: str
    span: tuple[int, int] | None


@dataclass(frozen=True, eq=False)
class Card:
    system: str
    layer: str
    number: int
    source: str
    gold: Sentence
    predicted: Sentence
    """With no words if the parse failed."""
    mistakes: Sequence[Mistake]

    @cached_property
    def _sides(self) -> tuple[Sentence, Sentence]:
        """Both sentences over the gold words, with the card's layer and their shared tags."""
        gold = self.gold
        predicted = self.predicted if self.predicted.words else gold.with_layers(gold.tags)
        columns = gold.tags.keys() & predicted.tags.keys() or gold.tags
        predicted = replace(isolated(predicted, self.layer, columns), words=gold.words)
        return isolated(gold, self.layer, columns), predicted

    @property
    def has_spans(self) -> bool:
        return self.layer in self.gold.span_layers()

    def drawings(self) -> list[str]:
        """Two trees of spans, or one drawing of both sides' arcs, as SVG."""
        if self.has_spans:
            return list(draw_svg_pair(*self._sides))[: 2 if self.predicted.words else 1]
        return [draw_dependencies_svg(*self._sides)] if self._sides[0].dependencies else []

    def as_svg(self) -> str:
        """Both trees in one drawing, gold above the words and the prediction below."""
        return draw_svg(*self._sides) if self.has_spans else self.drawings()[0]

    def outlines(self) -> list[list[Line]]:
        gold, predicted = self._sides
        both = [list(_outline(gold, predicted)), list(_outline(predicted, gold))]
        return both[: 2 if self.predicted.words else 1]

    def arcs(self, position: int) -> list[str]:
        """A word's gold and predicted arc, in words."""
        return [_arc(side, position) for side in self._sides]

    def describe(self, mistake: Mistake) -> list[str]:
        """The mistake's words, and what gold and the prediction have there."""
        words = list(self.gold.words[mistake.start : mistake.end])
        if len(words) > _WORDS_QUOTED:
            words[4:-2] = ["…"]
        sides = self.arcs(mistake.start) if self._sides[0].dependencies else mistake.confusion
        return [" ".join(words), *sides]


def too_wide_for(drawings: Sequence[str]) -> list[str]:
    """The media on which the page shows the text form in place of these drawings."""
    widths = [float(found[1]) for svg in drawings if (found := re.search(r'width="([\d.]+)"', svg))]
    return [medium for medium, widest in _WIDEST.items() if max(widths, default=0) > widest]


def _arc(sentence: Sentence, position: int) -> str:
    if not (arcs := sentence.dependencies) or (head := arcs.heads[position]) is None:
        return MISSING
    relation = arcs.relations[position]
    if head == ROOT:
        return relation if relation == "root" else f"{relation} of the root"
    word = sentence.words[head - 1] if ROOT < head <= len(sentence.words) else "?"
    return f"{relation} of {word} ({head})"


def _outline(sentence: Sentence, other: Sentence) -> Iterator[Line]:
    tree = sentence.tree or Tree()
    found = tree.found_in(other.tree or Tree())
    events = (event for event in tree.walk(len(sentence.words)) if event[0] != "close")
    for (event, index), line in zip(events, draw_text(sentence).split("\n"), strict=True):
        text = line.lstrip(" │├└─")
        span = tree.brackets[index][1:] if event == "open" and not found[index] else None
        yield Line(line.removesuffix(text), text, span)
