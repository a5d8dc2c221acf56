"""What the segmenter knows of each gap between atoms, beside the encoder's vectors."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ramura.data.text.passages import LINE_BREAK
from ramura.data.tree import Span
from ramura.support.settings import Settings

BASIC_FEATURES, ALL_FEATURES = 6, 26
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


def in_ordinary_case(texts: list[str]) -> list[str]:
    """The atoms, with any stretch that is all in capitals written as a sentence would be."""
    shown: list[str] = []
    for capitals, group in groupby(texts, lambda text: text == text.upper()):
        run = list(group)
        if capitals and sum(len(text) > 1 and text.isupper() for text in run) >= _HEADING_WORDS:
            opens = not shown
            for at, text in enumerate(run):
                run[at] = text.capitalize() if opens else text.lower()
                opens = text in ".!?" or (opens and not text.isupper())
        shown += run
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
