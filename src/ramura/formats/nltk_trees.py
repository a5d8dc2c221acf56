"""Sentences to and from NLTK's trees."""

from typing import Any

from ramura.document.sentence import NO_TAG, Sentence, Source
from ramura.document.tree import Bracket, Tree
from ramura.errors import UsageError
from ramura.extras import require
from ramura.formats.notation import assemble


def to_nltk(sentence: Sentence) -> Any:
    require("nltk", "nltk")
    from nltk import Tree as Node

    tree, tags = sentence.tree or Tree(), sentence.main_tags()
    open_nodes = [Node("TOP" if tree.wrapper is None else tree.wrapper, [])]
    for event, index in tree.walk(len(sentence.words)):
        if event == "open":
            open_nodes[-1].append(Node(tree.brackets[index].label, []))
            open_nodes.append(open_nodes[-1][-1])
        elif event == "word":
            open_nodes[-1].append(Node(tags[index], [sentence.words[index]]))
        else:
            open_nodes.pop()
    (root,) = open_nodes
    return root[0] if tree.wrapper is None and len(root) == 1 else root


def from_nltk(root: Any) -> Sentence:
    """Several strings under one tag are one word: NLTK reads ``(Np Đà Lạt)`` as two leaves."""
    if not _is_node(root):
        raise UsageError(f"expected an nltk.Tree, and got {root!r:.60}")
    words: list[str] = []
    tags: list[str] = []
    brackets: list[Bracket | None] = []
    # An integer closes the bracket in that slot.
    pending: list[Any] = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, int):
            opened = brackets[item]
            assert opened
            brackets[item] = opened._replace(end=len(words)) if len(words) > opened.start else None
        elif leaf := _leaf(item):
            words.append(leaf[0])
            tags.append(leaf[1])
        else:
            for child in item:
                if not (_is_node(child) or _leaf(child)):
                    raise UsageError(f"a leaf must be a word or (word, tag), not {child!r:.60}")
            pending += [len(brackets), *reversed(item)]
            brackets.append(Bracket(str(item.label()), len(words), len(words)))
    return assemble(words, tags, brackets, Source())


def _is_node(item: Any) -> bool:
    return isinstance(item, list) and hasattr(item, "label")


def _leaf(item: Any) -> tuple[str, str] | None:
    """A word and its tag: from a bare word, a chunker's pair, or a node over strings."""
    if _is_node(item) and item and all(isinstance(child, str) for child in item):
        return " ".join(item), str(item.label())
    if isinstance(item, tuple) and [isinstance(part, str) for part in item] == [True, True]:
        return item
    return (item, NO_TAG) if isinstance(item, str) else None
