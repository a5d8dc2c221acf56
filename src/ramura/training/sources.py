"""Reading the treebanks that a run learns from: each path, with its name, scheme and dev files."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ramura.data.formats.reader import Data, Reader
from ramura.data.schemes.scheme import Scheme, SchemeLike, load_scheme
from ramura.data.sentence import Sentence
from ramura.model.storage.metadata import Metadata
from ramura.support.errors import InputError, UsageError
from ramura.training.sharing import Usage

log = logging.getLogger(__name__)

# What a file's name says about its part of a treebank, and not about which treebank it is.
_PART = re.compile(r"(^|[-_])(ud-)?(train|training|dev|test)$", re.IGNORECASE)
# A dev file goes with the training path in its position, if that is this close to the likest one.
_NEARLY_AS_LIKE = 0.8
# More paths than this come from a pattern such as *.mrg, and those that are alike are one treebank.
_MANY_PATHS = 10


@dataclass
class Source:
    """One treebank's sentences, as they are in its files."""

    name: str
    format: str
    scheme: Scheme
    train: list[Sentence]
    files: list[str]
    dev: list[Sentence] = field(default_factory=list)


def open_sources(
    train: Data,
    dev: Data | None,
    schemes: Sequence[SchemeLike] = (),
    *,
    separate: bool = False,
    pooled: bool = False,
    earlier: Metadata | None = None,
    **reading: Any,
) -> list[Source]:
    """``schemes`` has none, one for all, or one for each training path. With none, a treebank
    has its format's scheme, or that of its namesake in an ``earlier`` model, or else that model's.

    Unless they are to be kept ``separate``, all files are one treebank. If they are ``pooled``, so
    are those with the same format and scheme.
    """
    apart = separate or len(schemes) > 1
    parts = _parts(train, apart, reading)
    schemes = schemes if parts[1:] else schemes[-1:]  # As with any repeated flag, the last counts.
    if schemes[1:] and len(schemes) != len(parts):
        raise UsageError(f"give one --scheme, or one for each of the {len(parts)} training paths")
    sources: list[Source] = []
    owners, many = [], len(parts) > _MANY_PATHS
    usages: dict[str, Usage] = {}
    inherited = {one.treebank: one.scheme for one in earlier.treebanks()} if earlier else {}
    for number, part in enumerate(parts):
        name = _unused(part.name, [source.name for source in sources])
        usual = inherited.get(name, earlier.scheme) if earlier else part.scheme
        scheme = load_scheme(schemes[number % len(schemes)]) if schemes else usual
        alike = [one for one in sources if (one.format, one.scheme) == (part.format, scheme)]
        if many and not pooled:
            usages[name] = usage = Usage(list(map(scheme.clean, part.train)), scheme)
            alike = [one for one in alike if usage.resembles(usages[one.name])]
        if not (alike and (many or pooled)):
            alike = [Source(name, part.format, scheme, [], [])]
            sources += alike
        owners.append(alike[0])
        alike[0].train += part.train
        alike[0].files += part.files
    dev_parts = [] if dev is None else _parts(dev, apart, reading)
    for number, part in enumerate(dev_parts):
        in_position = owners[number] if len(dev_parts) == len(owners) else None
        fitting = [one for one in sources if one.format == part.format] or sources
        owner = _likest(part.train, fitting, in_position) if fitting[1:] else fitting[0]
        owner.dev += part.train
        owner.files += part.files
        if sources[1:]:
            log.info("%s is dev data for the treebank %s", part.train[0].source.file, owner.name)
    return sources


def _unused(stem: str, taken: Sequence[str]) -> str:
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name not in taken)


def _parts(data: Data, apart: bool, reading: Any) -> list[Source]:
    """Each path, with its format's scheme. Given sentences are divided by their ``treebank``."""
    items: list[Any] = [data]
    if apart and isinstance(data, list | tuple) and data and not isinstance(data[0], Sentence):
        items = list(data)
    parts = []
    for item in items:
        reader = Reader(item, **reading)
        if not (sentences := list(reader)):
            raise InputError(reader.name, None, "there are no sentences")
        named: dict[str, list[Sentence]] = {}
        usual = _name(item if isinstance(item, str | Path) else sentences[0].source.file)
        for one in sentences:
            named.setdefault(one.treebank if apart and one.treebank else usual, []).append(one)
        for name, own in named.items():
            read = Reader(own) if len(named) > 1 else reader
            parts.append(Source(name, read.format, read.scheme(None), own, reader.files))
    return parts


def _name(path: str | Path) -> str:
    """``ro_rrt`` for ``ro_rrt-ud-train.conllu``, and ``icon`` for ``icon/train.txt``."""
    if not Path(path).exists():
        return "treebank"
    path = Path(path).absolute()
    return _PART.sub("", path.name.split(".")[0]) or path.resolve().parent.name or "treebank"


def _likest(dev: list[Sentence], sources: list[Source], preferred: Source | None) -> Source:
    """The treebank whose words and tags are most nearly as frequent as they are in ``dev``."""

    def shares(sentences: list[Sentence]) -> dict[str, float]:
        counts = Counter(item for one in sentences for item in (*one.words, *one.main_tags()))
        total = counts.total()
        return {item: number / total for item, number in counts.items()}

    def likeness(source: Source) -> float:
        theirs = shares(source.train)
        overlap = sum(min(share, theirs.get(item, 0)) for item, share in ours.items())
        return overlap if source is preferred else _NEARLY_AS_LIKE * overlap

    ours = shares(dev)
    return max(sources, key=likeness)
