"""The built and installed models: listing them, and locking and removing built ones."""

import logging
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ramura.model.storage import built
from ramura.model.storage.hub import BUNDLED, installed_models
from ramura.support import files
from ramura.support.errors import RamuraError
from ramura.support.results import Result, Table

log = logging.getLogger(__name__)


class ListedModel(NamedTuple):
    name: str
    state: Literal["built", "unfinished", "not built", "installed", "not installed"]
    megabytes: float | None
    about: str


@dataclass(frozen=True)
class Listing(Result):
    """The catalogue's models, the others that are in the cache, then the installed ones."""

    models: list[ListedModel]

    def to_dict(self) -> dict[str, Any]:
        models = [model._asdict() for model in self.models]
        return {"folder": str(built.models_folder()), "models": models}

    @property
    def tables(self) -> dict[str, Table]:
        note = f"`ramura build NAME` makes or resumes one, in {built.models_folder()}"
        return {"models": Table("", ListedModel._fields, self.models, note)}


def list_models() -> Listing:
    catalogue, installed, models = built.read_catalogue(), installed_models(), []
    cached = sorted(path.stem for path in built.models_folder().glob("*") if path.is_dir())
    for name in dict.fromkeys([*catalogue.models, *cached]):
        if not (entry := catalogue.entry(name)):
            continue
        folders = built.finished_folder(name), built.unfinished_folder(name)
        megabytes = sum(map(files.megabytes, folders))
        if folders[0].is_dir():
            models.append(ListedModel(name, "built", megabytes, entry.about))
        elif folders[1].is_dir():
            models.append(ListedModel(name, "unfinished", megabytes, entry.about))
        elif name not in installed and entry.package:
            about = f"{entry.about}; `pip install {entry.package}`"
            models.append(ListedModel(name, "not installed", None, about))
        elif name not in installed:
            models.append(ListedModel(name, "not built", None, entry.about))
    for name, folder in installed.items():
        about = "a built model of this name is used first" if built.find(name) else str(folder)
        models.append(ListedModel(name, "installed", files.megabytes(folder), about))
    return Listing(models)


def remove_models(names: Sequence[str]) -> None:
    """Delete each model with its export and any unfinished build. Its treebank stays cached."""
    present = [one.name for one in list_models().models if one.state in ("built", "unfinished")]
    for name in names:
        if name not in present:
            if (folder := installed_models().get(name)) in BUNDLED.values():
                raise RamuraError(f"{name} is part of Ramura, and cannot be removed")
            if folder:
                raise RamuraError(
                    f"{name} is a package; `pip uninstall ramura-model-{name}` removes it"
                )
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
