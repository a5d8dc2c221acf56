"""What ``export`` returns."""

import os
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ramura.support.results import Result, Table


@dataclass(frozen=True)
class ExportResult(Result):
    """An exported model. It can stand for its folder, as in ``ramura.load(result)``.

    Attributes:
        folder: Where the export is.
        megabytes: The sizes of the ``original`` and the ``exported`` folder.
        scores: For each dev score, its ``original`` and ``exported`` value and the ``change``.
            It is empty if no dev data was given.
    """

    folder: Path
    megabytes: dict[str, float]
    scores: dict[str, dict[str, float]]

    def __fspath__(self) -> str:
        return os.fspath(self.folder)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data: what the command prints with ``--json``."""
        return deepcopy({"megabytes": self.megabytes, "scores": self.scores})

    @property
    def tables(self) -> dict[str, Table]:
        """``size``, and ``scores`` if there are any."""
        tables = {"size": Table("", ("model", "MB"), list(self.megabytes.items()))}
        header = ("original", "exported", "change")
        rows: list[Any] = [(_label(n), *map(row.get, header)) for n, row in self.scores.items()]
        return tables | ({"scores": Table("", ("dev score", *header), rows)} if rows else {})

    def __str__(self) -> str:
        sizes = self.megabytes
        lines = [f"{self.folder}: {sizes['exported']:,.1f} MB, from {sizes['original']:,.1f} MB"]
        change = "dev {}: {original:.2f} → {exported:.2f} ({change:+.2f})"
        lines += [change.format(_label(name), **row) for name, row in self.scores.items()]
        return "\n".join(lines)


def _label(name: str) -> str:
    return "F1" if name == "f1" else name.replace("_", " ")
