"""What the segmenter knows of each gap between atoms, beside the encoder's vectors."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ramura.data.text.passages import LINE_BREAK
from ramura.data.tree import Span
from ramura.support.settings import Settings

BASIC_FEATURES, ALL_FEATURES, SUBWORD_FEATURES = 6, 26, 8
# The two features that say whether a gap lies in a compound of the treebank.
_COMPOUND = slice(BASIC_FEATURES, BASIC_FEATURES + 2)
# This many words in capitals, one after another, are a heading and not acronyms.
_HEADING_WORDS = 3


class Lexicon(Settings):
    """The treebank's compounds and capitalised words, in lower case."""

    compounds: tuple[str, ...]
    """Words of several atoms, with a space between the atoms."""
    openers: tuple[str, ...]
    """Atoms whose capital usually means the start of a sentence."""
    names: tuple[str, ...]
    """Atoms whose capital usually does not."""

    @classmethod
    def of(cls, sentences: Iterable[Sequence[Sequence[str]]], least: int = 1) -> Self:
        """From the atoms of each word of each sentence, keeping what occurs ``least`` times."""
        compounds, openers, names = Counter[str](), Counter[str](), Counter[str]()
        for words in sentences:
            compounds.update(" ".join(atoms).lower() for atoms in words if len(atoms) > 1)
            first, *others = [atom for atoms in words for atom in atoms if atom.isalnum()] or [""]
            openers[first.lower()] += 1
            names.update(atom.lower() for atom in others if atom[0].isupper())
        return cls(
            compounds=tuple(sorted(word for word, count in compounds.items() if count >= least)),
            openers=tuple(sorted(a for a, n in openers.items() if n >= least and n > names[a])),
            names=tuple(sorted(a for a, n in names.items() if n >= least and n >= openers[a])),
        )

    @cached_property
    def capitals(self) -> tuple[frozenset[str], frozenset[str]]:
        return frozenset(self.openers), frozenset(self.names)

    @cached_property
    def _beginnings(self) -> dict[tuple[str, ...], bool]:
        """Each beginning of a compound, and whether it is a compound itself."""
        whole = [tuple(word.split(" ")) for word in self.compounds]
        return {one[:n]: False for one in whole for n in range(2, len(one))} | dict.fromkeys(
            whole, True
        )

    def joins(self, atoms: Sequence[str]) -> tuple[list[bool], list[bool]]:
        """For the gap after each atom: is it in any known compound, and in a longest match?"""
        covered, matched, free = [False] * len(atoms), [False] * len(atoms), 0
        for start in range(len(atoms)):
            longest, end = start + 1, start + 2
            while end <= len(atoms) and (key := tuple(atoms[start:end])) in self._beginnings:
                longest, end = end if self._beginnings[key] else longest, end + 1
            covered[start : longest - 1] = gaps = [True] * (longest - 1 - start)
            if start >= free:
                matched[start : longest - 1], free = gaps, longest
        return covered, matched


def headings(texts: Sequence[str], *, caseless: bool = False) -> Iterator[range]:
    """The stretches of atoms that are all in capitals, or with ``caseless`` have no case."""

    def fits(text: str) -> bool:
        return text == text.upper() and (caseless or text.isupper() or not text[0].isalpha())

    start = 0
    for capitals, group in groupby(texts, fits):
        run = list(group)
        if capitals and sum(len(text) > 1 and text.isupper() for text in run) >= _HEADING_WORDS:
            yield range(start, start + len(run))
        start += len(run)


def in_ordinary_case(texts: Sequence[str], stretches: Iterable[range]) -> list[str]:
    """The atoms, with these stretches written as a sentence would be."""
    shown = list(texts)
    for stretch in stretches:
        opens = stretch.start == 0
        for at in stretch:
            shown[at] = texts[at].capitalize() if opens else texts[at].lower()
            opens = texts[at] in ".!?" or (opens and not texts[at].isupper())
    return shown


def doubtful_breaks(text: str, atoms: Sequence[Span]) -> list[bool]:
    """For each gap, whether it has a line break that could end a heading, or only wrap a line."""
    return [
        bool(LINE_BREAK.search(text, end, start))
        and text[end - 1] != ","
        and not text[start].islower()
        for (_, end), (start, _) in pairwise(atoms)
    ] + [False]


def gap_features(
    text: str, atoms: Sequence[Span], shown: Sequence[str], lexicon: Lexicon | None
) -> NDArray[np.float32]:
    """(atoms, features) for the gap after each atom. With no lexicon, only the basic features."""

    def flags(values: Sequence[object]) -> NDArray[np.bool_]:
        return np.array(values, bool)

    def at(values: NDArray[np.bool_], offset: int) -> NDArray[np.bool_]:
        """For each atom, the value of the one ``offset`` places on."""
        padded = np.zeros(len(values) + 6, bool)
        padded[3:-3] = values
        return padded[3 + offset : 3 + offset + len(values)]

    tight = flags([*(one[1] == two[0] for one, two in pairwise(atoms)), False])
    capital = flags([one[0].isupper() for one in shown])
    columns = [np.ones_like(tight), tight, at(tight, -1), at(tight, 1), capital, at(capital, 1)]
    if lexicon:
        lower = [one.lower() for one in shown]
        digit, stop = (
            flags([one[0].isdigit() for one in shown]),
            flags([one == "." for one in shown]),
        )
        short, upper = (
            flags([len(one) <= 3 for one in shown]),
            flags([one.isupper() for one in shown]),
        )
        initial = upper & flags([len(one) == 1 for one in shown])
        opener, name = (flags([one in known for one in lower]) for known in lexicon.capitals)
        columns += [
            *map(flags, lexicon.joins(lower)),
            flags(doubtful_breaks(text, atoms)),
            digit,
            at(digit, 1),
            capital & at(capital, 1),
            at(capital & opener, 1),
            at(capital & name, 1),
            at(capital, 1) & at(capital, 2),
            at(flags([one[0].islower() for one in shown]), 1),
            stop & at(initial, -1),
            stop & at(capital & short, -1),
            stop & at(upper, -1),
            stop & at(capital, -1) & at(capital | stop, -2),
            at(stop, 1) & at(initial | (capital & short), 0),
            at(initial, 1) & at(stop, 2),
            stop & at(digit, -1),
            stop & at(capital & opener, 1),
            stop & at(capital & name, 1) & at(capital, 2),
            stop & at(upper & name, -1),
        ]
    return np.array(columns, np.float32).T


def subword_features(
    features: NDArray[np.float32], slots: NDArray[np.int64], recased: NDArray[np.bool_]
) -> NDArray[np.float32]:
    """More features, for gaps that lie inside a slot, and for the edges of a heading in capitals.

    ``slots`` has each atom's slot, and ``recased`` says whether it is shown in another case.
    """
    inside = np.append(slots[:-1] == slots[1:], False)
    before, after = np.append(False, inside[:-1]), np.append(inside[1:], False)
    change = np.append(np.diff(recased.astype(int)), 0)
    columns = [
        inside,
        *(inside & (known > 0) for known in features[:, _COMPOUND].T),
        inside & before,
        inside & after,
        inside & before & after,
        change > 0,
        change < 0,
    ]
    return np.hstack([features, np.array(columns, np.float32).T])
