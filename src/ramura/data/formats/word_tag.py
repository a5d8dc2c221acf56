"""A sentence on each line, and a slash between each word and its tag: ``Ana/Np vine/Vm``."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ramura.data.formats import tokens
from ramura.data.formats.base import (
    MARKUP,
    Format,
    Head,
    Parsed,
    attempt,
    is_remark,
    look_like_tags,
)
from ramura.data.layers import NO_TAG
from ramura.data.sentence import Sentence
from ramura.data.text.escapes import escape, unescape
from ramura.data.text.lines import Line
from ramura.support.errors import InputError, Source

# The last slash divides, unless it is the tag itself, as in ///.
_PAIR = re.compile(r"(.+)/([^/]+|/)")
_TAG_UNSAFE = re.compile("[ /]")


def _has_tags(pairs: Sequence[re.Match[str]]) -> bool:
    return look_like_tags([pair[2] for pair in pairs], [pair[1] for pair in pairs])


def _parse(block: Sequence[Line], file: str) -> Iterator[Sentence]:
    number, text, *_ = block[0]
    pairs = [(token, _PAIR.fullmatch(token)) for token in tokens.split(text)]
    if untagged := [token for token, pair in pairs if not pair]:
        tagged = [pair for _, pair in pairs if pair]
        # A line of tagged words that starts with a bare # or % is data with a fault.
        if is_remark(text) and (
            MARKUP.fullmatch(text) or len(tagged) < len(untagged) or not _has_tags(tagged)
        ):
            return
        cause = f"{untagged[0]!r:.40} has no tag; write word/TAG, with ␣ for a space in a word"
        raise InputError(file, number, f"{cause}, or use --from tokens")
    words = tuple(tokens.read_word(pair[1]) for _, pair in pairs if pair)
    tags = tuple(unescape(pair[2]) for _, pair in pairs if pair)
    if words:
        columns = {"xpos": tags} if set(tags) - {NO_TAG} else {}
        yield Sentence(words, columns, source=Source(file, number))


def read(lines: Iterable[Line], file: str) -> Parsed:
    for line in lines:
        yield from attempt(_parse, [line], file)


def write(sentence: Sentence) -> str:
    pairs = zip(sentence.words, sentence.main_tags(), strict=True)
    line = " ".join(f"{tokens.write_word(word)}/{escape(tag, _TAG_UNSAFE)}" for word, tag in pairs)
    return line + "\n"


def recognise(head: Head) -> bool:
    # The head cuts long lines short, perhaps inside a token.
    found = [token for row in head.rows for token in row.split()[:100]]
    pairs = [pair for pair in map(_PAIR.fullmatch, found) if pair]
    words = [pair[1] for pair in pairs]
    if head.expect_prose:  # Codes and abbreviations have slashes too: AC/DC, TCP/IP.
        enough = len(found) == len(pairs) > 2 and any(
            word != word.upper() or not word.isascii() for word in words
        )
    else:
        enough = len(pairs) > max(1, 0.7 * len(found))
    return enough and _has_tags(pairs)


FORMAT = Format("word-tag", ".pos", read, write, recognise, layers=("xpos",))
