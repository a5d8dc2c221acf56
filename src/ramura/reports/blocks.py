"""What a report is made of. The same blocks go to the terminal, the page and exported files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

Cell = str | int | float | None


class Numbers(str):
    """Figures that Ramura formatted itself, such as an interval: never a user's text."""


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""


@dataclass(frozen=True)
class Chart:
    title: str
    draw: Callable[[Any], None]
    """Draws on matplotlib axes."""
    note: str = ""


@dataclass(frozen=True)
class Drawing:
    title: str
    svg: str


Block = str | Table | Chart | Drawing


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)


def interval(low: float, high: float, centre: float | None = None) -> Numbers:
    text = f"{low:.2f} to {high:.2f}"
    return Numbers(text if centre is None else f"{centre:.2f} ({text})")


def p_value(value: float) -> Numbers:
    return Numbers("<0.001" if value < 0.001 else f"{value:.3f}")
