"""Where sentences end in running text, which differs from a treebank's sentences in a row."""

import re
from bisect import bisect_left
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ramura.data.text.passages import FINISHED, LINE_BREAK
from ramura.data.tree import Span

Flags = NDArray[np.bool_]
Margins = NDArray[np.float32]

# The log odds above which the head can end a sentence that has no final punctuation. They are
# lower if the whole encoder rereads doubtful gaps, since it is seldom wrong about those.
_SURE, _SURE_IF_REREAD = 3.0, 1.0
# A full stop that looks like a sentence's end is one, unless its log odds are below this.
_DOUBTED = -2.0
_OPENING, _CLOSING, _EITHER = "“«„", "”»", '"'
_QUOTE = re.compile(f"[{_OPENING}{_CLOSING}{_EITHER}]")


def plain_stops(text: str, atoms: list[Span], margins: Margins) -> Iterator[int]:
    """Full stops before a space and a capital, where "no boundary" wins by a small margin.

    Training has more abbreviations than real text does, so these end a sentence, unless the word
    before is shaped like one: ``R.``, ``St.``, ``PGS.``, ``ThS.``
    """
    doubtful = (margins > _DOUBTED) & (margins <= 0)
    for gap in np.flatnonzero(doubtful[:-1]).tolist():
        (start, end), after = atoms[gap], atoms[gap + 1][0]
        if gap and text[start:end] == "." and after > end and text[after].isupper():
            word = text[slice(*atoms[gap - 1])]
            ordinary = word.islower() or (word.istitle() and len(word) > 2)
            if ordinary or not word.isalpha():
                yield gap


def plausible_ends(text: str, atoms: list[Span], margins: Margins, *, reread: bool) -> Flags:
    """A treebank's headings and fragments have no punctuation, but in a text they have a line.

    So an end needs final punctuation or a line break, or else the head must be sure. Before a small
    letter, in a passage that uses capitals, it needs both a plain stop and a sure head.
    """
    found = np.flatnonzero(margins[:-1] > 0)
    capitalised = any(text[atoms[gap + 1][0]].isupper() for gap in found)
    plausible, least = np.zeros(len(atoms), bool), _SURE_IF_REREAD if reread else _SURE
    for gap in found:
        (first, end), (start, _) = atoms[gap], atoms[gap + 1]
        if capitalised and text[start].islower():
            plausible[gap] = margins[gap] > _SURE and text[first:end] in (".", "!", "?")
        else:
            punctuated = FINISHED.search(text, max(0, end - 20), end)
            sure = margins[gap] > least
            plausible[gap] = bool(sure or punctuated or LINE_BREAK.search(text, end, start))
    return plausible


def keep_quotes_inside(text: str, atoms: list[Span], margins: Margins, ends: Flags) -> None:
    """Move the ``ends`` that would part a quote from the sentence that it opens or closes.

    The head sees all quotes alike. A quote belongs to the side that it touches. In ``« Oui. »``
    and in Chinese both sides have the same spacing, so its shape tells.
    """
    for found in _QUOTE.finditer(text):
        at = bisect_left(atoms, found.span())
        if not (0 < at < len(atoms) - 1 and atoms[at] == found.span()):
            continue
        last_end, next_start = atoms[at - 1][1], atoms[at + 1][0]
        touches_next = next_start == found.end()
        same_spacing = touches_next == (last_end == found.start())
        if same_spacing and found[0] == _EITHER:
            continue
        opens = found[0] in _OPENING if same_spacing else touches_next
        after_stop = FINISHED.search(text, max(0, last_end - 20), last_end) is not None
        if opens and text[next_start].isalnum():
            ends[at - 1], ends[at] = ends[at - 1] or (ends[at] and after_stop), False
        elif not opens:
            is_end = ends[at - 1] or (after_stop and margins[at] > 0)
            ends[at - 1], ends[at] = False, ends[at] or (is_end and not text[next_start].islower())
