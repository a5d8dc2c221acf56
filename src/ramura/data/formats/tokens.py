"""A sentence on each line, with spaces between words. ``␣`` is a space inside a word."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ramura.data.formats.base import Format, Parsed, attempt
from ramura.data.sentence import Sentence
from ramura.data.text.escapes import code, escape, unescape
from ramura.data.text.lines import Line
from ramura.support.errors import Source

# In ``extras``, this says that a sentence has tokens, each of which may be several words.
TOKENS = "tokens"

_INNER_SPACE = re.compile("␣")
_MARKER = re.compile(r"</?s>|<s \w+=[^<>]*>")
_WORD = re.compile(r"[^ \t]+")


def split(text: str) -> list[str]:
    """A line's words, still escaped. A marker such as ``<s>`` has none."""
    return [] if _MARKER.fullmatch(text.strip()) else _WORD.findall(text.strip())


def read_word(text: str) -> str:
    return unescape(text.replace("␣", " "))


def write_word(word: str) -> str:
    return escape(word, _INNER_SPACE).replace(" ", "␣")


def _parse(block: Sequence[Line], file: str) -> Iterator[Sentence]:
    for number, text, *_ in block:
        words = tuple(map(read_word, split(text)))
        if words:
            yield Sentence(words, source=Source(file, number), extras={TOKENS: True})


def read(lines: Iterable[Line], file: str) -> Parsed:
    for line in lines:
        yield from attempt(_parse, [line], file)


def write(sentence: Sentence) -> str:
    line = " ".join(map(write_word, sentence.words))
    return (code("<") + line[1:] if _MARKER.fullmatch(line) else line) + "\n"


FORMAT = Format("tokens", ".txt", read, write, recognise=lambda head: True)
