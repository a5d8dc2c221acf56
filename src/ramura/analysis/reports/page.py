"""Sections as one self-contained HTML file, and as a file for each figure and table."""

import base64
import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from ramura.analysis.reports.archive import Archive, counted
from ramura.analysis.reports.blocks import Chart, Example, LinkedTable, Names, Section
from ramura.analysis.reports.cards import Card, too_wide_for
from ramura.analysis.reports.charts import data_url, render
from ramura.analysis.reports.tables import WRITERS
from ramura.support.files import write_whole
from ramura.support.results import Table, show

Item = TypeVar("Item")

FIGURE_FORMATS = ("svg", "pdf", "png")
EXPORT_FORMATS = (*FIGURE_FORMATS, *WRITERS)

_FOLDER = Path(__file__).parent
_TABLE_FORMATS = {"csv": "CSV", "md": "Markdown", "tex": "LaTeX"}


def _table_files(table: Table) -> Iterator[tuple[str, str, str]]:
    """The name, the extension and the content, as a data URL, of each file of a table."""
    for format, name in _TABLE_FORMATS.items():
        encoded = base64.b64encode(WRITERS[format](table).encode()).decode()
        yield name, format, f"data:application/octet-stream;base64,{encoded}"


def as_html(title: str, sections: Sequence[Section]) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"show": show, "counted": counted}
    environment.tests |= {
        "chart": lambda block: isinstance(block, Chart),
        "example": lambda block: isinstance(block, Example),
    }
    environment.globals["too_wide_for"] = too_wide_for
    script = (_FOLDER / "page.js").read_text("utf-8")
    return environment.get_template("page.html").render(
        title=title,
        sections=sections,
        archive=Archive(),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        file_name=_file_names(),
        data_url=data_url,
        table_files=_table_files,
    )


def write_page(title: str, sections: Sequence[Section], path: Path) -> None:
    write_whole(path, as_html(title, sections).encode(errors="replace"))


def _file_names() -> Callable[[Table | Chart], str]:
    """Names files by title. A chart and a table may share a name, as their extensions differ."""
    charts, tables = Names("-"), Names("-")
    return lambda block: (charts if isinstance(block, Chart) else tables)(block.title)


def exported_files(
    sections: Sequence[Section], formats: Sequence[str]
) -> dict[str, Callable[[], bytes]]:
    """Each file's name, and a function that makes its content. Trees are SVG only."""
    files: dict[str, Callable[[], bytes]] = {}
    file_name, tree_name = _file_names(), Names("-")
    for section in sections:
        for block in section.blocks:
            if isinstance(block, Chart):
                name = file_name(block)
                for format in set(formats) & set(FIGURE_FORMATS):
                    files[f"{name}.{format}"] = partial(render, block, format)
            elif isinstance(block, Table):
                name = file_name(block)
                for format in WRITERS.keys() & formats:
                    files[f"{name}.{format}"] = partial(_encoded, WRITERS[format], block)
        for card in _drawn_cards(section) if "svg" in formats else ():
            name = tree_name(f"{card.system} sentence {card.number} {card.layer}")
            files[f"{name}.svg"] = partial(_encoded, Card.as_svg, card)
    return files


def _encoded(write: Callable[[Item], str], item: Item) -> bytes:
    return write(item).encode()


def _drawn_cards(section: Section) -> list[Card]:
    """The section's examples, and the single sentences that its tables link to."""
    if not (wrong := section.wrong_sentences):
        return []
    links = [block.link for block in section.blocks if isinstance(block, Example)]
    for block in section.blocks:
        if isinstance(block, LinkedTable):
            links += (one for one in block.links if one and one.group.sentence is not None)
    return list(dict.fromkeys(wrong.entries(link)[0].card for link in links))


def export(sections: Sequence[Section], folder: Path, formats: Sequence[str]) -> None:
    for name, content in exported_files(sections, formats).items():
        write_whole(folder / name, content())
