"""Sections as one self-contained HTML file, and as a file for each figure and table."""

import base64
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ramura.files import write_whole
from ramura.reports.blocks import Chart, Drawing, Section, Table
from ramura.reports.charts import render
from ramura.reports.tables import WRITERS
from ramura.results import show

FIGURE_FORMATS = ("svg", "pdf", "png")


def write_page(title: str, sections: Sequence[Section], path: Path) -> None:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.html").render(
        title=title,
        sections=sections,
        kind=lambda block: type(block).__name__,
        show=show,
        encoded=lambda chart: base64.b64encode(render(chart, "svg")).decode(),
    )
    write_whole(path, page.encode(errors="replace"))


def _named(sections: Sequence[Section]) -> Iterator[tuple[str, Table | Chart | Drawing]]:
    taken: set[str] = set()
    for block in (block for section in sections for block in section.blocks):
        if not isinstance(block, str):
            name = stem = re.sub(r"\W+", "-", block.title.lower()).strip("-")[:90]
            number = 1
            while name in taken:
                number += 1
                name = f"{stem}-{number}"
            taken.add(name)
            yield name, block


def export(sections: Sequence[Section], folder: Path, formats: Sequence[str]) -> None:
    """Save each block in those of the formats that suit it. Trees are SVG only."""
    for name, block in _named(sections):
        for format in formats:
            path = folder / f"{name}.{format}"
            if isinstance(block, Table) and format in WRITERS:
                write_whole(path, WRITERS[format](block).encode())
            elif isinstance(block, Chart) and format in FIGURE_FORMATS:
                write_whole(path, render(block, format))
            elif isinstance(block, Drawing) and format == "svg":
                write_whole(path, block.svg.encode())
