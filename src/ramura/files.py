"""Files and folders that appear whole or not at all, and their digests."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


def _beside(path: Path, role: str) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.{role}")


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Give a draft path to write, which replaces ``path`` only if the block succeeds."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _beside(path, "draft")
    try:
        yield draft
        _flush(draft)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def whole_folder(path: Path, *, workspace: Path | None = None) -> Iterator[Path]:
    """Give a draft folder to fill, which replaces ``path`` only if the block succeeds.

    The draft lies beside ``path``, or in ``workspace``, which must be on the same file system.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    near = workspace / path.name if workspace else path
    draft, old = _beside(near, "draft"), _beside(near, "old")
    draft.mkdir()
    try:
        yield draft
        for file in draft.rglob("*"):
            if file.is_file():
                _flush(file)
        if path.exists():
            path.rename(old)
        try:
            draft.rename(path)
        except BaseException:
            if old.exists():
                old.rename(path)
            raise
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_whole(path: Path, data: bytes) -> None:
    if path.exists() and not path.is_file():  # A device or a pipe must not be replaced.
        path.write_bytes(data)
        return
    with whole_file(path) as draft:
        draft.write_bytes(data)


def digests(paths: Iterable[Path]) -> list[str]:
    """One for each path that is a file."""
    found = []
    for path in filter(Path.is_file, paths):
        with path.open("rb") as file:
            found.append(hashlib.file_digest(file, "sha256").hexdigest())
    return found
