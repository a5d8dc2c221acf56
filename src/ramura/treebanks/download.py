"""Open treebanks, by name, in a cache."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ramura.errors import UsageError
from ramura.files import whole_folder
from ramura.settings import Settings, read_toml
from ramura.storage.cache import cache_folder
from ramura.treebanks.fetch import fetch, unpack

UD_RELEASE = "2.19"

CATALOGUE = Path(__file__).parent / "catalogue.toml"
_UD_NAME = re.compile(r"(?:UD_)?([A-Za-z_]+-[A-Za-z0-9_]+)")


class _Pinned(Settings):
    repository: str
    commit: str
    licence: str
    credit: str
    advice: str = ""
    files: Mapping[str, str] = {}


class Download(NamedTuple):
    folder: Path
    licence: str
    credit: str
    advice: str = ""


def default_cache() -> Path:
    return cache_folder() / "treebanks"


def download(name: str, *, release: str | None, cache: Path) -> Download:
    """A folder appears only once it is whole, so one that is there is not fetched again."""
    catalogue = read_toml(CATALOGUE)
    if name.lower() in catalogue:
        if release:
            raise UsageError(f"{name} is pinned to one commit; --release is for UD treebanks")
        return _pinned(_Pinned(**catalogue[name.lower()]), cache / name.lower())
    if not (found := _UD_NAME.fullmatch(name)):
        raise UsageError(
            f"no treebank '{name}': choose {', '.join(catalogue)}, or one of Universal "
            "Dependencies, such as UD_Romanian-RRT"
        )
    if not (tag := re.fullmatch(r"[rv]?([0-9]+\.[0-9]+)", release or UD_RELEASE)):
        raise UsageError(f"a release looks like {UD_RELEASE}, and not like '{release}'")
    return _universal(f"UD_{found[1]}", tag[1], cache)


def _repository(path: str, folder: Path) -> None:
    with whole_folder(folder) as draft:
        archive = draft / f"{folder.name}.tar.gz"
        fetch(path, archive)
        unpack(archive, draft)


def _pinned(entry: _Pinned, place: Path) -> Download:
    folder = place.with_name(f"{place.name}-{entry.commit[:7]}")
    if not folder.is_dir() and not entry.files:
        _repository(f"{entry.repository}/archive/{entry.commit}.tar.gz", folder)
    elif not folder.is_dir():
        with whole_folder(folder) as draft:
            for file, checksum in entry.files.items():
                path = f"{entry.repository}/raw/{entry.commit}/{file}"
                fetch(path, draft / Path(file).name, sha256=checksum)
    credit = f"{entry.credit}; {entry.repository} at {entry.commit[:7]}"
    return Download(folder, entry.licence, credit, entry.advice)


def _universal(name: str, release: str, cache: Path) -> Download:
    folder = cache / f"{name}-r{release}"
    if not folder.is_dir():
        _repository(f"UniversalDependencies/{name}/archive/refs/tags/r{release}.tar.gz", folder)
    # Every UD treebank's README ends with lines such as `License: CC BY-SA 4.0`.
    readme = "\n".join(path.read_text("utf-8", "replace") for path in folder.glob("README*"))
    facts = dict(re.findall(r"^([A-Z][a-z ]+): *(\S.*?)\s*$", readme, re.MULTILINE))
    makers = facts.get("Contributors", "the people that its README names")
    wordless = facts.get("Includes text", "yes").lower() == "no"
    return Download(
        folder,
        facts.get("License", "see the files in the folder"),
        f"{name}, in Universal Dependencies {release}, by {makers}",
        "This treebank comes without its words; its README says how to add them." * wordless,
    )
