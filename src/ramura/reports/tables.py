"""A table as terminal text, CSV, Markdown or LaTeX. In each, a user's word stays text."""

import csv
import io
import re
from collections.abc import Callable, Sequence

from ramura.formats.escapes import escape
from ramura.reports.blocks import Cell, Numbers, Table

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


def show(cell: Cell) -> str:
    if cell is None:
        return "-"
    if isinstance(cell, float):
        return f"{cell:.2f}"
    return f"{cell:,}" if isinstance(cell, int) else escape(cell) if cell else ""


def text_columns(rows: Sequence[Sequence[Cell]]) -> list[bool]:
    """Which columns hold words, and so stand to the left."""
    return [all(type(cell) is str for cell in column) for column in zip(*rows, strict=True)]


def as_text(table: Table) -> str:
    """Never wrapped or cut."""
    cells = [[show(cell) for cell in row] for row in (table.header, *table.rows) if row]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    left = text_columns(table.rows) or [True] * len(widths)
    return "\n".join(
        "  ".join(
            text.ljust(width) if is_text else text.rjust(width)
            for text, width, is_text in zip(row, widths, left, strict=True)
        ).rstrip()
        for row in cells
    )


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

    left = text_columns(table.rows) or [True] * len(table.header)
    rule = "|" + "".join(" --- |" if is_text else " ---: |" for is_text in left) + "\n"
    note = f"\n{_markdown(table.note)}\n" if table.note else ""
    return line(table.header) + rule + "".join(map(line, table.rows)) + note


def as_latex(table: Table) -> str:
    """A ``tabular`` for the booktabs package."""

    def line(row: Sequence[Cell]) -> str:
        texts = ("".join(_LATEX.get(letter, letter) for letter in show(cell)) for cell in row)
        return " & ".join(text.replace("--", "-{}-{}") for text in texts) + " \\\\\n"

    left = text_columns(table.rows) or [True] * len(table.header)
    columns = "".join("l" if is_text else "r" for is_text in left)
    return (
        f"\\begin{{tabular}}{{{columns}}}\n\\toprule\n{line(table.header)}\\midrule\n"
        f"{''.join(map(line, table.rows))}\\bottomrule\n\\end{{tabular}}\n"
        + (f"% {show(table.note)}\n" if table.note else "")
    )


WRITERS: dict[str, Callable[[Table], str]] = {"csv": as_csv, "md": as_markdown, "tex": as_latex}
