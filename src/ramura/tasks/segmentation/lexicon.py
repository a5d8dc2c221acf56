"""The treebank's compounds and capitalised words, as features for the segmenter."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

from ramura.support.settings import Settings


class Lexicon(Settings):
    """All is in lower case."""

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
            compounds.update(" ".join(atoms).lower() for atoms in words if atoms[1:])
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
