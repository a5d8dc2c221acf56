"""The wrong sentences behind a report's links: gold beside the prediction, drawn and as text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

from ramura.analysis.answers import MISSING, Mistake, mistakes
from ramura.analysis.inputs import AnalysisInputs, System, short_names
from ramura.analysis.models import word_filter
from ramura.analysis.options import Options
from ramura.analysis.reports.blocks import Link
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
    side_names: tuple[str, str] = ("gold", "predicted")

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


def svg_width(svg: str) -> float:
    return float(re.findall(r'width="([\d.]+)"', svg)[0])


def too_wide_for(drawings: Sequence[str]) -> list[str]:
    """The media on which the page shows the text form in place of these drawings."""
    width = max(map(svg_width, drawings), default=0)
    return [medium for medium, widest in _WIDEST.items() if width > widest]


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


# These bound the page's size. It holds a system's shortest wrong sentences in each layer, and
# beyond them the few shortest behind each link.
SENTENCES_A_LAYER = 1000
SENTENCES_A_LINK = 20


class Entry(NamedTuple):
    """One sentence in the list behind a link, with those of its mistakes that the link is about."""

    card: Card
    mistakes: list[Mistake]


class WrongSentences:
    """Finds the sentences for a link. A system that was not added has none."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.layers: dict[str, list[str]] = {}
        self._groups: dict[Link, dict[Card, list[Mistake]]] = defaultdict(dict)
        self._shortest: set[Card] = set()

    def add(self, name: str, inputs: AnalysisInputs, system: System) -> None:
        self.layers[name] = list(system.layers)
        lexicon = inputs.lexicon(system, self.options.keep_case)
        is_counted = word_filter(system.model, self.options.single_piece)
        for layer, kind in system.layers.items():
            cards, link = list(_cards(name, system, layer)), partial(Link, (name,), layer)
            self._shortest.update(cards[:SENTENCES_A_LAYER])
            for card, mistake in ((own, one) for own in cards for one in own.mistakes):
                links = [link(), link(sentence=card.number - 1)]
                links += map(link, {*mistake.gold, *mistake.predicted})
                word = card.gold.words[mistake.start]
                # Tables of confusions and of unseen words follow --single-piece, so their links do.
                if kind is not tuple or is_counted(word):
                    links.append(link(confusion=mistake.confusion))
                    if not lexicon.frequency(word):
                        links += link(unseen=True), link(confusion=mistake.confusion, unseen=True)
                for one in links:
                    self._groups[one].setdefault(card, []).append(mistake)

    def count(self, link: Link) -> int:
        """A sentence that several systems get wrong counts once."""
        return len({card.number for own in self._each(link) for card in own})

    def _each(self, link: Link) -> list[dict[Card, list[Mistake]]]:
        return [self._groups[link._replace(systems=(name,))] for name in link.systems]

    def entries(self, link: Link) -> list[Entry]:
        """For each of the link's sentences that the page holds, each system's. Shortest first."""
        groups = self._each(link)
        held = {
            card.number
            for own in groups
            for rank, card in enumerate(own)
            if rank < SENTENCES_A_LINK or card in self._shortest
        }
        entries = [Entry(*item) for own in groups for item in own.items() if item[0].number in held]
        return sorted(entries, key=lambda entry: (len(entry.card.gold.words), entry.card.number))


def _cards(name: str, system: System, layer: str) -> Iterator[Card]:
    """One for each sentence with a mistake in the layer, shortest first."""
    files = short_files(gold.source.file for gold, _ in system.pairs)
    numbered = sorted(enumerate(system.pairs, 1), key=lambda item: len(item[1][0].words))
    for number, (gold, predicted) in numbered:
        if found := mistakes(gold, predicted, layer):
            source = str(gold.source._replace(file=files[gold.source.file]))
            yield Card(name, layer, number, source, gold, predicted, found)


def short_files(files: Iterable[str]) -> dict[str, str]:
    """A short name for each file, so that rows need not repeat its whole path."""
    distinct = list(dict.fromkeys(files))
    return dict(zip(distinct, short_names(distinct), strict=True))
