"""The sentences behind a report's links."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import NamedTuple

from ramura.analysis.answers import Group
from ramura.analysis.inputs import AnalysisInputs, Options, System, short_names
from ramura.analysis.mistakes import Mistake, group_mistakes
from ramura.analysis.reports.cards import Card
from ramura.analysis.reports.links import Link

# These bound the page's size. It holds a system's shortest wrong sentences in each layer, and
# beyond them the few shortest behind each link.
SENTENCES_A_LAYER = 1000
SENTENCES_A_LINK = 20


class Entry(NamedTuple):
    """One sentence in the list behind a link, with those of its mistakes that the link is about."""

    card: Card
    mistakes: list[Mistake]


class _SystemMistakes:
    """One system's mistakes by group, and a card for each sentence that is asked for."""

    def __init__(self, name: str, inputs: AnalysisInputs, system: System, options: Options) -> None:
        self._name, self._gold, self._predicted = name, inputs.gold, system.sentences
        self._groups = group_mistakes(inputs, system, options)
        self._files = short_files(one.source.file for one in inputs.gold)
        self._cards: dict[tuple[str, int], Card] = {}
        self._shortest = {
            layer: {index for index, _ in self.by_length(Group(layer))[:SENTENCES_A_LAYER]}
            for layer in system.layers
        }

    def by_length(self, group: Group) -> list[tuple[int, list[Mistake]]]:
        """The index and the mistakes of each sentence in the group, shortest first."""
        runs = groupby(self._groups.get(group, ()), lambda mistake: mistake.sentence)
        found = [(index, list(run)) for index, run in runs]
        return sorted(found, key=lambda pair: len(self._gold[pair[0]].words))

    def entries(self, group: Group) -> list[Entry]:
        return [
            Entry(self._card(group.layer, index), mistakes)
            for rank, (index, mistakes) in enumerate(self.by_length(group))
            if rank < SENTENCES_A_LINK or index in self._shortest[group.layer]
        ]

    def _card(self, layer: str, index: int) -> Card:
        if (layer, index) not in self._cards:
            gold, predicted = self._gold[index], self._predicted[index]
            source = str(gold.source._replace(file=self._files[gold.source.file]))
            mistakes = self._groups[Group(layer, sentence=index)]
            card = Card(self._name, layer, index + 1, source, gold, predicted, mistakes)
            self._cards[layer, index] = card
        return self._cards[layer, index]


class WrongSentences:
    """Finds the sentences for a link. A system that is not given here has none."""

    def __init__(
        self, systems: Mapping[str, tuple[AnalysisInputs, System]], options: Options
    ) -> None:
        self.examples = options.examples
        self.layers = {name: system.layers for name, (_, system) in systems.items()}
        self._systems = {
            name: _SystemMistakes(name, *one, options) for name, one in systems.items()
        }

    def _of(self, link: Link) -> list[_SystemMistakes]:
        return [self._systems[name] for name in link.systems if name in self._systems]

    def count(self, link: Link) -> int:
        return sum(len(system.by_length(link.group)) for system in self._of(link))

    def entries(self, link: Link) -> list[Entry]:
        """The link's sentences that the page holds, shortest first."""
        entries = (entry for system in self._of(link) for entry in system.entries(link.group))
        return sorted(entries, key=lambda entry: (len(entry.card.gold.words), entry.card.number))


def short_files(files: Iterable[str]) -> dict[str, str]:
    """A short name for each file, so that rows need not repeat its whole path."""
    distinct = list(dict.fromkeys(files))
    return dict(zip(distinct, short_names(distinct), strict=True))
