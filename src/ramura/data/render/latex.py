"""Trees as LaTeX: constituents for the package forest, dependencies for tikz-dependency."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from ramura.data.layers import NO_TAG
from ramura.data.render.arc_layout import stacked_arcs
from ramura.data.render.labels import drawn_layers, tag_column
from ramura.data.render.picture import printable
from ramura.data.render.tree_layout import folded_walk
from ramura.data.text.spacing import unwrapped
from ramura.data.tree import Tree

if TYPE_CHECKING:
    from ramura.data.sentence import Sentence

_SPECIAL = str.maketrans(
    {character: "\\" + character for character in "#$%_{}"}
    | {
        "&": r"\symbol{38}",  # tikz-dependency separates its columns with \&.
        "[": "{[}",
        "]": "{]}",
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\textquotedbl{}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
    }
)
# TeX would join -- into a dash, and ,, into a quotation mark.
_LIGATURE = re.compile(r"([-,])(?=\1)")
_DEEPEST_INDENT = 40


def latex_escape(text: str) -> str:
    """LaTeX that prints the text as it is, in a table, a tree or a paragraph."""
    escaped = unicodedata.normalize("NFC", printable(text)).translate(_SPECIAL)
    return _LIGATURE.sub(r"\1{\\kern0pt}", escaped)


def _node(text: str) -> str:
    """Opens a node of forest, which would read a comma or = outside braces as an option."""
    return f"[{{{latex_escape(text)}}}"


def draw_forest(sentence: Sentence, *, folded: Collection[int] = ()) -> str:
    """A ``forest`` environment. The brackets whose indexes are in ``folded`` get a triangle."""
    sentence = unwrapped(sentence)
    brackets, words = (sentence.tree or Tree()).brackets, sentence.words
    tags = sentence.column(tag_column("xpos", sentence))
    lines: list[str] = []
    depth = roots = 0
    for event, index in folded_walk(sentence, folded):
        if event == "close":
            lines[-1] += "]"
            depth -= 1
            continue
        if event == "open":
            line = _node(brackets[index].label)
        elif event == "fold":
            label, start, end = brackets[index]
            line = f"{_node(label)} {_node(' '.join(words[start:end]))}, roof]]"
        else:
            line = _node(words[index]) + "]"
            line = line if tags[index] == NO_TAG else f"{_node(tags[index])} {line}]"
        lines.append("  " * min(depth + 1, _DEEPEST_INDENT) + line)
        if depth == 0:
            roots += 1
        if event == "open":
            depth += 1
    if roots != 1:
        lines = ["  [, phantom", *lines, "  ]"]
    style = "  for tree={parent anchor=south, child anchor=north, s sep=2mm, inner sep=1.5pt}"
    return "\n".join([r"\begin{forest}", style, *lines, r"\end{forest}"])


def draw_tikz_dependency(sentence: Sentence) -> str:
    """A ``dependency`` environment, with the words' layers in rows under them."""
    sentence = unwrapped(sentence)
    rows = [sentence.words, *(sentence.word_layers()[name] for name in drawn_layers(sentence))]
    lines = [r"\begin{dependency}", r"  \begin{deptext}[column sep=1.2em]"]
    for row in filter(None, rows):
        lines.append("    " + r" \& ".join(f"{{{latex_escape(text)}}}" for text in row) + r" \\")
    lines.append(r"  \end{deptext}")
    for arc in stacked_arcs(sentence):
        height = f"[edge height={3.5 * arc.level:g}ex]"
        end = f"{{{arc.dependent + 1}}}{{{latex_escape(arc.relation)}}}"
        if arc.head is None:
            lines.append(rf"  \deproot{height}{end}")
        else:
            lines.append(rf"  \depedge{height}{{{arc.head + 1}}}{end}")
    return "\n".join([*lines, r"\end{dependency}"])


def latex_document(pictures: Iterable[str], *, font: str | None = None) -> str:
    """A whole file for XeLaTeX, with each picture on a page of its own size."""
    body = "\n".join(pictures)
    lines = [
        "% Compile with xelatex.",
        r"\documentclass[border=4pt, multi={forest,dependency}]{standalone}",
        r"\usepackage{fontspec}",
        *([rf"\setmainfont{{{latex_escape(font)}}}"] if font else []),
        r"\usepackage[linguistics]{forest}",
        r"\usepackage{tikz-dependency}",
        r"\tracinglostchars=3 % A letter that the font lacks is an error, not a gap.",
    ]
    return "\n".join([*lines, r"\begin{document}", body, r"\end{document}", ""])
