"""Trees as LaTeX: constituents for the package forest, dependencies for tikz-dependency."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from ramura.data import notes
from ramura.data.layers import NO_TAG
from ramura.data.render.arc_layout import stacked_arcs
from ramura.data.render.labels import drawn_layers, tag_column
from ramura.data.render.picture import printable
from ramura.data.render.scripts import (
    direction_runs,
    fallback_fonts,
    follows_sentence,
    has_right_to_left,
    runs_right_to_left,
)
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
_PACKAGES = {
    r"\begin{forest}": r"\usepackage[linguistics]{forest}",
    r"\begin{dependency}": r"\usepackage{tikz-dependency}",
    r"\toprule": r"\usepackage{booktabs}",
}
_NO_LOST_LETTERS = r"\global\tracinglostchars=3 % A letter that no font has is an error, not a gap."
# TikZ turns that error back into a warning inside each picture.
_NO_LOST_LETTERS_IN_NODES = r"\tikzset{execute at begin node={\tracinglostchars=3 }}"
_LUA_FONTS = r"""\ifdefined\directlua
  % Letters that the main font lacks come from those of these fonts that are installed.
  \def\fallbacks{}
  \def\fallback#1#2{\IfFontExistsTF{#1}{\edef\fallbacks{\fallbacks"#1:mode=harf;script=#2",}}{}}
  FALLBACKS
  \directlua{luaotfload.add_fallback("others", {\fallbacks})}
  \defaultfontfeatures{Renderer=HarfBuzz, RawFeature={fallback=others}}
  % Stop at the first error, since nonstopmode would go on to write a PDF with gaps.
  \directlua{luatexbase.add_to_callback("show_error_hook",
    function() os.remove(tex.jobname .. ".pdf") os.exit(1) end, "stop")}
\fi"""


def _escaped(text: str) -> str:
    return _LIGATURE.sub(r"\1{\\kern0pt}", text.translate(_SPECIAL))


def _right_to_left(text: str) -> str:
    """LuaTeX does not find directions itself, so numbers and Latin words are turned back."""
    runs = (
        rf"{{\textdir TLT {_escaped(run)}}}" if turned else _escaped(run)
        for run, turned in direction_runs(text, right_to_left=True)
    )
    return rf"\mbox{{\textdir TRT {''.join(runs)}}}"


def latex_escape(text: str, right_to_left: bool = False) -> str:
    """LaTeX that prints the text as it is. ``right_to_left`` is the direction of its sentence."""
    text = unicodedata.normalize("NFC", printable(text))
    if runs_right_to_left(text.split()) or (right_to_left and follows_sentence(text)):
        return _right_to_left(text)
    runs = direction_runs(text, right_to_left=False)
    return "".join(_right_to_left(run) if turned else _escaped(run) for run, turned in runs)


def _packages(code: str) -> list[str]:
    return [line for sign, line in _PACKAGES.items() if sign in code]


def latex_snippet(code: str) -> str:
    """A picture or table to put in a paper. It says what it needs, and cannot lose a letter."""
    needs = " ".join(_packages(code))
    if code.isascii():
        return f"% Needs {needs}, and with pdfLaTeX \\usepackage[T1]{{fontenc}}.\n{code}"
    engine = "LuaLaTeX" if has_right_to_left(code) else "LuaLaTeX or XeLaTeX"
    lines = [f"% Needs {engine}, a font that has these letters, and {needs}.", _NO_LOST_LETTERS]
    if code.startswith((r"\begin{forest}", r"\begin{dependency}")):
        code = f"{{{_NO_LOST_LETTERS_IN_NODES}%\n{code}}}"
    return "\n".join([*lines, code])


def latex_document(snippets: Iterable[str], *, font: str | None = None) -> str:
    """A whole file for LuaLaTeX, with a page as large as the pictures or tables."""
    body = "\n".join(snippets)
    lines = ["% !TeX program = lualatex", r"\documentclass[border=4pt]{standalone}"]
    if has_right_to_left(body):
        lines.append(r"\usepackage{iftex}\RequireLuaTeX")
    lines += [r"\usepackage{fontspec}", *_packages(body), _NO_LOST_LETTERS]
    if font or not body.isascii():
        fonts = (rf"\fallback{{{name}}}{{{tag}}}" for name, tag in fallback_fonts(body).items())
        lines.append(_LUA_FONTS.replace("FALLBACKS", "\n  ".join(fonts)))
        main = latex_escape(font) if font else "lmroman10-regular.otf"
        lines.append(rf"\setmainfont{{{main}}}[Ligatures=TeXOff]")
    return "\n".join([*lines, r"\begin{document}", body, r"\end{document}", ""])


def _node(code: str) -> str:
    """Opens a node of forest, which would read a comma or = outside braces as an option."""
    return f"[{{{code}}}"


def _environment(name: str, lines: Iterable[str], sentence: Sentence) -> str:
    captions = (
        rf"  \node[below=1ex] at (current bounding box.south) {{{latex_escape(translation)}}};"
        for translation in notes.translations(sentence)
    )
    return latex_snippet("\n".join([rf"\begin{{{name}}}", *lines, *captions, rf"\end{{{name}}}"]))


def draw_forest(sentence: Sentence, *, folded: Collection[int] = ()) -> str:
    """A ``forest`` environment. The brackets whose indexes are in ``folded`` get a triangle."""
    words, glosses = unwrapped(sentence).words, notes.glosses(sentence)
    brackets, right_to_left = (sentence.tree or Tree()).brackets, runs_right_to_left(words)
    tags = sentence.column(tag_column("xpos", sentence))

    def leaf(start: int, end: int) -> str:
        code = latex_escape(" ".join(words[start:end]), right_to_left)
        if glosses:
            code += r"\\{}" + latex_escape(" ".join(glosses[start:end]))
        return _node(code)

    lines: list[str] = []
    depth = roots = 0
    for event, index in folded_walk(sentence, folded):
        if event == "close":
            lines[-1] += "]"
            depth -= 1
            continue
        if event == "open":
            line = _node(latex_escape(brackets[index].label))
        elif event == "fold":
            label, start, end = brackets[index]
            line = f"{_node(latex_escape(label))} {leaf(start, end)}, roof]]"
        else:
            line = leaf(index, index + 1) + "]"
            line = line if tags[index] == NO_TAG else f"{_node(latex_escape(tags[index]))} {line}]"
        lines.append("  " * min(depth + 1, _DEEPEST_INDENT) + line)
        if depth == 0:
            roots += 1
        if event == "open":
            depth += 1
    if roots != 1:
        lines = ["  [, phantom", *lines, "  ]"]
    style = "parent anchor=south, child anchor=north, s sep=2mm, inner sep=1.5pt"
    if right_to_left:
        style += ", reversed"
    return _environment("forest", [f"  for tree={{{style}}}", *lines], sentence)


def draw_tikz_dependency(sentence: Sentence) -> str:
    """A ``dependency`` environment, with the words' layers in rows under them."""
    words = unwrapped(sentence).words
    right_to_left = runs_right_to_left(words)
    order = range(len(words))[::-1] if right_to_left else range(len(words))
    lines = [r"  \begin{deptext}[column sep=1.2em, row sep=0.4ex]"]
    for row in filter(None, [words, *drawn_layers(sentence).values()]):
        cells = (f"{{{latex_escape(row[word], right_to_left)}}}" for word in order)
        lines.append("    " + r" \& ".join(cells) + r" \\")
    lines.append(r"  \end{deptext}")
    for arc in stacked_arcs(sentence):
        height = f"[edge height={3.5 * arc.level:g}ex]"
        end = f"{{{order.index(arc.dependent) + 1}}}{{{latex_escape(arc.relation)}}}"
        if arc.head is None:
            lines.append(rf"  \deproot{height}{end}")
        else:
            lines.append(rf"  \depedge{height}{{{order.index(arc.head) + 1}}}{end}")
    return _environment("dependency", lines, sentence)
