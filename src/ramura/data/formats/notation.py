"""Penn bracket notation for one tree, in both directions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from ramura.data.layers import NO_TAG
from ramura.data.sentence import Sentence, assemble
from ramura.data.text.escapes import code, escape, unescape
from ramura.data.text.lines import Line
from ramura.data.tree import WRAPPERS, Bracket, Tree
from ramura.support.errors import InputError, Source

MAX_DEPTH = 5_000

_TOKEN = re.compile(r"[()]|[^() \t]+")
_TOKEN_WITH_ESCAPES = re.compile(r"[()]|(?:\\[()]|[^() \t])+")
# In ``(noun dogs (lemma dog))``, the word is read as a leaf with no tag, beside a leaf ``lemma``.
# A scheme makes one word of them. Only these labels may follow a word in this way.
_WORD_NOTES = {"lemma", "exp_seg", "exp_abbrev"}
_METADATA_NODE = "META"
_WORD_AFTER_BRACKET = re.compile(r"\) ?[^() ]")
_SPACE_RUN = re.compile(r"(?<= ) ")
# Twice as fast as calling a named tuple's class.
_new_tuple = tuple.__new__
_LABEL_UNSAFE = re.compile(r"[ ()]")


@dataclass(slots=True)
class _Node:
    """A bracket that is still open."""

    line: int
    start: int
    slot: int
    atoms: list[str] = field(default_factory=list)
    """The label, and then the parts of the word."""
    has_children: bool = False


def _tokens(lines: Sequence[Line]) -> list[tuple[int, str]]:
    r"""Brackets and atoms, each with its line number.

    In ``(SYM \))`` the word is ``)`` or a backslash: whichever makes the brackets balance.
    """
    text = "".join(line.text for line in lines)
    escaped = "\\(" in text or ("\\)" in text and text.count(")") > text.count("("))
    if not escaped:
        return [(line.number, token) for line in lines for token in _TOKEN.findall(line.text)]
    return [
        (line.number, token.replace("\\(", code("(")).replace("\\)", code(")")))
        for line in lines
        for token in _TOKEN_WITH_ESCAPES.findall(line.text)
    ]


def _without_leaf_brackets(tokens: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """``(NN (buku))`` becomes ``(NN buku)``."""
    marks = [at for at, (_, token) in enumerate(tokens) if token in "()"]
    innermost = [pair for pair in pairwise(marks) if [tokens[at][1] for at in pair] == ["(", ")"]]
    dropped = {at for pair in innermost if pair[0] > 0 for at in pair}
    return [token for at, token in enumerate(tokens) if at not in dropped]


def _parse_plain_tree(lines: Sequence[Line], file: str) -> Sentence | None:
    """The usual case, read faster: one sound tree with no escapes. Otherwise ``None``."""
    text = " ".join([line.text for line in lines]).replace("\t", " ")
    if not text.isprintable() or "\\" in text or not lines[0].text.strip():
        return None
    if "  " in text:
        text = " ".join(text.split())
    before, *pieces = text.replace(" )", ")").split("(")
    if before.strip() or len(pieces) >= MAX_DEPTH or _WORD_AFTER_BRACKET.search(text):
        return None
    opened: list[tuple[int, str, int]] = []
    words: list[str] = []
    tags: list[str] = []
    slots: list[Bracket | None] = []
    count = 0
    for piece in pieces:  # Either "LABEL ", or "TAG word" and the brackets that close after it.
        if count and not opened:
            return None
        if ")" not in piece:
            if " " in (label := piece.strip()):
                return None
            opened.append((len(slots), label, count))
            slots.append(None)
            continue
        tag, _, word = piece.rstrip(") ").partition(" ")
        if not (tag and word):
            return None
        tags.append(tag)
        words.append(word)
        count += 1
        closed = piece.count(")") - 1 if "))" in piece else 0
        if closed > len(opened):
            return None
        while closed:
            slot, label, start = opened.pop()
            slots[slot] = _new_tuple(Bracket, (label, start, count))
            closed -= 1
    if opened or not words:
        return None
    if "RB-" in text:
        words = [_read_word(word) if "RB-" in word else word for word in words]
    return assemble(words, tags, slots, Source(file, lines[0].number), checked=True)


def parse_trees(
    lines: Sequence[Line], file: str, *, bracketed_leaves: bool = False
) -> Iterator[Sentence]:
    """Every tree in the lines. All that follows a tag inside its bracket is one word.

    With ``bracketed_leaves``, each word stands in brackets of its own: ``(NN (buku))``.
    """
    if lines and not bracketed_leaves and (sentence := _parse_plain_tree(lines, file)):
        yield sentence
        return
    tokens = _without_leaf_brackets(_tokens(lines)) if bracketed_leaves else _tokens(lines)
    stack: list[_Node] = []
    words: list[str] = []
    tags: list[str] = []
    slots: list[Bracket | None] = []
    for at, (number, token) in enumerate(tokens):
        if token == "(":
            if stack and not stack[-1].has_children:
                stack[-1].has_children = True
                if parts := [atom for atom in stack[-1].atoms[1:] if not atom.isspace()]:
                    if not any(label in _WORD_NOTES for _, label in tokens[at + 1 : at + 2]):
                        raise InputError(file, number, _untagged(parts[0]))
                    tags.append(NO_TAG)
                    words.append(_read_word(" ".join(parts)))
            if len(stack) >= MAX_DEPTH:
                cause = f"brackets are nested deeper than the limit of {MAX_DEPTH:,}"
                raise InputError(file, number, cause)
            stack.append(_Node(number, len(words), len(slots)))
            slots.append(None)
        elif not stack:
            if token.isspace():
                continue
            cause = "a ')' closes nothing" if token == ")" else f"{token!r:.40} is in no tree"
            raise InputError(file, number, cause)
        elif token != ")":
            if not stack[-1].has_children:
                stack[-1].atoms.append(token)
            elif not token.isspace():
                raise InputError(file, number, _untagged(token))
        else:
            node = stack.pop()
            label = unescape(node.atoms[0].strip()) if node.atoms else ""
            if node.has_children:
                if len(words) > node.start:
                    slots[node.slot] = Bracket(label, node.start, len(words))
            elif len(node.atoms) > 1:
                tags.append(label)
                words.append(_read_word(" ".join(node.atoms[1:])))
            elif not (_has_metadata(stack, slots) if stack else label.upper() in WRAPPERS):
                raise InputError(file, node.line, f"({label:.40}) needs a tag and a word")
            if not stack:
                yield assemble(words, tags, slots, Source(file, node.line))
                words, tags, slots = [], [], []
    if stack:
        cause = f"the tree that starts here is not closed: it lacks {len(stack)} ')'"
        raise InputError(file, stack[0].line, cause)


def _has_metadata(stack: list[_Node], slots: list[Bracket | None]) -> bool:
    """Trees that start with a ``META`` node leave fields empty, as in ``(COMMENT )``."""
    first = slots[1].label if len(slots) > 1 and slots[1] else None
    return first == _METADATA_NODE or (len(stack) > 1 and stack[1].atoms == [_METADATA_NODE])


def _untagged(word: str) -> str:
    return f"the word {word!r:.40} has no tag; write (TAG word), and -LRB- or -RRB- for a bracket"


def _read_word(text: str) -> str:
    return unescape(text.replace("-LRB-", "(").replace("-RRB-", ")"))


@lru_cache(maxsize=4096)
def _write_label(label: str) -> str:
    return escape(label, _LABEL_UNSAFE)


def _write_word(word: str) -> str:
    if word.isalnum() or word in ("-LRB-", "-RRB-"):
        return word
    safe = escape(word, _SPACE_RUN)
    text = safe.replace("(", "-LRB-").replace(")", "-RRB-")
    if _read_word(text) == word:
        return text
    return safe.replace("-", code("-")).replace("(", code("(")).replace(")", code(")"))


def format_tree(sentence: Sentence) -> str:
    """The sentence on one line. With no tree, its tagged words stand directly under ``TOP``."""
    tree, tags, length = sentence.tree or Tree(), sentence.main_tags(), len(sentence.words)
    words = list(map(_write_word, sentence.words))
    parts = [f" ({tag} {word})" for tag, word in zip(map(_write_label, tags), words, strict=True)]
    if NO_TAG in tags:  # An untagged word stands bare before its sister ``(lemma ...)``.
        innermost_ends = {start: end for _, start, end in tree.brackets}
        for at, end in innermost_ends.items():
            has_sister = end > at + 1 and at + 1 not in innermost_ends
            if has_sister and tags[at] == NO_TAG and tags[at + 1] in _WORD_NOTES:
                parts[at] = f" {words[at]}"
    for label, start, end in reversed(tree.brackets):
        parts[start] = f" ({_write_label(label)}{parts[start]}"
        parts[end - 1] += ")"
    body = "".join(parts)
    one_root = length == 1 or (bool(tree.brackets) and tree.brackets[0][1:] == (0, length))
    if tree.wrapper is None and one_root:
        return body[1:]
    return f"({body[1:]})" if tree.wrapper == "" and body else f"({tree.wrapper or 'TOP'}{body})"
