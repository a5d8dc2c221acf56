"""What a report is made of. The same blocks go to the terminal, the page and exported files."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from ramura.analysis.words import Confusion
from ramura.data.layers import FEATURES, TREE
from ramura.support.results import Table

if TYPE_CHECKING:
    from ramura.analysis.reports.wrong_sentences import Card, WrongSentences


def layer_name(layer: str) -> str:
    if layer in ("upos", "xpos", FEATURES):
        return f"{layer} tags"
    return "brackets" if layer == TREE else layer


def measure_name(key: str) -> str:
    words = key.split("_")
    return " ".join(word.upper() if word in ("f1", "las", "uas") else word for word in words)


class Link(NamedTuple):
    """Leads to these systems' mistakes in one layer. Each further field narrows them."""

    systems: tuple[str, ...]
    layer: str
    label: str | None = None
    """Those with this label on either side."""
    confusion: tuple[str, str] | None = None
    sentence: int | None = None
    unseen: bool = False
    """Those on words that the training data lacks."""

    @property
    def title(self) -> str:
        systems, layer, label, confusion, sentence, unseen = self
        title = f"Wrong {layer_name(layer)}"
        if unseen:
            title += " of unseen words"
        if label is not None:
            title += f": {label}"
        if confusion and confusion[0] == confusion[1]:
            title += f": {confusion[0]} with a wrong head"
        elif confusion:
            title += ": gold {}, predicted {}".format(*confusion)
        if sentence is not None:
            title += f" in sentence {sentence + 1}"
        return f"{title} · {' and '.join(systems)}"


@dataclass(frozen=True, repr=False)
class LinkedTable(Table):
    """On the page, the first ``linked_columns`` cells of each row lead to wrong sentences."""

    links: Sequence[Link | None] = ()
    linked_columns: int = 1


@dataclass(frozen=True)
class Chart:
    title: str
    draw: Callable[[Any, bool], None]
    """Takes matplotlib axes, and whether the figure is the narrow one for phones."""
    note: str = ""
    height: float = 3.2
    narrow_height: float = 3.2
    """Both in inches."""


@dataclass(frozen=True)
class Example:
    """The shortest sentence behind a link, shown in the page itself."""

    title: str
    link: Link


@dataclass(frozen=True)
class Exhibit:
    """One sentence, under a title that says what is wrong with it."""

    title: str
    card: "Card"


Block = str | Table | Chart | Example | Exhibit


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)
    wrong_sentences: "WrongSentences | None" = None
    """What the section's links lead to. Without it, they are plain text."""


def confusion_tables(
    title: str,
    link: Link,
    found: Sequence[Confusion] | None,
    more_columns: Sequence[str] = (),
    note: str = "",
) -> list[Table]:
    """One table whose rows each narrow ``link`` to their confusion; none if there is no row."""
    if not found:
        return []
    rows = [
        tuple(", ".join(cell) if isinstance(cell, list) else cell for cell in vars(one).values())
        for one in found
    ]
    links = [link._replace(confusion=(one.gold, one.predicted)) for one in found]
    header = ("gold", "predicted", "count", *more_columns)
    return [LinkedTable(f"{title}: {link.systems[0]}", header, rows, note, links, linked_columns=2)]


def qualified(blocks: Iterable[Block], words: str) -> list[Block]:
    """With ``words`` in brackets after each title, so that an exported table says them too."""
    return [b if isinstance(b, str) else replace(b, title=f"{b.title} ({words})") for b in blocks]


class Names:
    """Turns titles into distinct names, for files and for the keys of a result's tables."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        self._taken: set[str] = set()

    def __call__(self, title: str) -> str:
        # 60 letters of any alphabet fit the 255 bytes that file systems allow.
        longest = 90 if title.isascii() else 60
        stem = self._separator.join(re.findall(r"\w+", title.lower()))[:longest]
        name, number = stem, 1
        while name in self._taken:
            number += 1
            name = f"{stem}{self._separator}{number}"
        self._taken.add(name)
        return name
