"""A word on each line, its tag last, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from ramura.document.sentence import NO_TAG, Sentence, Source
from ramura.errors import InputError
from ramura.formats.base import (
    COMMENT,
    Format,
    Parsed,
    attempt,
    paragraphs,
    pass_over_title,
)
from ramura.formats.escapes import escape, unescape
from ramura.text.lines import Line

_HEADER = re.compile(r"(word|form|token)s?\s(.*\s)?([xu]?pos|tags?|msd|label)\s*", re.IGNORECASE)
# As a spreadsheet saves a row when it quotes every cell.
_QUOTED_ROW = re.compile(r'"[^\t]+"(\t"[^\t]+")+\s*')
_SECOND_SPACE = re.compile(" (?=.* )")
_SPACES = re.compile(" +")


@dataclass(frozen=True)
class _Layout:
    """How a file's rows are cut, as its first lines show."""

    tabs: bool
    quoted: bool = False
    width: int = 1
    numbered: bool = False

    @classmethod
    def of(cls, head: list[Line]) -> "_Layout":
        texts = [line.text for line in head if line.text.strip()]
        tabbed = [text for text in texts if "\t" in text.strip()]
        quoted = bool(tabbed) and all(_QUOTED_ROW.fullmatch(text) for text in tabbed)
        rows = list(map(cls(bool(tabbed), quoted).fields, tabbed or texts)) or [[""]]
        width = Counter(map(len, rows)).most_common(1)[0][0]
        firsts = [row[0] for row in rows if len(row) == width]
        numbered = width > 2 and firsts[:2] == ["1", "2"] and all(map(str.isdecimal, firsts))
        return cls(bool(tabbed), quoted, width, numbered)

    def fields(self, text: str) -> list[str]:
        if not self.tabs:
            return _SPACES.split(text.strip())
        fields = [field.strip(" ") for field in text.rstrip().split("\t")]
        if self.quoted and _QUOTED_ROW.fullmatch(text):
            return [field[1:-1].replace('""', '"') for field in fields]
        return fields

    def is_comment(self, text: str) -> bool:
        """``#`` also starts words, so a comment is known by not having a row's shape."""
        if not COMMENT.match(text) or "\t" in text.rstrip():
            return False
        return len(text.split()) > (1 if self.tabs else self.width)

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
            if not row[self.numbered]:
                raise InputError(file, line.number, "the word is empty")
        tags = tuple(unescape(row[-1]) for row in rows) if self.width > 1 else ()
        if tags and all(row[-1].count(" ") > 1 for row in rows):
            cause = "the last column holds running text, not tags; cut it out and use --from tokens"
            raise InputError(file, block[0].number, cause)
        yield Sentence(
            tuple(unescape(row[self.numbered]) for row in rows),
            {"xpos": tags} if set(tags) - {NO_TAG} else {},
            None,
            Source(file, block[0].number),
            {"columns": tuple((row[: self.numbered], row[self.numbered + 1 : -1]) for row in rows)},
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
    others = sentence.extras.get("columns") or [((), ())] * len(sentence.words)
    rows = zip(sentence.words, others, sentence.main_tags(), strict=True)
    lines = (
        "\t".join((*before, escape(word), *between, escape(tag, _SECOND_SPACE))) + "\n"
        for word, (before, between), tag in rows
    )
    return "".join(lines) + "\n"


FORMAT = Format("columns", ".tsv", read, write)
