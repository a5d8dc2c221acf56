"""Raw text, cut where a sentence must end."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, get_args

from ramura.document.sentence import Source
from ramura.errors import InputError, UsageError
from ramura.text.lines import Line

LineRule = Literal["auto", "sentences", "wrapped"]

LINE_BREAK = re.compile(r"\r\n|\r|\n")
# A passage ends at the first line break past this many characters, so that a file streams.
_LONGEST = 1_000_000
_FINISHED = re.compile(r"[.!?…][\"'”’»)\]]*\Z")


class Passage(NamedTuple):
    text: str
    offset: int
    """Where the text starts in its input, in characters."""
    source: Source
    one_sentence: bool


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
    end = before.text.rstrip()[-20:]
    return end.endswith(",") or (line.text.lstrip()[0].islower() and not _FINISHED.search(end))


def passages(lines: Iterable[Line], file: str, rule: LineRule) -> Iterator[Passage | InputError]:
    """A line that cannot be used gives a fault, and ends the passage before it."""
    run: list[Line] = []

    def joined() -> Passage:
        text = "".join(line.text + line.ending for line in run)
        return Passage(text, run[0].offset, Source(file, run[0].number), rule == "sentences")

    for line in lines:
        usable = not line.fault and line.text.strip()
        if run and not (
            usable and _runs_on(run[-1], line, rule) and line.offset - run[0].offset < _LONGEST
        ):
            yield joined()
            run = []
        if usable:
            run.append(line)
        elif line.fault:
            yield InputError(file, line.number, line.fault)
    if run:
        yield joined()
