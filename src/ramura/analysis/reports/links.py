"""Links from a table's labels and confusions to the sentences behind them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ramura.analysis.answers import DEPENDENCIES, LEMMAS, TREE, Group

_LAYER_NAMES = {TREE: "brackets", DEPENDENCIES: "dependencies", LEMMAS: "lemmas"}


def layer_name(layer: str) -> str:
    return _LAYER_NAMES.get(layer, f"{layer} tags")


class Link(NamedTuple):
    """Leads to the sentences in which these systems make the mistakes of a group."""

    systems: tuple[str, ...]
    group: Group

    @property
    def title(self) -> str:
        layer, label, confusion, sentence, unseen = self.group
        title = f"Wrong {layer_name(layer)}" + " of unseen words" * unseen
        if label is not None:
            title += f": {label}"
        if confusion and layer == DEPENDENCIES and confusion[0] == confusion[1]:
            title += f": {confusion[0]} with a wrong head"
        elif confusion:
            title += ": gold {}, predicted {}".format(*confusion)
        if sentence is not None:
            title += f" in sentence {sentence + 1}"
        return f"{title} · {' and '.join(self.systems)}"


def label_links(systems: Iterable[str], layer: str, labels: Iterable[str]) -> list[Link]:
    return [Link(tuple(systems), Group(layer, label)) for label in labels]


def confusion_links(
    system: str, layer: str, rows: Iterable[Mapping[str, Any]], *, unseen: bool = False
) -> list[Link]:
    pairs = ((row["gold"], row["predicted"]) for row in rows)
    return [Link((system,), Group(layer, confusion=pair, unseen=unseen)) for pair in pairs]
