"""A tree as text for a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ramura.data.text.escapes import escape
from ramura.data.tree import Tree

if TYPE_CHECKING:
    from ramura.data.sentence import Sentence


def draw_text(sentence: Sentence) -> str:
    """An outline with a line for each phrase and word, so that no sentence is too wide."""
    tree, tags = sentence.tree or Tree(), sentence.main_tags()
    lines = []
    ends, rails = [len(sentence.words)], [""]
    for event, index in tree.walk(len(sentence.words)):
        if event == "close":
            ends.pop()
            rails.pop()
            continue
        if event == "open":
            text, end = escape(tree.brackets[index].label), tree.brackets[index].end
        else:
            text, end = f"{escape(tags[index])}  {escape(sentence.words[index])}", index + 1
        last = end == ends[-1]
        branch, rail = ("└─ ", "   ") if last else ("├─ ", "│  ")
        if len(ends) == 1:
            branch = rail = ""
        lines.append(rails[-1] + branch + text)
        if event == "open":
            ends.append(end)
            rails.append(rails[-1] + rail)
    return "\n".join(lines)
