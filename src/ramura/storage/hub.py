"""Model folders that are published on the Hugging Face Hub."""

import os
import re
from pathlib import Path

from ramura.errors import InputError, first_line
from ramura.storage import store

_HUB_ID = re.compile(r"(?P<repository>(?P<owner>\w[\w.-]*)/\w[\w.-]*)(@(?P<revision>[\w./-]+))?")


def model_folder(model: str | os.PathLike[str]) -> Path:
    """The folder itself, or the cached copy of ``owner/name`` or ``owner/name@revision``.

    Where ``owner`` is a local folder, the name is a path, however mistaken, and goes nowhere.
    """
    path = Path(model)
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
