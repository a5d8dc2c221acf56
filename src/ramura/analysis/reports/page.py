"""Sections as one self-contained HTML file, and as a file for each figure and table."""

import base64
import gzip
import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from ramura.analysis.answers import Mistake
from ramura.analysis.reports.blocks import (
    Chart,
    Example,
    Exhibit,
    Link,
    LinkedTable,
    Names,
    Section,
)
from ramura.analysis.reports.charts import data_url, render
from ramura.analysis.reports.tables import WRITERS
from ramura.analysis.reports.wrong_sentences import Card, WrongSentences, svg_width, too_wide_for
from ramura.support.errors import UsageError
from ramura.support.files import write_whole
from ramura.support.results import Table, show

FIGURE_FORMATS = ("svg", "pdf", "png")
EXPORT_FORMATS = (*FIGURE_FORMATS, *WRITERS)

_FOLDER = Path(__file__).parent
_TABLE_FORMATS = {"csv": "CSV", "md": "Markdown", "tex": "LaTeX"}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


class Archive:
    """The lists of wrong sentences that a page links to.

    Drawings of a thousand sentences take tens of megabytes as markup. They are stored once each,
    compressed, and the page's script unpacks them when a link is first followed.
    """

    def __init__(self) -> None:
        self._lists: dict[tuple[WrongSentences, Link], int] = {}

    def address(self, wrong: WrongSentences | None, link: Link | None) -> str | None:
        """Register a link and return its ``href``, or ``None`` if it has no sentences."""
        if wrong is None or link is None or not wrong.count(link):
            return None
        return f"#wrong-{self._lists.setdefault((wrong, link), len(self._lists))}"

    def addresses(self, wrong: WrongSentences | None, table: Table) -> list[str | None]:
        """One for each row."""
        links = table.links if isinstance(table, LinkedTable) else ()
        return [self.address(wrong, link) for link in links or [None] * len(table.rows)]

    def packed(self, as_html: Callable[[Card, Sequence[Mistake]], str]) -> str:
        """Every registered list and its cards, as gzipped JSON in base 64."""
        cards: dict[Card, int] = {}
        lists = []
        for wrong, link in self._lists:
            sentences = defaultdict(list)
            for card, mistakes in wrong.entries(link):
                wanted = [card.mistakes.index(one) for one in mistakes]
                sentences[card.number].append((cards.setdefault(card, len(cards)), wanted))
            entries = list(sentences.values())
            total = wrong.count(link)
            summary = f"{counted(total, 'sentence')}, shortest first."
            if len(entries) < total:
                summary += f" To stay small, this page holds the shortest {len(entries):,}."
            if len(link.systems) > 1:
                summary += " A sentence is shown once for each system that has it wrong."
            lists.append({"title": show(link.title), "summary": summary, "entries": entries})
        markup = [as_html(card, card.mistakes).strip() for card in cards]
        text = json.dumps({"lists": lists, "cards": markup}, ensure_ascii=False)
        return base64.b64encode(gzip.compress(text.encode(errors="replace"), 6, mtime=0)).decode()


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
        "exhibit": lambda block: isinstance(block, Exhibit),
    }
    environment.globals |= {"too_wide_for": too_wide_for, "svg_width": svg_width}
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


def checked_formats(formats: Sequence[str]) -> list[str]:
    """The formats as a list, whether they came as one or as a text such as ``svg,csv``."""
    names = formats.split(",") if isinstance(formats, str) else list(formats)
    if unknown := set(names) - set(EXPORT_FORMATS):
        raise UsageError(f"cannot export '{min(unknown)}': choose from {', '.join(EXPORT_FORMATS)}")
    return names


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
                    files[f"{name}.{format}"] = WRITERS[format](block).encode
        for card in _drawn_cards(section) if "svg" in formats else ():
            name = tree_name(f"{card.system} sentence {card.number} {card.layer}")
            files[f"{name}.svg"] = card.as_svg().encode
    return files


def _drawn_cards(section: Section) -> list[Card]:
    """The section's examples, and the single sentences that its tables link to."""
    if not (wrong := section.wrong_sentences):
        return []
    links = [block.link for block in section.blocks if isinstance(block, Example)]
    for block in section.blocks:
        if isinstance(block, LinkedTable):
            links += (one for one in block.links if one and one.sentence is not None)
    return list(dict.fromkeys(wrong.entries(link)[0].card for link in links))


def export(sections: Sequence[Section], folder: Path, formats: Sequence[str]) -> None:
    for name, content in exported_files(sections, formats).items():
        write_whole(folder / name, content())
