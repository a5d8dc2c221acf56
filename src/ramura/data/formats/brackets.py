"""Files of bracketed trees, in the style of the Penn Treebank."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from ramura.data.formats.base import HEAD_LINES, Format, Head, Parsed, attempt, look_like_tags
from ramura.data.formats.notation import format_tree, parse_trees
from ramura.data.formats.tree_blocks import TreeBlocks, balance
from ramura.data.sentence import Sentence
from ramura.data.text.lines import Line
from ramura.data.tree import Tree
from ramura.support.errors import InputError, Source

# The key in ``extras`` of a failed parse that was a blank line, and so may be a stray one.
BLANK_LINE = "blank line"

_NO_PARSE = re.compile(r"\s*\(\s*((TOP|ROOT|VROOT|S1)\s*)?(\(\s*\)\s*)?\)\s*")
_TREE_START = re.compile(r"\s*(<s\b[^<>]*>\s*)?\(\s*([^\s()]*\s*\(|[^\s()]*\s*$)")
_LEAF = re.compile(r"\(\s*[^\s()]+\s[^()]*\)\s*[()]|\([^\s()]+\s[^()]*\)\s*$")
_LONE_LEAF = re.compile(r"\s*\(([^\s()]+ [^()]*[^\s()]|TOP|\(\)|)\)\s*")
_INNERMOST = re.compile(r"\(([^()]+)\)")
_ONLY_CHILD = re.compile(r"\([^\s()]+\s+\([^()]+\)\s*\)")
_BRACKETED_WORD = re.compile(r"\([^\s()]+\s+\([^\s()]+\)\s*\)")
# What prose in parentheses does not have: a label in capitals before a bracket, or three brackets
# that open in a row.
_TREE_ONLY = re.compile(r"\(\s*([A-Z][A-Z0-9=_-]*\s*)?\([!-'*-~]+\s|(\([^\s()]*\s*){3}")
_TWO_LEAVES = re.compile(r"\([^\s()]+\s*(\([^\s()]+\s[^()]*\)\s*){2}[()]")
_TAG_AND_WORD = re.compile(r"\(([^\s()]+)\s([^()]*)\)")
_INDEXED_WORD = re.compile(r"[0-9]+=.")


def _has_bracketed_leaves(head: Sequence[Line]) -> bool:
    """Whether words stand in brackets, as in ``(NN (buku))``.

    One such leaf could be a tag that has lost its word, so most of the leaves must be like it.
    """
    text = " ".join(line.text[:2000] for line in head)
    leaves = len(_INNERMOST.findall(text))
    only_children, words = len(_ONLY_CHILD.findall(text)), len(_BRACKETED_WORD.findall(text))
    return only_children > 0.9 * leaves and words > leaves / 2


def _parse(block: Sequence[Line], file: str, *, bracketed_leaves: bool) -> Iterator[Sentence]:
    for sentence in parse_trees(block, file, bracketed_leaves=bracketed_leaves):
        if len(sentence.words) > 1 and all(map(_INDEXED_WORD.match, sentence.words)):
            raise sentence.source.error(
                "this is a discontinuous tree in discbracket notation, with leaves such as 0=word; "
                "convert the file to NEGRA export or TIGER-XML"
            )
        yield sentence


def read(lines: Iterable[Line], file: str) -> Parsed:
    lines = iter(lines)
    head = list(islice(lines, HEAD_LINES))
    parse = partial(_parse, bracketed_leaves=_has_bracketed_leaves(head))
    for block in TreeBlocks(chain(head, lines), file):
        yield from attempt(parse, block, file)


def read_predictions(lines: Iterable[Line], file: str) -> Parsed:
    """As ``read``, but a failed parse is a sentence with no words and an empty tree.

    Parsers write ``()`` or ``(())`` for one, or a blank line if they write one tree a line.
    """
    lines = iter(lines)
    head = list(islice(lines, HEAD_LINES))
    one_a_line = all(not balance(line) for line in head)
    # The reader has dropped the blank lines at the start of the file.
    blanks = deque(range(1, head[0].number) if head else ())

    def noting_failures() -> Iterator[Line]:
        for line in chain(head, lines):
            if not (line.text.strip() or line.fault):
                blanks.append(line.number)
            yield line._replace(text="()") if _NO_PARSE.fullmatch(line.text) else line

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
    rows, text = head.rows, " ".join(head.rows)
    if sum(row.lstrip().startswith(("(", ")", "<s")) for row in rows) < head.enough:
        return False
    leaf = _LEAF.search(text) or _BRACKETED_WORD.search(text) or rows[0].count("(") > 20
    nested = bool(head.count(_TREE_START) and leaf)
    if head.expect_prose:
        return nested and _is_no_prose(text) and len(text.split()) <= 3 * text.count("(")
    return nested or head.count(_LONE_LEAF) == len(rows)


def _is_no_prose(text: str) -> bool:
    """``(see (figure 1) (table 2))`` has the shape of a tree, but not its tags."""
    if _TREE_ONLY.search(text):
        return True
    leaves = _TAG_AND_WORD.findall(text)
    tags, words = [tag for tag, _ in leaves], [word for _, word in leaves]
    return bool(_TWO_LEAVES.search(text)) and look_like_tags(tags, words)


FORMAT = Format(
    "brackets", ".mrg", read, write, recognise, ("xpos", "tree"), read_predictions=read_predictions
)
