"""The built models in the cache: listing, locking and removing them."""

import logging
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ramura.model.storage import built
from ramura.support import files
from ramura.support.errors import RamuraError
from ramura.support.results import Result, Table

log = logging.getLogger(__name__)


class ListedModel(NamedTuple):
    name: str
    state: Literal["built", "unfinished", "not built"]
    megabytes: float | None
    about: str


@dataclass(frozen=True)
class Listing(Result):
    """The catalogue's models, then the others that are in the cache."""

    models: list[ListedModel]

    def to_dict(self) -> dict[str, Any]:
        models = [model._asdict() for model in self.models]
        return {"folder": str(built.models_folder()), "models": models}

    @property
    def tables(self) -> dict[str, Table]:
        note = f"`ramura build NAME` makes or resumes one, in {built.models_folder()}"
        return {"models": Table("", ListedModel._fields, self.models, note)}


def list_models() -> Listing:
    catalogue, models = built.read_catalogue(), []
    cached = sorted(path.stem for path in built.models_folder().glob("*") if path.is_dir())
    for name in dict.fromkeys([*catalogue.models, *cached]):
        if not (entry := catalogue.entry(name)):
            continue
        folders = built.finished_folder(name), built.unfinished_folder(name)
        saved = (path for folder in folders for path in folder.rglob("*") if path.is_file())
        megabytes = sum(path.stat().st_size for path in saved) / 1e6
        if folders[0].is_dir():
            models.append(ListedModel(name, "built", megabytes, entry.about))
        elif folders[1].is_dir():
            models.append(ListedModel(name, "unfinished", megabytes, entry.about))
        else:
            models.append(ListedModel(name, "not built", None, entry.about))
    return Listing(models)


def remove_models(names: Sequence[str]) -> None:
    """Delete each model with its export and any unfinished build. Its treebank stays cached."""
    present = [model.name for model in list_models().models if model.state != "not built"]
    for name in names:
        if name not in present:
            there = f"there are: {', '.join(present)}" if present else "there are none"
            raise RamuraError(f"no built model '{name}' to remove; {there}")
    for name in dict.fromkeys(names):
        with locked(name):
            for folder in (built.finished_folder(name), built.unfinished_folder(name)):
                files.remove(folder)
        log.info("removed %s", name)


def locked(name: str) -> AbstractContextManager[None]:
    """Keep other processes from building or removing this model."""
    busy = RamuraError(f"another process is building {name}; wait for it, or stop it")
    return files.locked(built.models_folder() / f".{name}.lock", busy)
