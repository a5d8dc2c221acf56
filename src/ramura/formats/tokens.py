"""A sentence on each line, with spaces between words. ``␣`` is a space inside a word."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ramura.document.sentence import Sentence, Source
from ramura.formats.base import Format, Parsed, attempt
from ramura.formats.escapes import code, escape, unescape
from ramura.text.lines import Line

_INNER_SPACE = re.compile("␣")
_MARKER = re.compile(r"</?s>|<s \w+=[^<>]*>")
_WORD = re.compile(r"[^ \t]+")


def _parse(block: Sequence[Line], file: str) -> Iterator[Sentence]:
    for number, text, *_ in block:
        words = tuple(unescape(word.replace("␣", " ")) for word in _WORD.findall(text.strip()))
        if words and not _MARKER.fullmatch(text.strip()):
            yield Sentence(words, source=Source(file, number))


def read(lines: Iterable[Line], file: str) -> Parsed:
    for line in lines:
        yield from attempt(_parse, [line], file)


def write(sentence: Sentence) -> str:
    line = " ".join(escape(word, _INNER_SPACE).replace(" ", "␣") for word in sentence.words)
    return (code("<") + line[1:] if _MARKER.fullmatch(line) else line) + "\n"


FORMAT = Format("tokens", ".txt", read, write, recognise=lambda head: True)
