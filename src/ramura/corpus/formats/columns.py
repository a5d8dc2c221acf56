"""A word on each line, its tag last, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from ramura.corpus.formats.base import (
    COMMENT,
    Format,
    Parsed,
    attempt,
    paragraphs,
    pass_over_title,
)
from ramura.corpus.formats.escapes import escape, unescape
from ramura.corpus.lines import Line
from ramura.corpus.sentence import NO_TAG, Sentence, Source
from ramura.errors import InputError

_HEADER = re.compile(r"(word|form|token)s?\s(.*\s)?([xu]?pos|tags?|msd|label)\s*", re.IGNORECASE)
_SPACES = re.compile(" +")


@dataclass(frozen=True)
class _Layout:
    """How a file's rows are cut, as its first lines show."""

    tabs: bool
    width: int

    @classmethod
    def of(cls, head: list[Line]) -> "_Layout":
        texts = [line.text.strip() for line in head if line.text.strip()]
        tabbed = [text.count("\t") + 1 for text in texts if "\t" in text]
        widths = tabbed or [len(_SPACES.split(text)) for text in texts] or [1]
        return cls(bool(tabbed), Counter(widths).most_common(1)[0][0])

    def fields(self, text: str) -> list[str]:
        if self.tabs:
            return [field.strip(" ") for field in text.rstrip().split("\t")]
        return _SPACES.split(text.strip())

    def is_comment(self, text: str) -> bool:
        """``#`` also starts words, so a comment is known by not having a row's shape."""
        if not COMMENT.match(text):
            return False
        if self.tabs:
            return "\t" not in text.rstrip() and len(text.strip()) > 1
        return len(self.fields(text)) > self.width

    def is_title(self, line: Line) -> bool:
        if line.fault:
            return False
        odd = len(self.fields(line.text)) == 1 if self.tabs else " " in line.text.strip()
        misshapen = odd and len(self.fields(line.text)) != self.width
        return misshapen or _HEADER.fullmatch(line.text) is not None

    def parse(self, block: Sequence[Line], file: str) -> Iterator[Sentence]:
        rows = [self.fields(line.text) for line in block]
        for line, row in zip(block, rows, strict=True):
            if len(row) != self.width:
                cause = f"{len(row)} columns came where the file's other rows have {self.width}"
                raise InputError(file, line.number, cause)
            if not row[0]:
                raise InputError(file, line.number, "the word (column 1) is empty")
        tags = tuple(unescape(row[-1]) for row in rows) if self.width > 1 else ()
        yield Sentence(
            tuple(unescape(row[0]) for row in rows),
            {"xpos": tags} if set(tags) - {NO_TAG} else {},
            None,
            Source(file, block[0].number),
            {"columns": tuple(tuple(row[1:-1]) for row in rows)},
        )


def read(lines: Iterable[Line], file: str) -> Parsed:
    lines = iter(lines)
    head = list(islice(lines, 200))
    layout = _Layout.of(head)
    started = False
    for paragraph in paragraphs(chain(head, lines)):
        block = [line for line in paragraph if line.fault or not layout.is_comment(line.text)]
        while not started and block and layout.is_title(block[0]):
            pass_over_title(block.pop(0), file)
        if block:
            started = True
            yield from attempt(layout.parse, block, file)


def write(sentence: Sentence) -> str:
    middles = sentence.extras.get("columns") or [()] * len(sentence.words)
    rows = zip(sentence.words, middles, sentence.main_tags(), strict=True)
    lines = ("\t".join((escape(word), *middle, escape(tag))) + "\n" for word, middle, tag in rows)
    return "".join(lines) + "\n"


FORMAT = Format("columns", ".tsv", read, write)
