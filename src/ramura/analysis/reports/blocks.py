"""What a report is made of. The same blocks go to the terminal, the page and exported files."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ramura.analysis.reports.links import Link
from ramura.support.results import Table

if TYPE_CHECKING:
    from ramura.analysis.reports.wrong_sentences import WrongSentences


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
    narrow_height: float = 3.2
    """In inches."""


@dataclass(frozen=True)
class Example:
    """The shortest sentence behind a link, shown in the page itself."""

    title: str
    link: Link


Block = str | Table | Chart | Example


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)
    wrong_sentences: "WrongSentences | None" = None
    """What the section's links lead to. Without it, they are plain text."""


class Names:
    """Turns titles into distinct names, for files and for the keys of a result's tables."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        self._taken: set[str] = set()

    def __call__(self, title: str) -> str:
        # 60 letters of any alphabet fit the 255 bytes that file systems allow.
        stem = self._separator.join(re.findall(r"\w+", title.lower()))[
            : 90 if title.isascii() else 60
        ]
        name, number = stem, 1
        while name in self._taken:
            number += 1
            name = f"{stem}{self._separator}{number}"
        self._taken.add(name)
        return name
