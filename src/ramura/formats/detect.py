"""Telling a file's format from its first lines."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ramura.formats.base import COMMENT, MARKUP
from ramura.text.lines import Line

HEAD_LINES = 200

_JSON = re.compile(r'\s*(\{("|\s*"\w+"\s*:|\s*\}\s*$|\s*$)|\[(\s*\{|"|\[|\s*$))')
_TREE_START = re.compile(r"\s*(<s\b[^<>]*>\s*)?\(\s*([^\s()]*\s*\(|[^\s()]*\s*$)")
_LEAF = re.compile(r"\(\s*[^\s()]+\s[^()]*\)\s*[()]|\([^\s()]+\s[^()]*\)\s*$")
_LONE_LEAF = re.compile(r"\s*\(([^\s()]+ [^()]*[^\s()]|TOP)\)\s*")
_NO_PARSE = re.compile(r"\s*\((\(\))?\)\s*$")
_CONLLU_ROW = re.compile(r"[0-9]+([-.][0-9]+)?(\t[^\t]*){7}")
_CSV_ROW = re.compile(r"\S+[,;]\S+")
_NUMBERED_ROW = re.compile(r"[0-9]+([-.][0-9]+)?\t")


def detect_format(head: Sequence[Line]) -> str:
    """The likeliest format. Plain lines that fit no other are ``tokens``."""
    texts = [line.text[:2000] for line in head if line.text.strip()]
    rows = [
        text
        for text in texts
        if "\t" in text.strip() or not (COMMENT.match(text) or MARKUP.fullmatch(text))
    ]

    def count(pattern: re.Pattern[str]) -> int:
        return sum(1 for text in rows if pattern.match(text))

    tabbed = sum(1 for text in rows if "\t" in text.strip())
    # Up to three title lines may stand before the data, but they must not outnumber it by far.
    enough = max(1, (len(rows) - 3) / 2)
    if count(_CONLLU_ROW) or "# empty_sentence" in texts:
        return "conllu"
    if count(_JSON) >= enough or (rows and _JSON.match(rows[0]) and not tabbed):
        return "jsonl"
    bracketed = sum(1 for text in rows if text.lstrip().startswith(("(", ")", "<s")))
    nested = count(_TREE_START) and (_LEAF.search(" ".join(rows)) or rows[0].count("(") > 20)
    if bracketed >= enough and (nested or count(_LONE_LEAF) + count(_NO_PARSE) == len(rows)):
        return "brackets"
    if tabbed >= enough:
        numbered = count(_NUMBERED_ROW) == tabbed and any(row.count("\t") > 2 for row in rows)
        return "conllu" if numbered else "columns"
    widths = {len(text.split()) for text in rows}
    if len(rows) >= 6 and len(widths) == 1 and 0 < _blank_lines(head) <= len(rows) / 2:
        if widths == {10} and all(text.split()[0][0].isdecimal() for text in rows):
            return "conllu"
        if widths <= {2, 3, 4}:
            return "columns"
    return "tokens"


def _blank_lines(head: Sequence[Line]) -> int:
    """Runs of blank lines between other lines."""
    return sum(1 for one, two in pairwise(head) if two.text.strip() and not one.text.strip())


def looks_like_csv(head: Sequence[Line]) -> bool:
    texts = [line.text.strip() for line in head if line.text.strip()]
    cells = sum(1 for text in texts if _CSV_ROW.fullmatch(text[:200]))
    return len(texts) >= 3 and cells > 0.8 * len(texts)
