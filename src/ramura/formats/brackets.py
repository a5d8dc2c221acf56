"""Files of bracketed trees: finding where each tree starts and ends, even in a damaged file."""

import logging
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ramura.document.sentence import Sentence, Source
from ramura.document.tree import Tree
from ramura.errors import InputError
from ramura.formats.base import (
    COMMENT,
    HEAD_LINES,
    MARKUP,
    MAX_SENTENCE_LINES,
    Format,
    Head,
    Parsed,
    attempt,
    is_remark,
    pass_over_title,
)
from ramura.formats.notation import WRAPPERS, format_tree, parse_trees
from ramura.text.lines import Line

log = logging.getLogger(__name__)

# How many lines to follow a doubtful tree in the hope that it closes.
_LOOKAHEAD = 2_000
_MARKUP_BEFORE = re.compile(r"^\s*<s\b[^<>]*>\s*(?=\()")
_TITLES_IN_A_ROW = 5
_ENDS_A_TREE = re.compile(r"\)\s*[()]|\([^()]*\(|^\S+ \([^\s()]+ [^()]+\)$")
NO_PARSE = re.compile(r"\s*\(\s*(TOP|ROOT|VROOT|S1)?\s*(\(\s*\)\s*)?\)\s*")
# The key in ``extras`` of a failed parse that was a blank line, and so may be a stray one.
BLANK_LINE = "blank line"
_TREE_START = re.compile(r"\s*(<s\b[^<>]*>\s*)?\(\s*([^\s()]*\s*\(|[^\s()]*\s*$)")
_LEAF = re.compile(r"\(\s*[^\s()]+\s[^()]*\)\s*[()]|\([^\s()]+\s[^()]*\)\s*$")
_LONE_LEAF = re.compile(r"\s*\(([^\s()]+ [^()]*[^\s()]|TOP|\(\)|)\)\s*")
_OPENER = re.compile(r"\s*\(\s*([^\s()]*)")


def _balance(line: Line) -> int:
    return line.text.count("(") - line.text.count(")")


def _indent(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip())


def _opener(line: Line) -> str | None:
    found = _OPENER.match(line.text)
    return found[1] if found else None


def _without_markup(line: Line) -> Line:
    text = _MARKUP_BEFORE.sub("", line.text).rstrip()
    if text.endswith("</s>") and text[:-4].rstrip().endswith(")"):
        text = text[:-4]
    return line._replace(text=text)


class _Blocks:
    """Groups lines into blocks that each hold whole trees, or one damaged tree.

    Counting brackets is not enough, since an unclosed tree would swallow the rest of the file.
    So a bracket that opens at the margin inside a tree is suspect: it starts a new tree, unless
    the tree around it does close and the file is not plainly one tree to a line.
    """

    def __init__(self, lines: Iterable[Line], file: str) -> None:
        self._lines = (_without_markup(line) for line in lines if line.text.strip() or line.fault)
        self._file = file
        self._put_back: deque[Line] = deque()
        self._one_line_trees = self._unindented_trees = 0

    def _next(self) -> Line | None:
        return self._put_back.popleft() if self._put_back else next(self._lines, None)

    def __iter__(self) -> Iterator[list[Line]]:
        titles = 0
        while line := self._next():
            text = line.text.strip()
            if not line.fault and is_remark(text):
                if _ENDS_A_TREE.search(text):
                    log.warning(
                        "%s:%d: a comment holds a tree, which is not read", self._file, line.number
                    )
            elif line.fault or text[0] in "()" or _ENDS_A_TREE.search(text):
                titles = 0
                yield self._block(line)
            elif (titles := titles + 1) > _TITLES_IN_A_ROW:
                yield [line]
            else:
                pass_over_title(line, self._file)

    def _block(self, first: Line) -> list[Line]:
        block, depth = [first], _balance(first)
        suspects: list[int] = []
        while len(block) < MAX_SENTENCE_LINES and (line := self._next()):
            if COMMENT.match(line.text) and ")" not in line.text and not line.fault:
                continue
            at_margin = _indent(line) <= _indent(first)
            if depth <= 0:
                # More indented lines after a tree has closed mean that it closed too early.
                ends = at_margin or _opener(line) is None or _is_sibling(first, line)
            elif at_margin and _opener(line) is not None:
                suspects.append(len(block))
                ends = self._starts_a_tree(block, line)
            else:
                ends = MARKUP.fullmatch(line.text) is not None
            if ends or (suspects and len(block) - suspects[0] > _LOOKAHEAD):
                self._put_back.appendleft(line)
                break
            block.append(line)
            depth += _balance(line)
        if depth <= 0 or not suspects:
            self._one_line_trees += len(block) == 1
            self._unindented_trees += bool(suspects)
            return block
        resume = suspects[0]
        if self._unindented_trees or ")" not in first.text:
            starts = (at for at in suspects if at < len(block) and _is_sibling(first, block[at]))
            resume = next(starts, len(block))
        self._put_back.extendleft(reversed(block[resume:]))
        return block[:resume]

    def _starts_a_tree(self, block: list[Line], line: Line) -> bool:
        if ")" not in block[-1].text:
            return False
        if (_opener(line) or "").upper() in WRAPPERS:
            return True
        if self._unindented_trees or ")" not in block[0].text or not _is_sibling(block[0], line):
            return False
        return self._one_line_trees > 0 or not _balance(line)


def _is_sibling(first: Line, line: Line) -> bool:
    return _opener(first) == _opener(line)


def read(lines: Iterable[Line], file: str) -> Parsed:
    for block in _Blocks(lines, file):
        yield from attempt(parse_trees, block, file)


def read_predictions(lines: Iterable[Line], file: str) -> Parsed:
    """As ``read``, but a failed parse is a sentence with no words and an empty tree.

    Parsers write ``()`` or ``(())`` for one, or a blank line if they write one tree a line.
    """
    lines = iter(lines)
    head = list(islice(lines, HEAD_LINES))
    one_a_line = all(not _balance(line) for line in head)
    # The reader has dropped the blank lines at the start of the file.
    blanks = deque(range(1, head[0].number) if head else ())

    def noting_failures() -> Iterator[Line]:
        for line in chain(head, lines):
            if not (line.text.strip() or line.fault):
                blanks.append(line.number)
            yield line._replace(text="()") if NO_PARSE.fullmatch(line.text) else line

    def blanks_before(number: int | None) -> Iterator[Sentence]:
        while blanks and (number is None or blanks[0] < number):
            source = Source(file, blanks.popleft())
            if one_a_line:
                yield Sentence((), {}, Tree(), source, {BLANK_LINE: True})

    for item in read(noting_failures(), file):
        yield from blanks_before(item.line if isinstance(item, InputError) else item.source.line)
        yield item
    yield from blanks_before(None)


def write(sentence: Sentence) -> str:
    return format_tree(sentence) + "\n"


def recognise(head: Head) -> bool:
    rows = head.rows
    bracketed = sum(text.lstrip().startswith(("(", ")", "<s")) for text in rows)
    nested = head.count(_TREE_START) and (_LEAF.search(" ".join(rows)) or rows[0].count("(") > 20)
    return bracketed >= head.enough and bool(nested or head.count(_LONE_LEAF) == len(rows))


FORMAT = Format("brackets", ".mrg", read, write, recognise, read_predictions=read_predictions)
