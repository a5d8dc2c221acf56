"""Telling a file's format from its first lines."""

import logging
import os
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from ramura.data.formats import FORMATS, refusals, table
from ramura.data.formats.base import HEAD_LINES, Head
from ramura.data.formats.column_layout import USUAL_NAMES, find_layout
from ramura.data.text.lines import Line, read_pieces
from ramura.support.errors import InputError

log = logging.getLogger(__name__)

_CSV_ROW = re.compile(r"\s*(?=\S+\s*$)\S+[,;]\S")


def _recognised(head: Head) -> str:
    return next(name for name, format in FORMATS.items() if format.recognise(head))


def suffix_of(file: str | os.PathLike[str]) -> str:
    """``.csv`` for ``rows.CSV.gz``."""
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", os.fspath(file))).suffix.lower()


def guess_format(lines: Sequence[Line], name: str, *, expect_prose: bool, segmenting: bool) -> str:
    """The format of the file ``name``, from its first lines. The flags are ``Reader``'s."""
    head = Head(lines, expect_prose=expect_prose, suffix=suffix_of(name))
    if cause := refusals.known_format(head):
        raise InputError(name, lines[0].number, cause)
    if (format := _recognised(head)) != "tokens":
        return format
    if cause := refusals.markup(head):
        raise InputError(name, lines[0].number, cause)
    if not expect_prose:
        if head.count(_CSV_ROW) > max(2, 0.8 * len(head.rows)):
            cause = "this looks like CSV; save it with tabs between columns, or use --from tokens"
            raise InputError(name, lines[0].number, cause)
        return format
    if segmenting and not any("␣" in line.text for line in lines):
        format = "text"
    if (other := _recognised(Head(lines))) != "tokens":
        log.warning(
            "%s is read as plain lines%s, so that no word is lost; if it is %s, add --from %s, "
            "and if not, --from %s",
            *(name, ", with each tab as a space" if head.tabbed else "", other, other, format),
        )
    return format


def _head_of(file: str, encoding: str | None, *, expect_prose: bool = False) -> Head:
    return Head(
        list(islice(read_pieces(file, encoding), HEAD_LINES)) or [Line(1, "")],
        expect_prose=expect_prose,
    )


def is_plain_text(file: str, encoding: str | None) -> bool:
    """Whether a file has no annotation: it is raw text, lines of words, or a table."""
    if table.is_parquet(file):
        return True
    return _recognised(_head_of(file, encoding, expect_prose=True)) in ("tokens", "table")


def needs_no_names(file: str, encoding: str | None) -> bool:
    """Whether a file has a format other than columns, a header, or the usual columns."""
    if not os.path.isfile(file) or refusals.known_format(head := _head_of(file, encoding)):
        return False
    match _recognised(head):
        case "conllu":
            return all(row.count("\t") == 9 for row in head.rows)
        case "columns":
            layout = find_layout(head.texts)
            return layout is not None and (layout.named or layout.names in USUAL_NAMES)
        case format:
            return format != "tokens"
