"""Fetching a file over HTTP, and unpacking an archive."""

import os
import tarfile
import zlib
from pathlib import Path, PurePosixPath

from ramura.support.errors import RamuraError, first_line
from ramura.support.files import digests, whole_file

_SECONDS = 60
_RETRIES = 4
_BACKOFF_SECONDS = 1.0
_BUSY = (429, *range(500, 600))


class NotFoundError(RamuraError):
    """The server has no such file."""


def fetch(path: str, target: Path, *, sha256: str | None = None, progress: bool = True) -> None:
    """``path`` lies on GitHub, or on the server that ``RAMURA_MIRROR`` names."""
    import requests
    from requests.adapters import HTTPAdapter
    from tqdm import tqdm
    from urllib3 import Retry

    url = f"{os.environ.get('RAMURA_MIRROR', 'https://github.com').rstrip('/')}/{path}"
    retry = Retry(
        _RETRIES,
        connect=0,
        status_forcelist=_BUSY,
        backoff_factor=_BACKOFF_SECONDS,
        raise_on_status=False,
    )
    try:
        with requests.Session() as session, whole_file(target) as draft:
            session.adapters = dict.fromkeys(session.adapters, HTTPAdapter(max_retries=retry))
            reply = session.get(url, stream=True, timeout=_SECONDS)
            answer = f"{url} answered {reply.status_code} {reply.reason}"
            if reply.status_code == 404:
                raise NotFoundError(f"{answer}; check the name, with its capitals, and the release")
            if not reply.ok:
                raise RamuraError(f"{answer}; try again")
            size = int(reply.headers.get("Content-Length", 0))
            bar = tqdm(total=size, unit="B", unit_scale=True, disable=not progress)
            with bar, draft.open("wb") as file:
                for chunk in reply.iter_content(1 << 16):
                    bar.update(file.write(chunk))
            if sha256 and digests([draft]) != [sha256]:
                raise RamuraError(f"{url} does not have the expected checksum, so it was not kept")
    except (requests.ConnectionError, requests.Timeout):
        raise RamuraError(
            f"cannot fetch {url}: the server does not answer. Check your network connection, or "
            "set RAMURA_MIRROR to a server that has the same paths"
        ) from None
    except requests.exceptions.ChunkedEncodingError:
        raise RamuraError(f"{url} broke off before its end; try again") from None
    except requests.RequestException as error:
        raise RamuraError(f"cannot fetch {url}: {first_line(error)}") from None


def unpack(archive: Path, folder: Path) -> None:
    """Extract the files under the archive's top folder, without links, and delete the archive."""

    def without_top(member: tarfile.TarInfo, destination: str) -> tarfile.TarInfo | None:
        if not member.isfile():
            return None
        name = PurePosixPath(*PurePosixPath(member.name).parts[1:]).as_posix()
        return None if name == "." else tarfile.data_filter(member.replace(name=name), destination)

    try:
        with tarfile.open(archive) as packed:
            packed.extractall(folder, filter=without_top)
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise RamuraError(f"the archive is damaged: {first_line(error)}") from None
    archive.unlink()
