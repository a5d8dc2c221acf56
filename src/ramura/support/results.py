"""What the public functions return: results that print, display in Jupyter and go into pandas."""

import html
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import Any

Cell = str | int | float | None

_TEXT_WIDTH = 100
# Control characters, line breaks, lone surrogates, and spaces at either end.
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff]|\A\s|\s\Z")


class Numbers(str):
    """Figures that Ramura formatted itself, such as an interval: never a user's text."""


class Proportion(float):
    """A number from 0 to 1, shown with three decimals."""

    def __str__(self) -> str:
        return f"{self:.3f}"


class PValue(Proportion):
    def __str__(self) -> str:
        return "<0.001" if self < 0.001 else super().__str__()


def interval(low: float, high: float, centre: float | None = None) -> Numbers:
    text = f"{low:.2f} to {high:.2f}"
    return Numbers(text if centre is None else f"{centre:.2f} ({text})")


def show(cell: Cell) -> str:
    """A cell as one line of text. Floats get two decimals, and a missing value is a dash."""
    if cell is None:
        return "-"
    if isinstance(cell, str):
        return _INVISIBLE.sub(lambda found: f"\\u{{{ord(found[0]):x}}}", cell)
    if isinstance(cell, Proportion):
        return str(cell)
    return f"{cell:.2f}" if isinstance(cell, float) else f"{cell:,}"


@dataclass(frozen=True, repr=False)
class Table(dict[str, list[Cell]]):
    """Rows of cells. It is also a dict of its columns, so ``pandas.DataFrame(table)`` works.

    Attributes:
        title: Shown above the table, unless it is empty.
        header: The columns' names. With none, no header is shown and the keys are "1", "2"...
        rows: The cells. Numbers are not rounded, and a missing value is ``None``.
        note: Shown below the table.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    def __post_init__(self) -> None:
        for index in range(len(self.header or next(iter(self.rows), ()))):
            name = self.header[index] if self.header else str(index + 1)
            key = f"{name} ({index + 1})" if name in self else name
            self[key] = [row[index] for row in self.rows]

    def text_columns(self) -> list[bool]:
        """For each column, whether it holds words, and so is aligned to the left."""
        return [
            any(isinstance(cell, str) and not isinstance(cell, Numbers) for cell in column)
            and not any(isinstance(cell, int | float) for cell in column)
            for column in self.values()
        ]

    def _tabulated(self, style: str, escape: Callable[[Cell], str]) -> str:
        """The header and rows in one of tabulate's styles, with ``escape`` applied to each cell."""
        from tabulate import tabulate

        header, rows = list(map(escape, self.header)), [list(map(escape, r)) for r in self.rows]
        if style == "plain" and header:  # As a header, it would be padded further.
            header, rows = [], [header, *rows]
        sides = ["left" if is_text else "right" for is_text in self.text_columns()]
        return tabulate(
            rows, header, style, colalign=sides if rows else None, disable_numparse=True
        )

    def __repr__(self) -> str:
        """The table for a terminal. Rows are never wrapped or cut."""
        parts = (show(self.title), self._tabulated("plain", show), _wrapped(self.note))
        return "\n".join(filter(None, parts))

    def _repr_html_(self) -> str:
        caption = f"<caption>{_escaped(self.title)}</caption>" if self.title else ""
        note = f"<p><small>{_escaped(self.note)}</small></p>" if self.note else ""
        table = self._tabulated("unsafehtml", _escaped)
        return table.replace("<table>", f"<table>{caption}", 1) + note


class Result(ABC):
    """What a command found. ``print`` shows it as the command does, and so does Jupyter."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The result as plain data: what the command prints with ``--json``."""

    @property
    @abstractmethod
    def tables(self) -> Mapping[str, Table]:
        """The result's tables by name. ``pandas.DataFrame`` takes each as it is."""

    def _blocks(self) -> Iterable[str | Table]:
        """The paragraphs and tables to show, in order."""
        return self.tables.values()

    def __str__(self) -> str:
        return "\n\n".join(_wrapped(b) if isinstance(b, str) else str(b) for b in self._blocks())

    def _repr_html_(self) -> str:
        return "\n".join(map(block_as_html, self._blocks()))


def block_as_html(block: str | Table) -> str:
    return f"<p>{_escaped(block)}</p>" if isinstance(block, str) else block._repr_html_()


def _wrapped(paragraph: str) -> str:
    return fill(show(paragraph), _TEXT_WIDTH, break_long_words=False, break_on_hyphens=False)


def _escaped(cell: Cell) -> str:
    # Jupyter would typeset the text between two dollar signs, unless they are in separate elements.
    return html.escape(show(cell)).replace("$", "<span>$</span>")
