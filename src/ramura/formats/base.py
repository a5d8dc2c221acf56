"""What the format modules share."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ramura.document.dependencies import Dependencies, tree_fault
from ramura.document.sentence import Sentence
from ramura.errors import InputError
from ramura.text.lines import Line

log = logging.getLogger(__name__)

# After a format's name, this accepts heads that do not form a tree.
UNCHECKED = "-unchecked"
HEAD_LINES = 200
MAX_SENTENCE_LINES = 200_000
MARKUP = re.compile(r"\s*(?:</?[A-Za-z?!][^<>]*>\s*)+")
BOUNDARY = re.compile(r"\s*(?:<(?:/?(?:s|p|doc|text|corpus|div|body)|\?xml)(?:\s[^<>]*)?>\s*)+")
COMMENT = re.compile(r"\s*(?:#|//|%|;;|\*x\*)")

# A reader yields a fault in place of the sentence that it spoils, and goes on with the next.
Parsed = Iterator[Sentence | InputError]


class Head:
    """A file's first lines. ``rows`` are those that are not blank, comments or markup."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.texts = [line.text[:2000] for line in lines]
        filled = filter(str.strip, self.texts)
        self.rows = [text for text in filled if "\t" in text.strip() or not is_remark(text)]
        self.tabbed = [text for text in self.rows if "\t" in text.strip()]
        # Up to three title lines may stand before the data, but must not outnumber it by far.
        self.enough = max(1, (len(self.rows) - 3) / 2)

    def count(self, pattern: re.Pattern[str]) -> int:
        return sum(1 for text in self.rows if pattern.match(text))


def is_remark(text: str) -> bool:
    return bool(COMMENT.match(text) or MARKUP.fullmatch(text))


@dataclass(frozen=True)
class Format:
    name: str
    suffix: str
    read: Callable[[Iterable[Line], str], Parsed]
    write: Callable[[Sentence], str]
    recognise: Callable[[Head], bool]
    scheme: str = "penn"
    write_file: Callable[[Iterable[Sentence]], Iterable[str]] | None = None
    """For a format whose files have more than their sentences, such as a header or numbering."""
    read_predictions: Callable[[Iterable[Line], str], Parsed] | None = None
    """For a format in which parsers mark the sentences that they failed on."""


class HeadsError(InputError):
    """A sentence's heads do not form a tree. ``sentence`` is for callers that can use it anyway."""

    sentence: Sentence


def check_heads(sentence: Sentence, word_lines: Sequence[int], format: str) -> Sentence:
    """The sentence, unless its heads have a cycle, two roots or a number out of range."""
    if not (sentence.dependencies and (fault := tree_fault(sentence.dependencies.heads))):
        return sentence
    word, cause = fault
    cause += f"; to read such heads as they are, use --from {format}{UNCHECKED}"
    error = HeadsError(sentence.source.file, word_lines[word - 1], cause)
    heads, relations = sentence.dependencies.heads, sentence.dependencies.relations
    in_range = tuple(head if 0 <= (head or 0) <= len(heads) else None for head in heads)
    if in_range != heads:
        sentence = replace(sentence, dependencies=Dependencies(in_range, relations))
    error.sentence = sentence
    raise error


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
