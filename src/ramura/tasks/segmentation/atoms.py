"""Atoms: the stretches of text that no word boundary can fall inside."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import regex

from ramura.data.subwords.addresses import ADDRESS
from ramura.data.text.spacing import SPACELESS_SCRIPTS
from ramura.data.tree import Span

# What lies between two atoms.
SAME_WORD, NEW_WORD, NEW_SENTENCE = GAP_KINDS = range(3)
# The label after those says whether a contraction stands for several words.
EXPAND = len(GAP_KINDS)
# The most atoms that the encoder reads together.
WINDOW = 96

_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}\p{{Cf}}]--[{SPACELESS_SCRIPTS}]]"
# Invisible characters that are white space, unless they stand where they belong to a word.
_MARKS = r"[\xad\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
_INVISIBLE = regex.compile(
    rf"\u200b|{_MARKS}++(?![\p{{L}}\p{{N}}])|(?<![\p{{L}}\p{{N}}\p{{M}}\p{{S}}])"
    rf"(?:{_MARKS}|[\u200b-\u200d])+"
)


def in_spaced_scripts(pattern: str) -> str:
    """The pattern, with no letter from a script that is written without spaces."""
    return pattern.replace(r"\p{L}", rf"[\p{{L}}--[{SPACELESS_SCRIPTS}]]")


def word_pattern(*patterns: str) -> "regex.Pattern[str]":
    """Matches any of the patterns, unless that would cut a run of letters and digits."""
    whole = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"
    return regex.compile(f"{whole}(?:{'|'.join(patterns) or '(?!)'}){whole}", regex.V1)


class Atomizer:
    """An atom is a run of letters and digits, a number, a pattern's match, or another character.

    ``joiner`` holds a run together. A run is cut at each of the clitics, which the treebank has
    shown to be words though no sign parts them from their host. With ``whole_addresses``,
    none is cut out of an address.
    """

    def __init__(
        self,
        joiner: str = "",
        proclitics: Iterable[str] = (),
        enclitics: Iterable[str] = (),
        patterns: Iterable[str] = (),
        whole_addresses: bool = True,
    ) -> None:
        self._whole_addresses = whole_addresses
        glue = rf"|{regex.escape(joiner)}(?={_LETTER})" if joiner else ""
        run = rf"{_LETTER}(?:{_LETTER}|(?<=\d)[.,](?=\d){glue})*+"
        self._word = word_pattern(*patterns)
        # \X would find a flag too, but by reading back over all the flags before it.
        other = r"\.{2,}|\p{Regional_Indicator}{1,2}|(?![\s\x1c-\x1f])\X"
        self._atom = regex.compile(f"{self._word.pattern}|{run}|{other}", regex.V1)
        self._proclitics = _clitics(r"(?<!\w)(%s){1,3}(?=[\p{L}\p{N}])", proclitics)
        self._enclitics = _clitics(r"(?<=\w)(%s){1,3}(?!\w)", enclitics)

    def split(self, text: str) -> list[Span]:
        """Every character but white space lies in one atom."""
        text = _INVISIBLE.sub(lambda found: " " * len(found[0]), text)
        cuts: set[int] = set()
        for found in self._proclitics.finditer(text) if self._proclitics else ():
            cuts.update(found.ends(1))
        for found in self._enclitics.finditer(text) if self._enclitics else ():
            cuts.update(found.starts(1))
        for found in ADDRESS.finditer(text) if cuts and self._whole_addresses else ():
            cuts.difference_update(range(*found.span()))
        atoms = [found.span() for found in self._atom.finditer(text)]
        if not cuts:
            return atoms
        return [
            part
            for start, end in atoms
            for part in pairwise([start, *filter(cuts.__contains__, range(start + 1, end)), end])
        ]

    def matched(self, text: str, atoms: Sequence[Span]) -> list[bool]:
        """For each atom, whether one of the patterns made it."""
        words = (text[start:end] for start, end in atoms)
        return [not word.isalpha() and bool(self._word.fullmatch(word)) for word in words]


def _clitics(frame: str, words: Iterable[str]) -> "regex.Pattern[str] | None":
    choices = "|".join(map(regex.escape, sorted(words, key=len, reverse=True)))
    return regex.compile(frame % choices, regex.IGNORECASE) if choices else None
