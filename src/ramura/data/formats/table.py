"""Raw text in one column of CSV, TSV, JSON Lines or Parquet. Each row is a document."""

import csv
import json
import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

from ramura.data.formats import jsonl
from ramura.data.formats.base import (
    COMMENT,
    HEAD_LINES,
    Format,
    Head,
    Parsed,
    as_json,
    cannot_write,
)
from ramura.data.formats.column_layout import names_annotation
from ramura.data.text.lines import PARQUET, Line, whole_lines
from ramura.data.text.passages import LineRule, Passage, passages_of_text
from ramura.support.errors import InputError, Source, first_line, require

log = logging.getLogger(__name__)

_DEFAULT_COLUMN = "text"
_DELIMITERS = ("\t", ",", ";", "|")
_ROWS_BEFORE_HEADER = 10
_HEADING = re.compile(r"[\w#.:/-]*( [\w#.()-]+){0,2}(?<![.:])")

Rows = Iterator[tuple[Source, dict[str, Any]] | InputError]


def is_parquet(file: str) -> bool:
    with suppress(OSError):
        if os.path.isfile(file):
            with open(file, "rb") as stream:
                return stream.read(len(PARQUET)) == PARQUET
    return False


def _parquet_rows(file: str) -> Rows:
    require("tables", "pyarrow")
    import pyarrow.parquet

    try:
        batches = pyarrow.parquet.ParquetFile(file).iter_batches(batch_size=256)
        for number, row in enumerate(chain.from_iterable(one.to_pylist() for one in batches), 1):
            yield Source(file, number), row
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(file, None, f"the Parquet file is damaged: {first_line(error)}") from None


def _json_rows(lines: Iterable[Line], file: str) -> Rows:
    for line in lines:
        source = Source(file, line.number)
        try:
            if line.fault:
                raise source.error(line.fault)
            if line.text.strip() and not COMMENT.match(line.text):
                yield source, jsonl.load_object(line.text, source)
        except InputError as error:
            yield error


def _find(column: str, names: Iterable[str]) -> str | None:
    alike = [name for name in names if name.strip().casefold() == column.casefold()]
    return column if column in alike else next(iter(alike), None)


def _first_rows(texts: Sequence[str], **dialect: Any) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(texts, **dialect))
    return [row for row in rows if any(cell.strip() for cell in row)]


def _dialect(texts: Sequence[str], column: str) -> dict[str, Any]:
    """How cells are parted: in the way that gives the widest row that names the column."""

    def fit(delimiter: str) -> tuple[int, int]:
        rows = _first_rows(texts, delimiter=delimiter)[:_ROWS_BEFORE_HEADER] or [[]]
        return max((len(row) for row in rows if _find(column, row)), default=0), len(rows[0])

    delimiter = max(_DELIMITERS, key=fit)
    # Programs that write tabs often quote nothing, and a text may then start with a quotation.
    cells = (cell for one in texts for cell in one.rstrip("\r\n").split("\t"))
    if delimiter == "\t" and any(re.match(r'"([^"]|"")*+"[^"]', cell) for cell in cells):
        return {"delimiter": delimiter, "quoting": csv.QUOTE_NONE}
    return {"delimiter": delimiter, "skipinitialspace": True, "strict": True}


def _cells(lines: Iterable[Line], file: str, column: str) -> Iterator[tuple[Source, list[str]]]:
    """The rows that are not empty, each with the line that it starts on."""
    lines = iter(lines)
    head = list(islice(lines, HEAD_LINES))
    numbers: list[int] = []

    def texts() -> Iterator[str]:
        for line in chain(head, lines):
            if line.fault:
                raise InputError(file, line.number, line.fault)
            numbers.append(line.number)
            yield line.text + line.ending

    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    try:
        for row in csv.reader(texts(), **_dialect([one.text + one.ending for one in head], column)):
            if any(cell.strip() for cell in row):
                yield Source(file, numbers[0]), row
            numbers.clear()
    except csv.Error as error:
        cause = f"the quotes of the row that starts here do not match: {error}"
        raise InputError(file, numbers[0], cause) from None


def _delimited_rows(lines: Iterable[Line], file: str, column: str) -> Rows:
    """With a number for ``column``, the first row is data, unless it has that very heading."""
    rows = _cells(lines, file, column)
    if not (first := list(islice(rows, _ROWS_BEFORE_HEADER))):
        return
    named = (at for at, (_, row) in enumerate(first) if _find(column, row))
    start = 0 if column.isdecimal() else next(named, 0)
    for source, row in first[:start]:
        log.warning("%s: taken for a title and passed over: %.60r", source, " ".join(row).strip())
    header = [cell.strip() for cell in first[start][1]]
    if column.isdecimal() and column not in header:
        header, start = [""] * len(header), -1
    elif not _find(column, header):
        # Rows of titles may come before the header, and have fewer cells filled.
        filled = [sum(map(bool, row)) for _, row in first]
        source, row = next(
            one for one, n in zip(first, filled, strict=True) if n >= max(filled) - 1
        )
        raise _no_such_column(source, column, row)
    # A column with no name of its own is known by its number.
    names = [
        name if name and name not in header[:at] else str(at + 1) for at, name in enumerate(header)
    ]
    for source, row in chain(first[start + 1 :], rows):
        if any(cell.strip() for cell in row[len(names) :]):
            yield source.error(f"{len(row)} cells came where the first row has {len(names)}")
        elif [cell.strip() for cell in row] != header:
            cells = dict(zip(names, chain(row, [""] * len(names)), strict=False))
            yield source, {name: cell for name, cell in cells.items() if cell or name in header}


def _no_such_column(source: Source, column: str, names: Iterable[str]) -> InputError:
    return source.error(
        f"this table has no column {column!r}. Its columns are {list(names)!r:.400}. Name the one "
        "to parse with --text-column NAME, or by its number if there is no header. If this is not "
        "a table, add --from text"
    )


def _rows(lines: Iterable[Line], file: str, column: str) -> Rows:
    if is_parquet(file):
        return _parquet_rows(file)
    lines = whole_lines(lines)
    head = list(islice(lines, HEAD_LINES))
    first = next(iter(Head(head).rows), "") if head else ""
    if re.match(r'\s*(\{\s*"|\[\s*(\{|$))', first):
        return _json_rows(chain(head, lines), file)
    return _delimited_rows(chain(head, lines), file, column)


def read_text(
    lines: Iterable[Line], file: str, rule: LineRule, name: str, column: str = _DEFAULT_COLUMN
) -> Iterator[Passage | InputError]:
    empty = 0
    for number, item in enumerate(_rows(lines, file, column), 1):
        if isinstance(item, InputError):
            yield item
            continue
        source, row = item
        if (key := _find(column, row)) is None and not column.isdecimal():
            yield _no_such_column(source, column, row)
        elif not isinstance(cell := row.pop(key or column, None), str | None):
            yield source.error(f"the column {column!r} holds {cell!r:.40}, which is not text")
        else:
            found = passages_of_text(cell or "", rule, f"{name}#{number}", json.loads(as_json(row)))
            empty += not found
            yield from (passage._replace(source=source) for passage in found)
    if empty:
        log.warning("%s: rows with no text, and so no sentence: %d", file, empty)


def read(lines: Iterable[Line], file: str) -> Parsed:
    cause = (
        "this looks like CSV or another table, whose text only `ramura predict` reads. For a word "
        "on each row, save it with tabs and use --from columns; for lines of words, --from tokens"
    )
    raise InputError(file, 1, cause)


def recognise(head: Head) -> bool:
    """A table has the suffix ``.csv``, a column ``text``, or plain headings over running text."""
    if not head.rows:
        return False
    if re.match(r'\s*\{\s*"[^"]+"\s*:', head.rows[0]):
        has_words = re.search(r'"(words"\s*:\s*\[|tree"\s*:\s*"\s*\()', head.first_row)
        return head.expect_prose and not has_words
    texts = [one + "\n" for one in head.texts]
    rows = _first_rows(texts, **_dialect(texts, _DEFAULT_COLUMN) | {"strict": False})
    named = [at for at, row in enumerate(rows[:_ROWS_BEFORE_HEADER]) if _find(_DEFAULT_COLUMN, row)]
    header, *data = rows[min(named, default=0) :] or [[]]
    has_prose = (
        sum(any(cell.strip().count(" ") > 1 for cell in row) for row in data) > len(data) / 2
    )
    is_named = bool(named) and all(_HEADING.fullmatch(cell.strip()) for cell in header)
    if head.tabbed and not has_prose:  # Most likely a word on each row.
        is_named = is_named and head.expect_prose and not names_annotation(header)
    elif head.suffix == ".csv":
        return True
    even = len(header) > 1 and sum(len(row) == len(header) for row in data) > 0.7 * len(data)
    # Commas are common in prose, so between them a heading is one word.
    heading = _HEADING if head.tabbed else re.compile(r"([A-Za-z_]\w*)?")
    are_names = all(heading.fullmatch(cell) and not cell[:1].isdigit() for cell in header)
    is_listing = ", " in head.rows[0] or "; " in head.rows[0]
    return even and (is_named or (has_prose and are_names and not is_listing))


FORMAT: Format = Format(
    "table",
    ".csv",
    read,
    cannot_write,
    recognise,
    read_text=read_text,
    with_argument=lambda column: replace(FORMAT, read_text=partial(read_text, column=column)),
)
