"""Raw text, cut where a sentence must end."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, get_args

from ramura.data.text.lines import Line
from ramura.support.errors import InputError, Source, UsageError

LineRule = Literal["auto", "sentences", "wrapped"]

LINE_BREAK = re.compile(r"\r\n|\r|\n")
# A passage ends at the first line break past this many characters, so that a file streams.
_LONGEST = 1_000_000
FINISHED = re.compile(r"[.!?…。！？؟।][\"'”’»)\]]*\Z")
_SENTENCE_END = re.compile(r"[.!?…][\"'”’»)\]]*(\s|\Z)|[。！？؟।]")
_LIST_ITEM = re.compile(r"([-–•*+]|\w{1,3}[.)])\s")
# Nobody wraps text at fewer characters than this, and a lower-case line as short is not wrapped.
_NARROWEST, _SHORT_LINE = 30, 50


class Passage(NamedTuple):
    text: str
    offset: int
    """Where the text starts in its input, in characters."""
    source: Source
    one_sentence: bool
    guessed: bool = False
    """Whether its line breaks were judged by the ``auto`` rule, and may yet end a sentence."""


def check_rule(rule: str) -> None:
    if rule not in get_args(LineRule):
        raise UsageError(f"lines must be one of {', '.join(get_args(LineRule))}, not {rule!r}")


def lines_of(text: str) -> Iterator[Line]:
    start = int(text.startswith("\ufeff"))
    for number, found in enumerate(LINE_BREAK.finditer(text + "\n", start), 1):
        yield Line(number, text[start : found.start()], None, start, found[0])
        start = found.end()


def _runs_on(before: Line, line: Line, rule: LineRule) -> bool:
    if line.offset != before.offset + len(before.text) + len(before.ending):
        return False
    if rule != "auto":
        return rule == "wrapped"
    text, following = before.text.strip(), line.text.strip()
    if text.endswith(","):
        return True
    if FINISHED.search(text[-20:]) or _LIST_ITEM.match(following):
        return False
    if following[0].islower():
        return True
    # A line is wrapped only when the next word would not fit, so the next line is little longer.
    room = len(text) + 1 + len(following.split()[0])
    return len(text) >= _NARROWEST and len(following) <= 1.15 * room and text[-1] not in ":;"


def _unwrapped_lines(run: list[Line]) -> int:
    """How many lines at the start of a run are not wrapped prose, but verse, chat or a list.

    Prose has a sentence's end in it, and starts with a capital or a long line.
    """
    if not any(_SENTENCE_END.search(line.text) for line in run):
        return len(run)
    for count, line in enumerate(run):
        if not line.text.lstrip()[0].islower() or len(line.text) >= _SHORT_LINE:
            return count
    return len(run)


def _passages_in(run: list[Line], file: str, rule: LineRule) -> Iterator[Passage]:
    unwrapped, first = _unwrapped_lines(run) if rule == "auto" else 0, 0
    for end, line in enumerate(run, 1):
        if end == len(run) or (end <= unwrapped and not line.text.rstrip().endswith(",")):
            text = "".join(one.text + one.ending for one in run[first:end])
            start, source = run[first].offset, Source(file, run[first].number)
            yield Passage(text, start, source, rule == "sentences", rule == "auto")
            first = end


def passages(lines: Iterable[Line], file: str, rule: LineRule) -> Iterator[Passage | InputError]:
    """A line that cannot be used gives a fault, and ends the passage before it."""
    run: list[Line] = []
    for line in lines:
        usable = not line.fault and line.text.strip()
        if run and not (
            usable and _runs_on(run[-1], line, rule) and line.offset - run[0].offset < _LONGEST
        ):
            yield from _passages_in(run, file, rule)
            run = []
        if usable:
            run.append(line)
        elif line.fault:
            yield InputError(file, line.number, line.fault)
    if run:
        yield from _passages_in(run, file, rule)
