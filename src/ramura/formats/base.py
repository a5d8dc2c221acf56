"""What the format modules share."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ramura.document.sentence import Sentence
from ramura.errors import InputError
from ramura.text.lines import Line

log = logging.getLogger(__name__)

MAX_SENTENCE_LINES = 200_000
MARKUP = re.compile(r"\s*(?:</?[A-Za-z?!][^<>]*>\s*)+")
BOUNDARY = re.compile(r"\s*(?:<(?:/?(?:s|p|doc|text|corpus|div|body)|\?xml)(?:\s[^<>]*)?>\s*)+")
COMMENT = re.compile(r"\s*(?:#|//|%|;;|\*x\*)")

# A reader yields a fault in place of the sentence that it spoils, and goes on with the next.
Parsed = Iterator[Sentence | InputError]


@dataclass(frozen=True)
class Format:
    name: str
    suffix: str
    read: Callable[[Iterable[Line], str], Parsed]
    write: Callable[[Sentence], str]


def attempt(
    parse: Callable[[Sequence[Line], str], Iterable[Sentence]], block: Sequence[Line], file: str
) -> Parsed:
    """The sentences in a block of lines, or else its first fault."""
    try:
        for line in block:
            if line.fault:
                raise InputError(file, line.number, line.fault)
        sentences = list(parse(block, file))
    except InputError as error:
        yield error
    else:
        yield from sentences


def paragraphs(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Runs of lines between blank lines and lines of markup such as ``<s>``."""
    block: list[Line] = []
    for line in lines:
        text = line.text
        if not line.fault and (not text.strip() or ("\t" not in text and BOUNDARY.fullmatch(text))):
            if block:
                yield block
            block = []
        elif len(block) < MAX_SENTENCE_LINES:
            block.append(line)
        elif not block[0].fault:
            cause = (
                f"the sentence is longer than the limit of {MAX_SENTENCE_LINES:,} lines; "
                "put a blank line after each sentence"
            )
            block[0] = block[0]._replace(fault=cause)
    if block:
        yield block


def pass_over_title(line: Line, file: str) -> None:
    log.warning("%s:%d: taken for a title and passed over: %.60r", file, line.number, line.text)
