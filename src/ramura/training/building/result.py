"""The record of a finished build."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ramura.model.storage import built
from ramura.scoring.tables import headlines
from ramura.support.errors import InputError, first_line
from ramura.support.results import Result, Table

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Build(Result):
    """A model that ``build`` made.

    Attributes:
        name: What ``ramura.load`` and the commands take. With ``-int8``, it names the export.
        licence: The treebank's licence.
        credit: Who made the treebank, and its revision.
        treebank: The folder of the treebank's files.
        options: The ``recipe``, ``encoder``, ``settings`` and ``release`` that were used.
        scores: Scores on the test set, each as ``Scores.to_dict`` gives it: ``gold_words``,
            ``raw_text`` if the model segments, and ``int8`` for the export on gold words.
    """

    name: str
    licence: str
    credit: str
    treebank: str
    options: Mapping[str, Any]
    scores: Mapping[str, Mapping[str, Any]]

    @property
    def folder(self) -> Path:
        """The trained model's folder."""
        return built.finished_folder(self.name) / built.TRAINED

    @property
    def exported_folder(self) -> Path:
        """The int8 export's folder."""
        return built.finished_folder(self.name) / built.EXPORTED

    def to_dict(self) -> dict[str, Any]:
        """The build as plain data: what ``ramura build --json`` prints."""
        folders = {"folder": str(self.folder), "exported_folder": str(self.exported_folder)}
        return asdict(self) | folders

    @property
    def tables(self) -> dict[str, Table]:
        """``scores``, with a column for each way in which the test set was scored."""
        columns = {name.replace("_", " "): headlines(one) for name, one in self.scores.items()}
        metrics = dict.fromkeys(metric for column in columns.values() for metric in column)
        rows = [(metric, *(one.get(metric) for one in columns.values())) for metric in metrics]
        return {"scores": Table("Scores on the test set", ("metric", *columns), rows)}

    def _blocks(self) -> Iterator[str | Table]:
        if self.scores:
            yield self.tables["scores"]
        yield f"Trained on {self.credit}. Licence of the data: {self.licence}."
        yield (
            f"Use it as in `ramura predict {self.name} FILE`. Its export, "
            f"{self.name}{built.EXPORT_SUFFIX}, is quicker on a CPU."
        )


def write_record(build: Build, folder: Path) -> None:
    record = {"format_version": FORMAT_VERSION, **asdict(build)}
    (folder / built.RECORD).write_text(json.dumps(record, ensure_ascii=False, indent=1), "utf-8")


def read_record(name: str) -> Build:
    path = built.finished_folder(name) / built.RECORD
    try:
        record = json.loads(path.read_text("utf-8"))
        if record.pop("format_version") > FORMAT_VERSION:
            raise InputError(str(path), None, "a newer Ramura built this model. Upgrade Ramura")
        return Build(**record | {"name": name})
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"it cannot be read ({first_line(error)}); run `ramura build {name} --overwrite`"
        raise InputError(str(path), None, cause) from None
