"""What a report is made of. The same blocks go to the terminal, the page and exported files."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ramura.results import Cell as Cell
from ramura.results import Numbers as Numbers
from ramura.results import PValue
from ramura.results import Table as Table
from ramura.results import interval as interval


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


p_value = PValue
