"""Atoms: the stretches of text that no word boundary can fall inside."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import regex
from numpy.typing import NDArray

from ramura.document.tree import Span
from ramura.text.spacing import SPACELESS_SCRIPTS

# What lies between two atoms.
SAME_WORD, NEW_WORD, NEW_SENTENCE = GAP_KINDS = range(3)
GAP_FEATURES = 6
# The most atoms that the encoder reads together.
WINDOW = 96

_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}\p{{Cf}}]--[{SPACELESS_SCRIPTS}]]"
_ADDRESSES = (
    r"(?:https?://|www\.)[!#-;=?-~]{0,2000}[A-Za-z0-9/]",
    r"[A-Za-z0-9][A-Za-z0-9._+-]{0,63}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+",
)


class Atomizer:
    """An atom is a run of letters and digits, a number, an address, or one other character.

    ``joiner`` holds a run together. A run is cut at each of the clitics, which the treebank has
    shown to be words though no sign parts them from their host.
    """

    def __init__(
        self, joiner: str = "", proclitics: Iterable[str] = (), enclitics: Iterable[str] = ()
    ) -> None:
        glue = rf"|{regex.escape(joiner)}(?={_LETTER})" if joiner else ""
        run = rf"{_LETTER}(?:{_LETTER}|(?<=\d)[.,](?=\d){glue})*+"
        addresses = "|".join(rf"{address}(?!{_LETTER})" for address in _ADDRESSES)
        # \X would find a flag too, but by reading back over all the flags before it.
        other = r"\.{2,}|\p{Regional_Indicator}{1,2}|(?![\s\x1c-\x1f])\X"
        self._atom = regex.compile(f"{addresses}|{run}|{other}", regex.V1)
        self._proclitics = _clitics(r"(?<!\w)(%s){1,3}(?=[\p{L}\p{N}])", proclitics)
        self._enclitics = _clitics(r"(?<=\w)(%s){1,3}(?!\w)", enclitics)

    def split(self, text: str) -> list[Span]:
        """Every character but white space lies in one atom."""
        cuts: set[int] = set()
        for found in self._proclitics.finditer(text) if self._proclitics else ():
            cuts.update(found.ends(1))
        for found in self._enclitics.finditer(text) if self._enclitics else ():
            cuts.update(found.starts(1))
        atoms = [found.span() for found in self._atom.finditer(text)]
        if not cuts:
            return atoms
        return [
            part
            for start, end in atoms
            for part in pairwise([start, *filter(cuts.__contains__, range(start + 1, end)), end])
        ]


def _clitics(frame: str, words: Iterable[str]) -> "regex.Pattern[str] | None":
    choices = "|".join(map(regex.escape, sorted(words, key=len, reverse=True)))
    return regex.compile(frame % choices, regex.IGNORECASE) if choices else None


def gap_features(text: str, atoms: Sequence[Span]) -> NDArray[np.float32]:
    """For the gap after each atom, what pieces may not show: (atoms, ``GAP_FEATURES``).

    That is a constant 1; whether the gap, the one before and the one after have no space; and
    whether the atoms on its two sides start with a capital.
    """
    tight = [False, *(one[1] == two[0] for one, two in pairwise(atoms)), False, False]
    capital = [*(text[start].isupper() for start, _ in atoms), False]
    columns = ([True] * len(atoms), tight[1:-1], tight[:-2], tight[2:], capital[:-1], capital[1:])
    return np.array([column[: len(atoms)] for column in columns], np.float32).T
