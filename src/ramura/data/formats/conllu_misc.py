"""CoNLL-U's MISC column: spaces, offsets, and the values that a model filled in."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

from ramura.data.sentence import Sentence, Spaces
from ramura.data.text.escapes import escape
from ramura.data.text.spacing import Token
from ramura.data.tree import Span

NO_SPACE = "SpaceAfter=No"
_BEFORE, _AFTER, _RANGE, _FILLED = "SpacesBefore", "SpacesAfter", "TokenRange", "Filled"
# A token as the text has it, where its FORM has other spaces or escapes, or has been composed.
_SPACED, _UNCOMPOSED = "SpacesInToken", "Uncomposed"
_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n", "|": r"\p", "\\": "\\\\"}
_UNESCAPES = {code: character for character, code in _ESCAPES.items()}
_ESCAPE = re.compile(r"\\(?:[strnp\\]|u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5})")
_OFFSETS = re.compile(r"([0-9]{1,18}):([0-9]{1,18})")


def _escaped(text: str) -> str:
    """Only letters that need no composing stay as they are, so the file is valid NFC."""
    plain = unicodedata.is_normalized("NFC", text)
    return "".join(
        _ESCAPES.get(one)
        or (one if one.isprintable() and (plain or one.isascii()) else _code_point(one))
        for one in text
    )


def _code_point(character: str) -> str:
    point = ord(character)
    return f"\\u{point:04X}" if point <= 0xFFFF else f"\\U{point:08X}"


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _UNESCAPES.get(found[0]) or chr(int(found[0][2:], 16)), text)


def _attributes(cell: str) -> dict[str, str]:
    return {key: value for key, _, value in (one.partition("=") for one in cell.split("|"))}


def spacing_cells(sentence: Sentence, tokens: Sequence[Token]) -> list[str]:
    """For each token, what rebuilds the text around it."""
    text, offsets = sentence.text, sentence.offsets
    cells, done = [], 0
    for token in tokens:
        first, done = done, done + token.words
        notes = [] if token.space else [NO_SPACE]
        if offsets:
            origin, start, end = offsets[0][0], offsets[first][0], offsets[done - 1][1]
            if text:
                is_last = done == len(offsets)
                before = "" if first else sentence.spaces[0]
                gap = (
                    sentence.spaces[1]
                    if is_last
                    else text[end - origin : offsets[done][0] - origin]
                )
                notes = _spaces(before, gap)
                if (written := text[start - origin : end - origin]) != escape(token.text):
                    key = _SPACED if " ".join(written.split()) == token.text else _UNCOMPOSED
                    notes.append(f"{key}={_escaped(written)}")
            notes.append(f"{_RANGE}={start}:{end}")
        cells.append("|".join(notes) or "_")
    return cells


def _spaces(before: str, after: str | None) -> list[str]:
    """At the end of a text, ``SpacesAfter`` is empty: UD forbids ``SpaceAfter=No`` there."""
    notes = [f"{_BEFORE}={_escaped(before)}"] if before else []
    if after == "":
        return [NO_SPACE, *notes]
    return notes if after == " " else [f"{_AFTER}={_escaped(after or '')}", *notes]


def read_spacing(
    tokens: Sequence[tuple[str, Sequence[str], str]],
) -> tuple[str, tuple[Span, ...], Spaces] | None:
    """The text, offsets and outer spaces, if each token has a ``TokenRange`` that fits it.

    A token is given as its form, its words and its MISC.
    """
    text, gap, before, position = "", "", "", None
    offsets: list[Span] = []
    for form, words, cell in tokens:
        notes = _attributes(cell)
        if not (found := _OFFSETS.fullmatch(notes.get(_RANGE, ""))):
            return None
        start, end = int(found[1]), int(found[2])
        lead, written, after = _as_written(form, notes)
        if position is None:
            before, position = lead, start
        if len(written) != end - start or not 0 <= start - position <= max(len(gap), 1000):
            return None
        text += (gap if len(gap) == start - position else " " * (start - position)) + written
        gap, position = after, end
        if "".join(words) == written:
            offsets += pairwise(accumulate(map(len, words), initial=start))
        else:
            offsets += [(start, end)] * len(words)
    return text, tuple(offsets), (before, None if notes.get(_AFTER) == "" else gap)


def with_its_spaces(form: str, cell: str) -> str:
    """The stretch of the text that a token and its MISC stand for."""
    return "".join(_as_written(form, _attributes(cell)))


def _as_written(form: str, notes: Mapping[str, str]) -> tuple[str, str, str]:
    """The spaces before a token, the token as the text has it, and the spaces after."""
    written = _unescaped(notes.get(_SPACED) or notes.get(_UNCOMPOSED, "")) or form
    after = "" if notes.get("SpaceAfter") == "No" else _unescaped(notes.get(_AFTER, " "))
    return _unescaped(notes.get(_BEFORE, "")), written, after


def with_filled(cells: Sequence[str], filled: Mapping[str, Sequence[int]]) -> list[str]:
    """Each word's MISC, naming those of its values that a model filled in."""
    indices = {name: set(own) for name, own in filled.items() if name != "tree"}
    result = []
    for index, cell in enumerate(cells):
        notes = [one for one in cell.split("|") if one != "_" and not one.startswith(f"{_FILLED}=")]
        if names := [name for name, own in indices.items() if index in own]:
            notes.append(f"{_FILLED}={','.join(names)}")
        result.append("|".join(notes) or "_")
    return result


def read_filled(cells: Sequence[str]) -> dict[str, tuple[int, ...]]:
    filled: dict[str, tuple[int, ...]] = {}
    for index, cell in enumerate(cells if f"{_FILLED}=" in "".join(cells) else ()):
        for name in filter(None, _attributes(cell).get(_FILLED, "").split(",")):
            filled[name] = (*filled.get(name, ()), index)
    return filled
