"""What ``analyze``, ``compare``, ``dimensions`` and ``report`` return."""

import html
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ramura.analysis.reports import page
from ramura.analysis.reports.blocks import Block, Chart, Names, Section
from ramura.analysis.reports.charts import data_url
from ramura.analysis.reports.comparison import comparison_sections, dimension_sections
from ramura.analysis.reports.contents import analysis_sections
from ramura.data.formats.reader import PathLike
from ramura.scoring.totals import Scores
from ramura.support.errors import UsageError
from ramura.support.files import write_whole
from ramura.support.outputs import protect_inputs
from ramura.support.results import Result, Table, block_as_html

Record = dict[str, Any]


@dataclass(frozen=True)
class _Findings(Result):
    """A record, shown as sections of paragraphs, tables and figures."""

    _record: Record = field(repr=False)

    @abstractmethod
    def _sections(self) -> Sequence[Section]: ...

    def _only_system(self) -> str | None:
        """If there is one system, its name, which the keys of ``tables`` then leave out."""
        return None

    def to_dict(self) -> Record:
        """The result as plain data: what the command prints with ``--json``."""
        return deepcopy(self._record)

    @property
    def tables(self) -> dict[str, Table]:
        """The tables, under their titles in snake case. ``pandas.DataFrame`` takes each."""
        key, system = Names("_"), self._only_system()
        return {
            key(block.title.replace(f": {system}", "") if system else block.title): block
            for block in self._blocks()
            if isinstance(block, Table)
        }

    def _blocks(self) -> Iterator[str | Table]:
        for section in self._sections():
            yield f"== {section.title} =="
            yield from (block for block in section.blocks if isinstance(block, str | Table))

    def _repr_html_(self) -> str:
        """Jupyter shows the figures too."""
        parts = []
        for section in self._sections():
            parts.append(f"<h3>{html.escape(section.title)}</h3>")
            for block in section.blocks:
                if isinstance(block, Chart):
                    image = f'<img alt="{html.escape(block.title)}" src="{data_url(block)}">'
                    parts += [block_as_html(block.title), image, block_as_html(block.note)]
                elif isinstance(block, str | Table):
                    parts.append(block_as_html(block))
        return "\n".join(parts)


@dataclass(frozen=True)
class Analysis(_Findings):
    """Where one system's predictions go wrong.

    Attributes:
        name: The system's name, taken from its file or its model.
        scores: Its scores, as ``ramura.score`` gives them.
    """

    name: str
    scores: Scores = field(repr=False)

    @property
    def verdict(self) -> str | None:
        """A sentence on whether unseen words are tagged as well as rare ones, if there are tags."""
        return self._record["verdict"]

    def _only_system(self) -> str:
        return self.name

    def _sections(self) -> list[Section]:
        summary = replace(self.scores.tables["summary"], title="Summary")
        scores: list[Block] = [f"Convention: {self.scores.convention}", summary]
        return [Section("Scores", scores), *analysis_sections({self.name: self._record})]


@dataclass(frozen=True)
class Comparison(_Findings):
    """Several systems' scores with their intervals, and a test of each pair's difference."""

    def _sections(self) -> list[Section]:
        return comparison_sections(self._record)


@dataclass(frozen=True)
class Dimensions(_Findings):
    """The hidden dimensions that decide each category, in one model or in two."""

    @property
    def linear_cka(self) -> float | None:
        """How alike two models' hidden states are, from about 0 to 1; ``None`` for one model."""
        return self._record["linear_cka"]

    def _only_system(self) -> str | None:
        first, *others = self._record["widths"]
        return None if others else first

    def _sections(self) -> list[Section]:
        return dimension_sections(self._record)


@dataclass(frozen=True)
class Report(_Findings):
    """Every analysis of one or more systems.

    ``to_dict()`` has the keys ``comparison``, ``systems`` and ``dimensions``, which hold what
    ``compare``, ``analyze`` and ``dimensions`` give.

    Attributes:
        title: The page's heading.
    """

    title: str
    _contents: Sequence[Section] = field(repr=False)
    _inputs: Sequence[PathLike] = field(repr=False)

    def _only_system(self) -> str | None:
        first, *others = self._record["systems"]
        return None if others else first

    def _sections(self) -> Sequence[Section]:
        return self._contents

    def save(self, path: PathLike) -> None:
        """Write the report as one HTML page that needs no other file.

        Args:
            path: The page to write. It cannot be one of the report's inputs.
        """
        protect_inputs(path, self._inputs)
        page.write_page(self.title, self._contents, Path(path))

    def export(self, folder: PathLike, formats: Sequence[str] = page.EXPORT_FORMATS) -> None:
        """Save each figure and table as a file. Nothing is written if one would replace an input.

        Args:
            folder: Where the files go. It is made if need be.
            formats: Any of ``svg``, ``pdf`` and ``png`` for figures, and of ``csv``, ``md`` and
                ``tex`` for tables.
        """
        files = page.exported_files(self._contents, checked_formats(formats))
        for name in files:
            protect_inputs(Path(folder) / name, self._inputs, " or --export")
        for name, content in files.items():
            write_whole(Path(folder) / name, content())


def checked_formats(formats: Sequence[str]) -> list[str]:
    """The formats as a list, whether they came as one or as a text such as ``svg,csv``."""
    names = formats.split(",") if isinstance(formats, str) else list(formats)
    if unknown := set(names) - set(page.EXPORT_FORMATS):
        known = ", ".join(page.EXPORT_FORMATS)
        raise UsageError(f"cannot export '{min(unknown)}': choose from {known}")
    return names
