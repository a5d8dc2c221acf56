"""Penn bracket notation for one tree, in both directions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ramura.document.sentence import NO_TAG, Sentence, Source
from ramura.document.tree import Bracket, Tree
from ramura.errors import InputError
from ramura.formats.escapes import code, escape, unescape
from ramura.text.lines import Line

MAX_DEPTH = 5_000
WRAPPERS = {"", "TOP", "ROOT", "VROOT", "S1"}

_TOKEN = re.compile(r"[()]|[^() \t]+")
_SPACE_RUN = re.compile(r"(?<= ) ")
_LABEL_UNSAFE = re.compile(r"[ ()]")


@dataclass(slots=True)
class _Node:
    line: int
    start: int
    slot: int
    atoms: list[str] = field(default_factory=list)
    has_children: bool = False


def parse_trees(lines: Sequence[Line], file: str) -> Iterator[Sentence]:
    """Every tree in the lines. All that follows a tag inside its bracket is one word."""
    stack: list[_Node] = []
    words: list[str] = []
    tags: list[str] = []
    slots: list[Bracket | None] = []
    for number, text, *_ in lines:
        for token in _TOKEN.findall(text):
            if token == "(":
                if stack:
                    _add_child(stack[-1], file, number)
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
                    slots[node.slot] = Bracket(label, node.start, len(words))
                elif len(node.atoms) > 1:
                    tags.append(label)
                    words.append(_read_word(" ".join(node.atoms[1:])))
                elif stack or label.upper() not in WRAPPERS:
                    raise InputError(file, node.line, f"({label:.40}) needs a tag and a word")
                if not stack:
                    yield assemble(words, tags, slots, Source(file, node.line))
                    words, tags, slots = [], [], []
    if stack:
        cause = f"the tree that starts here is not closed: it lacks {len(stack)} ')'"
        raise InputError(file, stack[0].line, cause)


def _untagged(word: str) -> str:
    return f"the word {word!r:.40} has no tag; write (TAG word), and -LRB- or -RRB- for a bracket"


def _add_child(parent: _Node, file: str, line: int) -> None:
    if not parent.has_children:
        for atom in parent.atoms[1:]:
            if not atom.isspace():
                raise InputError(file, line, _untagged(atom))
        parent.has_children = True


def assemble(
    words: list[str], tags: list[str], slots: list[Bracket | None], source: Source
) -> Sentence:
    """A sentence from its brackets, parents first. The root wrapper is taken off."""
    brackets = [bracket for bracket in slots if bracket]
    outer = 0
    for label, start, end in brackets:
        if label.upper() not in WRAPPERS or (start, end) != (0, len(words)):
            break
        outer += 1
    if not all(bracket.label for bracket in brackets[outer:]):
        raise source.error("a bracket inside the tree has no label")
    tree = Tree(tuple(brackets[outer:]), brackets[0].label if outer else None)
    tagged = any(tag != NO_TAG for tag in tags)
    return Sentence(tuple(words), {"xpos": tuple(tags)} if tagged else {}, tree, source)


def _read_word(text: str) -> str:
    return unescape(text.replace("-LRB-", "(").replace("-RRB-", ")"))


def _write_word(word: str) -> str:
    if word in ("-LRB-", "-RRB-"):
        return word
    safe = escape(word, _SPACE_RUN)
    text = safe.replace("(", "-LRB-").replace(")", "-RRB-")
    if _read_word(text) == word:
        return text
    return safe.replace("-", code("-")).replace("(", code("(")).replace(")", code(")"))


def format_tree(sentence: Sentence) -> str:
    """The sentence on one line. With no tree, its tagged words stand directly under ``TOP``."""
    tree, tags, length = sentence.tree or Tree(), sentence.main_tags(), len(sentence.words)
    parts = []
    for event, index in tree.walk(length):
        if event == "open":
            parts.append(f" ({escape(tree.brackets[index].label, _LABEL_UNSAFE)}")
        elif event == "word":
            tag = escape(tags[index], _LABEL_UNSAFE)
            parts.append(f" ({tag} {_write_word(sentence.words[index])})")
        else:
            parts.append(")")
    body = "".join(parts)
    one_root = length == 1 or (bool(tree.brackets) and tree.brackets[0][1:] == (0, length))
    if tree.wrapper is None and one_root:
        return body[1:]
    return f"({body[1:]})" if tree.wrapper == "" and body else f"({tree.wrapper or 'TOP'}{body})"
