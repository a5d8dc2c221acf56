"""What the encoder reads of a text: a slot for each atom, or for each subword."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ramura.data.subwords.splitter import Splitter, Word, WordPieces
from ramura.data.text.spacing import SPACELESS_SCRIPTS
from ramura.data.tree import Span

_SPACELESS = re.compile(f"[{SPACELESS_SCRIPTS}]")
# WordPiece tokenizers give up on longer strings than about this.
_LONGEST_RUN = 80

Integers = NDArray[np.int64]


class Slots(NamedTuple):
    pieces: WordPieces
    starts: Integers
    """Where each slot starts in the text."""

    def at(self, offsets: ArrayLike) -> Integers:
        """The slot of each of these characters."""
        return np.asarray(np.searchsorted(self.starts, offsets, side="right") - 1)


def atom_slots(atoms: Sequence[Span], shown: Sequence[str], splitter: Splitter) -> Slots:
    """A slot for each atom. ``shown`` has the strings that stand for the atoms."""
    return Slots(splitter.split(shown), np.array([start for start, _ in atoms], np.int64))


def natural_slots(
    atoms: Sequence[Span], shown: Sequence[str], splitter: Splitter, *, subwords: bool = False
) -> Slots:
    """Text in a script without spaces is split as the encoder knows it, with a slot a subword.

    There each character is an atom, and alone it would tell the encoder little. With ``subwords``,
    other atoms get a slot for each of their subwords too.
    """
    if not (subwords or _SPACELESS.search("".join(shown))):
        return atom_slots(atoms, shown, splitter)
    found: list[tuple[int, Word]] = []
    for first, end in _runs(atoms, shown):
        start, stop = atoms[first][0], atoms[end - 1][1]
        in_parts = subwords or end - first > 1
        if in_parts and (parts := splitter.subwords("".join(shown[first:end]))):
            found += [(min(start + offset, stop - 1), part) for offset, part in parts]
        else:
            starts = (start for start, _ in atoms[first:end])
            found += zip(starts, splitter.split(shown[first:end]), strict=True)
    return Slots([word for _, word in found], np.array([start for start, _ in found], np.int64))


def is_spaceless(text: str) -> bool:
    return _SPACELESS.match(text) is not None


def _runs(atoms: Sequence[Span], shown: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The first atom and the end of each run in a script without spaces, or of one other atom."""
    first, spaceless = 0, list(map(is_spaceless, shown))
    for at in range(1, len(atoms)):
        touches = spaceless[at - 1] and spaceless[at] and atoms[at - 1][1] == atoms[at][0]
        if not touches or atoms[at][1] - atoms[first][0] > _LONGEST_RUN:
            yield first, at
            first = at
    if atoms:
        yield first, len(atoms)


def windows_around(places: Sequence[Span], length: int, longest: int) -> Iterator[tuple[Span, int]]:
    """Merge stretches, given in the order of their centres, into windows within ``length``.

    Yields each window, and how many of the stretches it holds.
    """
    start = end = count = 0
    for left, right in places:
        left, right = max(left, 0), min(right, length)
        if count and (left > end or max(right, end) - min(left, start) > longest):
            yield (start, end), count
            count = 0
        start, end = (min(left, start), max(right, end)) if count else (left, right)
        count += 1
    if count:
        yield (start, end), count
