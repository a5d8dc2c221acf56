"""From a model's name to its folder: a path, a built or installed model, or one on the Hub."""

import os
import re
from importlib.util import find_spec
from pathlib import Path

from ramura.model.storage import built, store
from ramura.support.errors import InputError, first_line

ENTRY_POINTS = "ramura.models"
BUNDLED = {"en": Path(__file__).parents[2] / "ready" / "en"}

_HUB_ID = re.compile(r"(?P<repository>(?P<owner>\w[\w.-]*)/\w[\w.-]*)(@(?P<revision>[\w./-]+))?")


def installed_models() -> dict[str, Path]:
    """The folders of Ramura's own model and of installed packages, by name. A package wins."""
    from importlib.metadata import entry_points

    specs = {one.name: find_spec(one.module) for one in entry_points(group=ENTRY_POINTS)}
    origins = {name: spec.origin for name, spec in sorted(specs.items()) if spec}
    packaged = {name: Path(origin).with_name("model") for name, origin in origins.items() if origin}
    return BUNDLED | packaged


def model_folder(model: str | os.PathLike[str]) -> Path:
    """The folder for a path, a built model, an installed one or a Hub id, tried in that order.

    A Hub id is ``owner/name`` or ``owner/name@revision``, and gives the cached copy. A local folder
    always wins: where ``owner`` is one, the id is taken for a path, and is not sent to the Hub.
    """
    path = Path(model)
    if not path.is_dir():
        name = os.fspath(model)
        if folder := built.find(name) or installed_models().get(name):
            return folder
        built.refuse_missing(name)
    named = _HUB_ID.fullmatch(path.as_posix())
    if not named or os.path.lexists(named["owner"]) or os.fspath(model).startswith("."):
        return path
    from huggingface_hub import hf_hub_download, snapshot_download

    repository, revision = named["repository"], named["revision"]
    try:
        # First, so that another library's model is refused before its weights are fetched.
        hf_hub_download(repository, store.METADATA, revision=revision)
        return Path(snapshot_download(repository, revision=revision))
    except Exception as error:  # The Hub client's errors share no base class.
        cause = (
            "no such model folder, and no Ramura model of this name could be fetched from the "
            f"Hugging Face Hub ({first_line(error).rstrip('.')})"
        )
        raise InputError(path.as_posix(), None, cause) from None
