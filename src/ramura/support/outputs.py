"""Whether a command may write to its ``--out``. Each check raises ``InputError`` if not."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from ramura.support.errors import InputError
from ramura.support.files import STANDARD_STREAM, PathLike, files_under


def _refusal(out: PathLike, cause: str, advice: str = "") -> InputError:
    return InputError(os.fspath(out), None, f"{cause}; choose another --out{advice}")


def _lies_in(path: PathLike, folder: PathLike) -> bool:
    return Path(path).resolve().is_relative_to(Path(folder).resolve())


def protect_inputs(
    out: PathLike | None, inputs: Iterable[PathLike | None], advice: str = ""
) -> None:
    """Refuse to write over an input, by whatever name or link.

    Args:
        out: The file to be written, or ``None`` for standard output.
        inputs: Whatever the command reads, as the user gave it: files, ``-``, and folders such as
            a model's. ``None``, and names that are no path (a built-in scheme), are ignored.
        advice: Ends the error's message.
    """
    if out is None or not os.path.isfile(out):
        return
    target = os.stat(out)
    for given in filter(None, inputs):
        for file in files_under(given) if os.path.isdir(given) else [given]:
            try:
                status = os.fstat(sys.stdin.fileno()) if file == STANDARD_STREAM else os.stat(file)
            except (OSError, AttributeError):  # sys.stdin is None if it is closed.
                continue
            if os.path.samestat(status, target):
                what = "also the input" if file is given else f"part of the input {given}"
                raise _refusal(out, f"this is {what}", advice)


def check_not_holding(out: PathLike, paths: Iterable[PathLike | None], what: str) -> None:
    """The folder ``out`` will be replaced whole, so none of ``paths`` may lie in it.

    ``None``, and names that are no path (an encoder's Hub id), are ignored.
    """
    if any(os.path.exists(path) and _lies_in(path, out) for path in filter(None, paths)):
        raise _refusal(out, f"it holds {what}")


def check_not_inside(out: PathLike, folders: Iterable[PathLike], what: str) -> None:
    """What is written to ``out`` must not become part of any of ``folders``."""
    if any(_lies_in(out, folder) for folder in folders):
        raise _refusal(out, f"it lies in {what}")


def check_replaceable(
    out: PathLike, *, marker: str, kind: str, overwrite: bool, flags: str = "--overwrite"
) -> None:
    """A folder that is not empty is replaced only on request, and only if Ramura made it.

    Args:
        out: The folder to make.
        marker: A file that every such folder has.
        kind: What such a folder is called, as in "a model folder".
        overwrite: Whether the user has asked to replace it.
        flags: How the user can ask for that.
    """
    folder = Path(out)
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / marker).is_file():
        raise _refusal(out, f"it exists and is not {kind}")
    if not overwrite:
        raise _refusal(out, f"{kind} is already here", f", or add {flags}")
