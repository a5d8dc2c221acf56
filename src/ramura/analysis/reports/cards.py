"""One wrong sentence as the page shows it: gold beside the prediction, drawn and as text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ramura.analysis.answers import DEPENDENCIES, MISSING, TREE, head_of, without_subtype
from ramura.analysis.mistakes import Mistake
from ramura.data.dependencies import ROOT, Dependencies
from ramura.data.render.outline import draw_text
from ramura.data.render.svg import draw_dependencies_svg, draw_svg, draw_svg_pair
from ramura.data.sentence import Sentence
from ramura.data.tree import Tree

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

    def _sides(self) -> tuple[Sentence, Sentence]:
        """Both sentences over the gold words, with the card's layer and their shared tags."""
        predicted = (
            self.predicted if self.predicted.words else self.gold.with_layers(self.gold.tags)
        )
        kept = [self.layer, *(self.gold.tags.keys() & predicted.tags.keys() or self.gold.tags)]
        gold, predicted = (
            _without_subtypes(
                replace(one.with_layers(kept), words=self.gold.words, confidence=None)
            )
            for one in (self.gold, predicted)
        )
        return gold, predicted

    def drawings(self) -> list[str]:
        """Two constituency trees, or one drawing of both dependency trees, as SVG."""
        if self.layer == TREE:
            return list(draw_svg_pair(*self._sides()))[: 2 if self.predicted.words else 1]
        return [draw_dependencies_svg(*self._sides())] if self.layer == DEPENDENCIES else []

    def as_svg(self) -> str:
        """Both trees in one drawing, gold above the words and the prediction below."""
        return draw_svg(*self._sides()) if self.layer == TREE else self.drawings()[0]

    def outlines(self) -> list[list[Line]]:
        gold, predicted = self._sides()
        both = [list(_outline(gold, predicted)), list(_outline(predicted, gold))]
        return both[: 2 if self.predicted.words else 1]

    def arcs(self, position: int) -> tuple[str, str]:
        """A word's gold and predicted arc, in words."""
        return _arc(self.gold, position), _arc(self.predicted, position)

    def describe(self, mistake: Mistake) -> tuple[str, str, str]:
        """The mistake's words, and what gold and the prediction have there."""
        words = list(self.gold.words[mistake.start : mistake.end])
        if len(words) > _WORDS_QUOTED:
            words[4:-2] = ["…"]
        sides = self.arcs(mistake.start) if self.layer == DEPENDENCIES else mistake.confusion
        return " ".join(words), *sides


def too_wide_for(drawings: Sequence[str]) -> list[str]:
    """The media on which the page shows the text form in place of these drawings."""
    widths = [float(found[1]) for svg in drawings if (found := re.search(r'width="([\d.]+)"', svg))]
    return [medium for medium, widest in _WIDEST.items() if max(widths, default=0) > widest]


def _without_subtypes(sentence: Sentence) -> Sentence:
    """LAS ignores the subtypes of relations, so a drawing must not mark them as mistakes."""
    if not (arcs := sentence.dependencies):
        return sentence
    relations = tuple(map(without_subtype, arcs.relations))
    return replace(sentence, dependencies=Dependencies(arcs.heads, relations))


def _arc(sentence: Sentence, position: int) -> str:
    if not sentence.dependencies or (head := head_of(sentence, position)) is None:
        return MISSING
    relation = without_subtype(sentence.dependencies.relations[position])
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
