"""Bytes to numbered lines, whatever the compression, encoding or line ending."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Any, NamedTuple

from ramura.errors import InputError, UsageError

STANDARD_INPUT = "-"
MAX_LINE_LENGTH = 4_000_000

# A byte that does not decode becomes a lone surrogate, so that the fault keeps its line number.
codecs.register_error("ramura.mark", lambda error: ("\udcff", error.end))
_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")
_BYTE_ORDER_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
]


class Line(NamedTuple):
    """A line without its ending. ``fault`` says why it cannot be used, if it cannot."""

    number: int
    text: str
    fault: str | None = None
    offset: int = 0
    """How many characters of the file come before the text."""
    ending: str = ""


def display_name(path: str) -> str:
    return "<stdin>" if path == STANDARD_INPUT else path


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head, self._rest = head, rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head[: len(buffer)] or self._rest.read1(len(buffer))
        self._head = self._head[len(data) :]
        buffer[: len(data)] = data
        return len(data)


def _peek(stream: Any) -> tuple[bytes, IO[bytes]]:
    head = stream.read(256)
    return head, io.BufferedReader(_Rewound(head, stream))


def _choose_encoding(head: bytes, asked: str | None) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    if asked:
        return asked
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if abs(even - odd) > len(head) / 8:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def is_utf8(path: str) -> bool:
    """Whether a file decodes as UTF-8 throughout. A pipe is not read, and does not."""
    return os.path.isfile(path) and not any(line.fault for line in read_lines(path))


def read_lines(path: str, encoding: str | None = None) -> Iterator[Line]:
    """The lines of a file, or of standard input for ``-``."""
    name, number, at = display_name(path), 0, 0
    try:
        "".encode(encoding or "utf-8").decode(encoding or "utf-8")
    except (LookupError, UnicodeError):
        raise UsageError(f"unknown encoding '{encoding}'") from None
    try:
        with ExitStack() as stack:
            opened = (
                sys.stdin.buffer
                if path == STANDARD_INPUT
                else stack.enter_context(open(path, "rb"))
            )
            head, stream = _peek(opened)
            if head.startswith(b"\x1f\x8b"):
                head, stream = _peek(gzip.GzipFile(fileobj=stream))
            encoding = _choose_encoding(head, encoding)
            decoded = io.TextIOWrapper(stream, encoding, errors="ramura.mark", newline="")
            while whole := decoded.readline(MAX_LINE_LENGTH + 2):
                number, start, at = number + 1, at, at + len(whole)
                text = whole.rstrip("\r\n")
                if len(text) > MAX_LINE_LENGTH:
                    cause = f"the line is longer than the limit of {MAX_LINE_LENGTH:,} characters"
                    yield Line(number, text[:1000], cause, start)
                    while whole and not whole.endswith(("\r", "\n")):
                        whole = decoded.readline(MAX_LINE_LENGTH)
                        at += len(whole)
                    continue
                ending = whole[len(text) :]
                # Files that were joined together have byte order marks on later lines too.
                if text.startswith("\ufeff"):
                    text, start = text[1:], start + 1
                yield Line(number, text, _encoding_fault(text, encoding), start, ending)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(name, number + 1, f"the gzip file is damaged: {error}") from None
    except UnicodeError as error:
        raise InputError(name, number + 1, f"{error}; check --encoding") from None
    except OSError as error:
        raise InputError(name, None, f"cannot be read: {error.strerror or error}") from None


def _encoding_fault(text: str, encoding: str) -> str | None:
    if not (found := _NOT_TEXT.search(text)):
        return None
    if found[0] == "\0":
        return "a NUL character: the file is not text, or needs its encoding named with --encoding"
    return (
        f"this is not {encoding.upper()} text; name the file's encoding with --encoding, "
        "for example --encoding cp1250"
    )
