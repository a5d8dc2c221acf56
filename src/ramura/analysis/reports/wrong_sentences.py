"""The sentences behind a report's links."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ramura.analysis.answers import Mistake, mistakes
from ramura.analysis.inputs import AnalysisInputs, System, short_names
from ramura.analysis.models import word_filter
from ramura.analysis.options import Options
from ramura.analysis.reports.blocks import Group, Link
from ramura.analysis.reports.cards import Card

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
        self._groups: dict[tuple[str, Group], dict[Card, list[Mistake]]] = defaultdict(dict)
        self._shortest: set[Card] = set()

    def add(self, name: str, inputs: AnalysisInputs, system: System) -> None:
        self.layers[name] = list(system.layers)
        lexicon = inputs.lexicon(system, self.options.keep_case)
        is_counted = word_filter(system.model, self.options.single_piece)
        for layer, kind in system.layers.items():
            cards = list(_cards(name, system, layer))
            self._shortest.update(cards[:SENTENCES_A_LAYER])
            for card, mistake in ((own, one) for own in cards for one in own.mistakes):
                groups = [Group(layer), Group(layer, sentence=card.number - 1)]
                groups += [Group(layer, label) for label in {*mistake.gold, *mistake.predicted}]
                word = card.gold.words[mistake.start]
                # Tables of confusions and of unseen words follow --single-piece, so their links do.
                if kind is not tuple or is_counted(word):
                    groups.append(Group(layer, confusion=mistake.confusion))
                    if not lexicon.frequency(word):
                        groups.append(Group(layer, unseen=True))
                        groups.append(Group(layer, confusion=mistake.confusion, unseen=True))
                for group in groups:
                    self._groups[name, group].setdefault(card, []).append(mistake)

    def count(self, link: Link) -> int:
        return sum(len(self._groups[name, link.group]) for name in link.systems)

    def entries(self, link: Link) -> list[Entry]:
        """The link's sentences that the page holds, shortest first."""
        entries = [
            Entry(card, own)
            for name in link.systems
            for rank, (card, own) in enumerate(self._groups[name, link.group].items())
            if rank < SENTENCES_A_LINK or card in self._shortest
        ]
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
