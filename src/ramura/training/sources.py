"""Reading the treebanks that a run learns from, each under its own scheme."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ramura.data.formats.reader import Data, Reader
from ramura.data.layers import is_tagged
from ramura.data.schemes.scheme import Scheme, SchemeLike
from ramura.data.sentence import Sentence
from ramura.support.errors import InputError, UsageError
from ramura.treebanks.repeats import text_key

log = logging.getLogger(__name__)

# Two treebanks share a column's tag set if this share of one's words have tags that the other has.
_SAME_TAG_SET = 0.9


@dataclass
class Source:
    """One treebank: the files that have the same format and scheme."""

    format: str
    scheme: Scheme
    readers: list[Reader] = field(default_factory=list)
    dev_readers: list[Reader] = field(default_factory=list)
    train: list[Sentence] = field(default_factory=list)
    dev: list[Sentence] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.readers[0].name

    @property
    def files(self) -> list[str]:
        return [file for reader in self.readers + self.dev_readers for file in reader.files]


def open_sources(
    train: Data,
    dev: Data | None,
    schemes: Sequence[SchemeLike] = (),
    *,
    separate: bool = False,
    **reading: Any,
) -> list[Source]:
    """``schemes`` has none, one for all, or one for each training path.

    Unless they are to be kept ``separate``, all files are one treebank. Dev files go with the
    training files of their format or, if that does not decide, of their position.
    """

    def readers(data: Data) -> list[Reader]:
        items: list[Any] = list(data) if isinstance(data, list | tuple) else []
        apart = items and (separate or schemes[1:]) and not isinstance(items[0], Sentence)
        return [Reader(one, **reading) for one in (items if apart else [data])]

    opened, dev_readers = readers(train), [] if dev is None else readers(dev)
    schemes = schemes if opened[1:] else schemes[-1:]  # As with any repeated flag, the last counts.
    if schemes[1:] and len(schemes) != len(opened):
        raise UsageError(f"give one --scheme, or one for each of the {len(opened)} training paths")
    sources: dict[tuple[str, str], Source] = {}
    owners = []
    for number, reader in enumerate(opened):
        scheme = reader.scheme(schemes[number % len(schemes)] if schemes else None)
        key = reader.format, scheme.model_dump_json()
        owners.append(sources.setdefault(key, Source(reader.format, scheme)))
        owners[-1].readers.append(reader)
    for number, reader in enumerate(dev_readers):
        fitting = [one for one in sources.values() if one.format == reader.format]
        if len(sources) > 1 and len(fitting) != 1 and len(dev_readers) != len(opened):
            cause = "cannot tell which treebank this is from; give one --dev for each, in order"
            raise InputError(reader.name, None, cause)
        owner = fitting[0] if len(fitting) == 1 else owners[number % len(owners)]
        owner.dev_readers.append(reader)
    return list(sources.values())


def main_source(sources: Sequence[Source]) -> Source:
    """The treebank whose scheme and tags the model takes: the first with trees, or the first."""
    return next((own for own in sources if any(one.tree for one in own.train)), sources[0])


def settle_tag_sets(sources: Sequence[Source]) -> None:
    """A column holds one tag set. A treebank that has another there does not teach that column."""
    main = main_source(sources)
    known: dict[str, set[str]] = {}
    for source in sorted(sources, key=lambda one: one is not main):
        for column in dict.fromkeys(name for one in source.train for name in one.tags):
            tags = [
                t for one in source.train for t in one.tags.get(column, ()) if is_tagged(column, t)
            ]
            first = known.setdefault(column, set(tags))
            if sum(tag in first for tag in tags) < _SAME_TAG_SET * len(tags):
                log.warning(
                    "%s: its %s tags are another tag set, so are not learnt", source.name, column
                )
                for part in (source.train, source.dev):
                    part[:] = (one.with_columns(one.tags.keys() - {column}) for one in part)


def warn_of_overlap(sources: Sequence[Source]) -> None:
    """A few sentences recur in any treebank, but none should be shared with another's dev."""
    for trained in sources:
        seen = {text_key(one, trained.scheme) for one in trained.train}
        for tested in sources:
            shared = sum(text_key(one, tested.scheme) in seen for one in tested.dev)
            if shared > (len(tested.dev) / 20 if tested is trained else 0):
                log.warning(
                    "%d of %d dev sentences are also training sentences, so dev scores will be too "
                    "high: %s shares them with %s",
                    *(
                        shared,
                        len(tested.dev),
                        (tested.dev_readers or tested.readers)[0].name,
                        trained.name,
                    ),
                )
