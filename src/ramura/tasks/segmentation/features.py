"""What the segmenter knows of each gap between atoms, beside the encoder's vectors."""

from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from ramura.data.text.passages import LINE_BREAK
from ramura.data.tree import Span
from ramura.tasks.segmentation.lexicon import Lexicon

BASIC_FEATURES, ALL_FEATURES = 6, 26
# This many words in capitals, one after another, are a heading and not acronyms.
_HEADING_WORDS = 3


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
