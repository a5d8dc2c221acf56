"""A table as CSV, Markdown or LaTeX. In each, a user's word stays text."""

import csv
import io
import re
from collections.abc import Callable

from ramura.data.render.latex import latex_escape, latex_snippet
from ramura.support.results import Cell, Numbers, Table, show

_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]|~$#!]")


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


def _latex(cell: Cell) -> str:
    text = cell if isinstance(cell, str) else show(cell)
    # A star at the start of a row would join the line break before it.
    return text and latex_escape(text).replace("*", "{*}")


def _tabulate(table: Table, escape: Callable[[Cell], str], style: str) -> str:
    from tabulate import tabulate

    # With no row at all, tabulate would declare no columns, and LaTeX would stop.
    rows = [[escape(cell) for cell in row] for row in table.rows or [[""] * len(table.header)]]
    sides = ["left" if is_text else "right" for is_text in table.text_columns()]
    header = [escape(name) for name in table.header]
    return tabulate(rows, header, style, colalign=sides, disable_numparse=True)


def as_markdown(table: Table) -> str:
    note = f"\n{_markdown(table.note)}\n" if table.note else ""
    return f"{_tabulate(table, _markdown, 'pipe')}\n{note}"


def as_latex(table: Table) -> str:
    """A ``tabular`` for the booktabs package, after a comment that says which engine it needs."""
    # tabulate's own booktabs style would escape the text again, and it misses [, * and |.
    text = _tabulate(table, _latex, "latex_raw")
    for rule in (r"\toprule", r"\midrule", r"\bottomrule"):
        text = text.replace(r"\hline", rule, 1)
    note = f"% {show(table.note)}\n" if table.note else ""
    return f"{latex_snippet(text)}\n{note}"


WRITERS: dict[str, Callable[[Table], str]] = {"csv": as_csv, "md": as_markdown, "tex": as_latex}
