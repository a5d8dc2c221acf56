"""Fetching a file over HTTP, and unpacking an archive."""

import hashlib
import os
import tarfile
import zlib
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from shutil import copyfileobj
from urllib.error import HTTPError
from urllib.request import urlopen

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TransferSpeedColumn

from ramura.errors import RamuraError, first_line

_SECONDS = 60


def fetch(path: str, target: Path, *, sha256: str | None = None) -> None:
    """``path`` lies on GitHub, or on the server that ``RAMURA_MIRROR`` names."""
    url = f"{os.environ.get('RAMURA_MIRROR', 'https://github.com').rstrip('/')}/{path}"
    columns = TextColumn("{task.description}"), BarColumn(), DownloadColumn(), TransferSpeedColumn()
    digest, size = hashlib.sha256(), 0
    try:
        with (
            urlopen(url, timeout=_SECONDS) as reply,
            target.open("wb") as file,
            Progress(*columns, console=Console(stderr=True)) as bar,
        ):
            expected = reply.length
            task = bar.add_task(target.name, total=expected)
            while block := reply.read(1 << 16):
                size += file.write(block)
                digest.update(block)
                bar.update(task, completed=size)
    except HTTPError as error:
        advice = (
            "check the name, with its capitals, and the release"
            if error.code == 404
            else "try again"
        )
        raise RamuraError(f"{url} answered {error.code} {error.reason}; {advice}") from None
    except (OSError, HTTPException, ValueError) as error:
        raise RamuraError(f"cannot fetch {url}: {first_line(error)}") from None
    if expected is not None and size != expected:
        raise RamuraError(f"{url} broke off after {size:,} of {expected:,} bytes; try again")
    if sha256 and digest.hexdigest() != sha256:
        raise RamuraError(f"{url} does not have the expected checksum, so it was not kept")


def unpack(archive: Path, folder: Path) -> None:
    """The plain files under the archive's one top folder. Links are passed over."""
    try:
        with tarfile.open(archive) as packed:
            for member in packed:
                parts = PurePosixPath(member.name).parts[1:]
                if not (member.isfile() and parts):
                    continue
                target = folder.joinpath(*parts).resolve()
                if not target.is_relative_to(folder.resolve()):
                    raise tarfile.TarError(f"{member.name} lies outside it")
                target.parent.mkdir(parents=True, exist_ok=True)
                content = packed.extractfile(member)
                assert content
                with target.open("wb") as file:
                    copyfileobj(content, file)
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise RamuraError(f"the archive is damaged: {first_line(error)}") from None
    archive.unlink()
