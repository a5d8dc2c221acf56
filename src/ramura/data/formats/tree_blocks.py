"""Finding where each bracketed tree starts and ends, even in a damaged file."""

import logging
import re
from collections import deque
from collections.abc import Iterable, Iterator

from ramura.data.formats.base import COMMENT, MARKUP, MAX_SENTENCE_LINES, is_remark, pass_over_title
from ramura.data.text.lines import Line
from ramura.data.tree import WRAPPERS

log = logging.getLogger(__name__)

# How many lines to read past a bracket at the margin, to see whether the tree around it closes.
_LOOKAHEAD = 4_000
_MARKUP_BEFORE = re.compile(r"^\s*<s\b[^<>]*>\s*(?=\()")
_TITLES_IN_A_ROW = 5
_ENDS_A_TREE = re.compile(r"\)\s*[()]|\([^()]*\(|^\S+ \([^\s()]+ [^()]+\)$")
_OPENER = re.compile(r"\s*\(\s*([^\s()]*)")


def balance(line: Line) -> int:
    """How many more brackets the line opens than it closes."""
    text = line.text
    if "\\(" in text:
        text = text.replace("\\(", "").replace("\\)", "")
    return text.count("(") - text.count(")")


def _indent(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip())


def _opener(line: Line) -> str | None:
    """The label of the bracket that starts the line, if one does."""
    found = _OPENER.match(line.text)
    return found[1] if found else None


def _without_markup(line: Line) -> Line:
    if line.text.endswith(")") and "<s" not in line.text:
        return line
    text = _MARKUP_BEFORE.sub("", line.text).rstrip()
    if text.endswith("</s>") and text[:-4].rstrip().endswith(")"):
        text = text[:-4]
    return line._replace(text=text)


class TreeBlocks:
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
        self._never_closed: set[int] = set()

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
        block, depth = [first], balance(first)
        # These may be words, and then close nothing.
        escaped = first.text.count("\\)")
        # Where in the block a bracket opens at the margin.
        suspects: list[int] = []
        while len(block) < MAX_SENTENCE_LINES and (line := self._next()):
            if COMMENT.match(line.text) and ")" not in line.text and not line.fault:
                continue
            at_margin = _indent(line) <= _indent(first)
            if depth <= 0 and (at_margin or depth + escaped <= 0):
                # More indented lines after a tree has closed mean that it closed too early.
                ends = at_margin or _opener(line) is None or _is_sibling(first, line)
            elif at_margin and _opener(line) is not None:
                suspects.append(len(block))
                ends = self._starts_a_tree(block, line) or (
                    first.number in self._never_closed and self._may_resume(first, line)
                )
            else:
                ends = MARKUP.fullmatch(line.text) is not None
            if ends or (suspects and len(block) - suspects[0] > _LOOKAHEAD):
                self._put_back.appendleft(line)
                break
            block.append(line)
            depth += balance(line)
            escaped += line.text.count("\\)")
        if depth <= 0 or not suspects:
            self._one_line_trees += len(block) == 1
            self._unindented_trees += bool(suspects)
            return block
        starts = (at for at in suspects if at < len(block) and self._may_resume(first, block[at]))
        resume = next(starts, len(block))
        if resume < len(block):
            self._note_never_closed(block)
        self._put_back.extendleft(reversed(block[resume:]))
        return block[:resume]

    def _may_resume(self, first: Line, line: Line) -> bool:
        """Whether, after an unclosed tree, the next one can start at this line at the margin."""
        unindented = self._unindented_trees or ")" not in first.text
        return not unindented or _is_sibling(first, line)

    def _note_never_closed(self, block: list[Line]) -> None:
        """Remember which of these lines start no tree that closes, so as not to look ahead again.

        If the block was cut off, too little is known of what follows its last lines.
        """
        known = len(block) - _LOOKAHEAD // 2 if len(block) > _LOOKAHEAD else len(block)
        lowest = 0  # The lowest depth that a tree starting at the line would reach.
        for at, line in reversed(list(enumerate(block))):
            lowest = balance(line) + min(lowest, 0)
            if lowest > 0 and at < known:
                self._never_closed.add(line.number)

    def _starts_a_tree(self, block: list[Line], line: Line) -> bool:
        if ")" not in block[-1].text:
            return False
        if (_opener(line) or "").upper() in WRAPPERS:
            return True
        if self._unindented_trees or ")" not in block[0].text or not _is_sibling(block[0], line):
            return False
        return self._one_line_trees > 0 or not balance(line)


def _is_sibling(first: Line, line: Line) -> bool:
    return _opener(first) == _opener(line)
