"""What the format modules share."""

import json
import logging
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ramura.data.dependencies import Dependencies, tree_fault
from ramura.data.layers import NAMED_LAYERS, NO_TAG
from ramura.data.sentence import Sentence
from ramura.data.text.lines import Line
from ramura.data.text.passages import LineRule, Passage, Place
from ramura.support.errors import InputError, UsageError

log = logging.getLogger(__name__)

# After a format's name, this accepts heads that do not form a tree.
UNCHECKED = "-unchecked"
HEAD_LINES = 200
MAX_SENTENCE_LINES = 200_000
MARKUP = re.compile(r"\s*(?:</?[A-Za-z?!][^<>]*>\s*)+")
_BOUNDARY_TAG = re.compile(r"<(?:/?(?:s|p|doc|text|corpus|div|body)|\?xml)[\s>]")
QUOTED = re.compile(r'"([^"]|"")+"')
# A spreadsheet quotes a cell that holds a quote or a separator, even if it quotes no other.
NEEDED_QUOTES = re.compile(r'"(?=.*[",;].)([^"]|"")+"')
_HEAD_NUMBER = re.compile(r"-?[0-9]{1,9}")
COMMENT = re.compile(r"\s*(?:#|//|%|;;|\*x\*)")
# What a sentence has besides layers, and a format may have a place for.
OTHER_FIELDS = ("multiwords", "offsets", "confidence", "metadata", "copied")
# NN, Np, Ncfsrn, Vmip3s, subst:sg, -LRB-; but not Paris, positive or 12.
_TAG = re.compile(
    r"(?![0-9]+$)([!-`{-~]+|[A-Z][a-z]|N[cp][mfn][sp][a-z-]*|[A-Za-z]+[0-9:_-][!-~]*)"
)

# A reader yields an error in place of an invalid sentence, and goes on with the next.
Parsed = Iterator[Sentence | InputError]
ReadText = Callable[[Iterable[Line], str, LineRule, str], Iterable[Passage | InputError]]


class Head:
    """A file's first lines. ``rows`` are those that are not blank, comments or markup.

    With ``expect_prose`` the file may well be plain text, of which any other format would lose
    words, so a format must be sure before it claims the file.
    """

    def __init__(
        self, lines: Sequence[Line], *, expect_prose: bool = False, suffix: str = ""
    ) -> None:
        self.expect_prose, self.suffix = expect_prose, suffix
        first = next(
            (one for one in lines if one.text.strip() and not is_remark(one.text[:2000])), None
        )
        self.first_row = "".join(one.text for one in lines if first and one.number == first.number)
        """Not cut short, as the others are."""
        first_pieces = {line.number: line.text[:2000] for line in reversed(lines)}
        self.texts = list(reversed(first_pieces.values()))
        filled = filter(str.strip, self.texts)
        self.rows = [text for text in filled if "\t" in text.strip() or not is_remark(text)]
        self.tabbed = [text for text in self.rows if "\t" in text.strip()]
        # Up to three title lines may stand before the data, but must not outnumber it by far.
        self.enough = max(1, (len(self.rows) - 3) / 2)

    def count(self, pattern: re.Pattern[str]) -> int:
        """How many rows start with the pattern."""
        return sum(1 for text in self.rows if pattern.match(text))


def is_remark(text: str) -> bool:
    """Whether a line is a comment, or markup such as ``<s id="1">``."""
    return bool(COMMENT.match(text) or MARKUP.fullmatch(text))


def look_like_tags(tags: Sequence[str], words: Sequence[str]) -> bool:
    """Whether these are the words' tags, and not more words.

    Tags in lower case look like words, so they count only if punctuation has tags too.
    """
    if any(map(is_punctuation, words)):
        return sum(tag.isascii() and " " not in tag for tag in tags) > 0.8 * len(tags)
    return sum(1 for tag in tags if _TAG.fullmatch(tag[:100])) > 0.6 * len(tags)


def is_punctuation(word: str) -> bool:
    return len(word) == 1 and word in ".,!?;:。，、।،"


def is_boundary(text: str) -> bool:
    """Whether a line is markup that ends a sentence, such as ``</s>`` or ``<s><loc n="1"/>``."""
    return "\t" not in text and bool(MARKUP.fullmatch(text) and _BOUNDARY_TAG.search(text))


def unquoted(cells: Iterable[str], quoting: re.Pattern[str]) -> list[str]:
    """The cells, without a spreadsheet's quotes around those that match ``quoting``."""
    return [cell[1:-1].replace('""', '"') if quoting.fullmatch(cell) else cell for cell in cells]


def as_json(value: Any) -> str:
    """A user's value. A date, or whatever else JSON lacks, is a string, and NaN is null."""

    def plain(one: Any) -> Any:
        if hasattr(one, "isoformat"):
            return one.isoformat()
        return one.tolist() if hasattr(one, "tolist") else str(one)

    text = json.dumps(value, ensure_ascii=False, default=plain)
    if "NaN" not in text and "Infinity" not in text:
        return text
    return json.dumps(json.loads(text, parse_constant=lambda _: None), ensure_ascii=False)


def cannot_write(sentence: Sentence) -> str:
    raise UsageError("this format can only be read; brackets and jsonl hold its trees")


@dataclass(frozen=True)
class Format:
    """A file format. To add one, define ``FORMAT`` in a module and list it in ``FORMATS``."""

    name: str
    suffix: str
    read: Callable[[Iterable[Line], str], Parsed]
    """Takes the file's lines and its name."""
    write: Callable[[Sentence], str]
    recognise: Callable[[Head], bool]
    layers: tuple[str, ...] = ()
    """What it holds besides words: names from ``Sentence.layers()`` and ``OTHER_FIELDS``. ``tags``
    stands for tag columns of any name, and ``other_layers`` for any of those."""
    scheme: str = "penn"
    """The built-in scheme that cleans its files unless the user names another."""
    write_file: Callable[[Iterable[Sentence], Place | None], Iterable[str]] | None = None
    """For a format whose files have more than their sentences, such as a header. It takes the
    place of the sentence before these, or ``None`` at the start of a file."""
    read_predictions: Callable[[Iterable[Line], str], Parsed] | None = None
    """For a format in which parsers mark the sentences that they failed on."""
    more_layers: Callable[[Sentence], Sequence[str]] | None = None
    """The layers that it holds for some sentences only."""
    with_argument: Callable[[str], "Format"] | None = None
    """Gives the format that ``name:argument`` stands for."""
    read_text: ReadText | None = None
    """For raw text, which only a model can split. It takes the lines, long ones in pieces, the
    file's name, the rule for line breaks, and the document's name."""
    write_bytes: Callable[[Iterable[Sentence]], Iterable[bytes]] | None = None
    """For a format that is not text."""
    appendable: bool = True
    """Whether a file can be written in parts, each knowing only the place of the one before."""
    takes_pieces: bool = False
    """Whether ``read`` takes long lines in pieces, so that they need no limit."""

    @property
    def writable(self) -> bool:
        return self.write is not cannot_write or self.write_bytes is not None

    def dropped(self, layers: Iterable[str], others: Collection[str] = ()) -> list[str]:
        """Those of the layers that it has no place for. ``others`` are in ``other_layers``."""
        layers = list(layers)
        held = {*self.layers, *(others if "other_layers" in self.layers else ())}
        columns = [name for name in layers if name not in (*NAMED_LAYERS, *OTHER_FIELDS, *others)]
        if "tags" in held:
            held.update(columns)
        elif "upos" not in held and "xpos" in held and "xpos" not in columns:
            held.update(columns[:1])  # See Sentence.main_column.
        return [name for name in layers if name not in held]

    def lost(self, sentence: Sentence) -> list[str]:
        """The layers of a sentence, and its metadata, that it has no place for."""
        names = [*sentence.layers(), *(["metadata"] if sentence.metadata else ())]
        dropped = self.dropped(names, sentence.other_layers)
        held = self.more_layers(sentence) if dropped and self.more_layers else ()
        return [name for name in dropped if name not in held]


class HeadsError(InputError):
    """A sentence's heads do not form a tree. ``sentence`` is for callers that can use it anyway."""

    sentence: Sentence


def read_heads(
    heads: Sequence[str], relations: Sequence[str] | None, word_lines: Sequence[int], file: str
) -> Dependencies | None:
    """The dependencies in two columns, unless these are blank."""
    relations, different = relations or (NO_TAG,) * len(heads), set(heads)
    # Taggers fill the column with 0 as well as with _.
    if different <= {NO_TAG, "0"} and set(relations) <= {NO_TAG}:
        return None
    if not all(map(str.isdecimal, different)) or max(map(len, different)) > 9:
        for head, number in zip(heads, word_lines, strict=True):
            if head != NO_TAG and not _HEAD_NUMBER.fullmatch(head):
                cause = f"the head must be a word's number or _, not {head!r:.20}"
                raise InputError(file, number, cause)
    numbers = tuple([None if head == NO_TAG else int(head) for head in heads])
    return Dependencies(numbers, tuple(relations))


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
    """The sentences in a block of lines, or else its first error."""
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
        if (not text.strip() or ("<" in text and is_boundary(text))) and not line.fault:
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
