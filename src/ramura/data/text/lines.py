"""Bytes to numbered lines, whatever the compression, encoding or line ending."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

from ramura.support.errors import InputError, UsageError

STANDARD_INPUT = "-"
MAX_LINE_LENGTH = 4_000_000

# A byte that does not decode becomes a lone surrogate, so that the fault keeps its line number.
codecs.register_error("ramura.mark", lambda error: ("\udcff", error.end))
_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")
_HEAD = 1024
_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_UNPACK = "unpack it, and give its files or their folder"
_UTF = ["utf_8", "utf_16", "utf_16_be", "utf_16_le", "utf_32"]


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


def _encoding(head: bytes, asked: str | None) -> str:
    """That of the byte order mark, the one asked for, the one that XML declares, or else a UTF."""
    from charset_normalizer import from_bytes, utils

    marked = utils.identify_sig_or_bom(head)[0]
    if known := marked if marked in _UTF else asked:
        return known
    if head.startswith(b"<?xml"):
        declared = utils.any_specified_encoding(head.partition(b"?>")[0]) or "utf_8"
        return "utf_8" if declared in _UTF else declared
    # Any bytes decode as UTF-16, but 8-bit text then has no spaces or line breaks.
    matches = (
        match
        for sample in (head, head[:-2])  # One of them does not end inside a UTF-16 character.
        for match in from_bytes(sample, cp_isolation=_UTF, threshold=1, preemptive_behaviour=False)
    )
    return next((one.encoding for one in matches if re.search("[ \t\r\n]", str(one))), "utf_8")


@contextmanager
def _opened(path: str, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    from xopen import xopen

    if path == STANDARD_INPUT and sys.stdin is None:
        raise InputError(display_name(path), None, "standard input is closed")
    with ExitStack() as stack:
        # Opened by its descriptor, a file has no name, so only its content shows its compression.
        named = path != STANDARD_INPUT
        file = stack.enter_context(open(os.open(path, _READ), "rb")) if named else sys.stdin.buffer
        stream: Any = xopen(file, "rb", threads=0)
        stream = stream if hasattr(stream, "peek") else io.BufferedReader(stream)
        head = stream.peek(_HEAD)[:_HEAD]
        if head.startswith(b"PK\3\4"):
            cause = f"this is a zip archive; {_UNPACK}. Save an .xlsx or .docx file as text"
            raise InputError(display_name(path), 1, cause)
        if head.startswith(b"ustar", 257):
            raise InputError(display_name(path), 1, f"this is a tar archive; {_UNPACK}")
        encoding = codecs.lookup(_encoding(head, encoding)).name
        decoded = io.TextIOWrapper(stream, encoding, errors="ramura.mark", newline="")
        try:
            yield decoded
        finally:
            with suppress(ValueError):  # The garbage collector may have closed the file first.
                decoded.detach()  # Or else standard input would be closed with it.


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
        with _opened(path, encoding) as decoded:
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
                yield Line(number, text, _encoding_fault(text, decoded.encoding), start, ending)
    except UnicodeError as error:
        raise InputError(name, number + 1, f"{error}; check --encoding") from None
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Each decompressor has error classes of its own.
        if isinstance(error, OSError) and error.errno:
            raise InputError(name, None, f"cannot be read: {error.strerror}") from None
        cause = f"the bzip2, xz or gzip file is damaged: {error}"
        raise InputError(name, number + 1, cause) from None


def _encoding_fault(text: str, encoding: str) -> str | None:
    if not (found := _NOT_TEXT.search(text)):
        return None
    if found[0] == "\0":
        return "a NUL character: the file is not text, or needs its encoding named with --encoding"
    return (
        f"this is not {encoding.upper()} text; name the file's encoding with --encoding, "
        "for example --encoding cp1250"
    )
