"""Fetching a file over HTTP, and unpacking an archive."""

import logging
import os
import tarfile
import zlib
from pathlib import Path, PurePosixPath
from shutil import copyfileobj
from typing import cast

from ramura.support.errors import RamuraError, first_line

_SECONDS = 60


class NotFoundError(RamuraError):
    """The server has no such file."""


def fetch(path: str, target: Path, *, sha256: str | None = None, progress: bool = True) -> None:
    """``path`` lies on GitHub, or on the server that ``RAMURA_MIRROR`` names."""
    import pooch
    import requests

    url = f"{os.environ.get('RAMURA_MIRROR', 'https://github.com').rstrip('/')}/{path}"
    downloader = pooch.HTTPDownloader(progressbar=progress, chunk_size=1 << 16, timeout=_SECONDS)
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        pooch.retrieve(url, sha256, target.name, target.parent, downloader=downloader)
    except requests.HTTPError as error:
        reply = cast(requests.Response, error.response)
        answer = f"{url} answered {reply.status_code} {reply.reason}"
        if reply.status_code == 404:
            advice = "check the name, with its capitals, and the release"
            raise NotFoundError(f"{answer}; {advice}") from None
        raise RamuraError(f"{answer}; try again") from None
    except (requests.ConnectionError, requests.Timeout):
        raise RamuraError(
            f"cannot fetch {url}: the server does not answer. Check your network connection, or "
            "set RAMURA_MIRROR to a server that has the same paths"
        ) from None
    except requests.exceptions.ChunkedEncodingError:
        raise RamuraError(f"{url} broke off before its end; try again") from None
    except requests.RequestException as error:
        raise RamuraError(f"cannot fetch {url}: {first_line(error)}") from None
    except ValueError:
        raise RamuraError(
            f"{url} does not have the expected checksum, so it was not kept"
        ) from None


def unpack(archive: Path, folder: Path) -> None:
    """Extract the files under the archive's top folder, without links, and delete the archive."""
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
