"""A table as CSV, Markdown or LaTeX. In each, a user's word stays text."""

import csv
import io
import re
from collections.abc import Callable, Sequence

from ramura.results import Cell, Numbers, Table, show

_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]|~$#!]")
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: "{" + character + "}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "±": r"$\pm$",
}


def as_csv(table: Table) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def guarded(cell: Cell) -> Cell:
        if not isinstance(cell, str):
            return cell
        text = show(cell)
        formula = text.startswith(("=", "+", "-", "@")) and not isinstance(cell, Numbers)
        return "'" + text if formula else text

    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerows([guarded(cell) for cell in row] for row in (table.header, *table.rows))
    return buffer.getvalue()


def _markdown(cell: Cell) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", show(cell)).replace("&", "&amp;").replace("<", "&lt;")


def as_markdown(table: Table) -> str:
    def line(row: Sequence[Cell]) -> str:
        return "| " + " | ".join(map(_markdown, row)) + " |\n"

    left = table.text_columns()
    rule = "|" + "".join(" --- |" if is_text else " ---: |" for is_text in left) + "\n"
    note = f"\n{_markdown(table.note)}\n" if table.note else ""
    return line(table.header) + rule + "".join(map(line, table.rows)) + note


def as_latex(table: Table) -> str:
    """A ``tabular`` for the booktabs package."""

    def line(row: Sequence[Cell]) -> str:
        texts = ("".join(_LATEX.get(letter, letter) for letter in show(cell)) for cell in row)
        return " & ".join(text.replace("--", "-{}-{}") for text in texts) + " \\\\\n"

    left = table.text_columns()
    columns = "".join("l" if is_text else "r" for is_text in left)
    return (
        f"\\begin{{tabular}}{{{columns}}}\n\\toprule\n{line(table.header)}\\midrule\n"
        f"{''.join(map(line, table.rows))}\\bottomrule\n\\end{{tabular}}\n"
        + (f"% {show(table.note)}\n" if table.note else "")
    )


WRITERS: dict[str, Callable[[Table], str]] = {"csv": as_csv, "md": as_markdown, "tex": as_latex}
