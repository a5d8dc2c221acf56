"""Reading files, folders and standard input as one stream of sentences."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import TypeVar

from ramura.document.sentence import Sentence
from ramura.errors import InputError
from ramura.formats import FORMATS, find_format
from ramura.formats.base import HEAD_LINES, UNCHECKED, Head, HeadsError, Parsed
from ramura.schemes.fit import FitCheck
from ramura.schemes.scheme import Scheme, SchemeLike, load_scheme
from ramura.text.lines import STANDARD_INPUT, Line, display_name, is_utf8, read_lines
from ramura.text.passages import LineRule, Passage, passages

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

Item = TypeVar("Item")

_SKIPS_SHOWN = 20
_CSV_ROW = re.compile(r"\s*(?=\S+\s*$)\S+[,;]\S")
_NOT_DATA = re.compile(r"(\.|readme|licen[cs]e).*|.*\.(md|checkpoint)", re.IGNORECASE)


def expand(paths: Paths) -> list[str]:
    """The files that the paths stand for. A folder gives its files, at any depth, by name."""
    files = []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        name = os.fspath(path)
        if name == STANDARD_INPUT or (os.path.exists(name) and not os.path.isdir(name)):
            files.append(name)
            continue
        if not os.path.isdir(name):
            raise InputError(name, None, "no such file or folder")
        inside = [
            str(file)
            for file in sorted(Path(name).rglob("*"))
            if file.is_file() and not any(map(_NOT_DATA.fullmatch, file.relative_to(name).parts))
        ]
        if not inside:
            raise InputError(name, None, "the folder holds no files")
        files += inside
    return files


class Reader:
    """One pass over the sentences of some files. ``format`` is that of the first with content.

    With ``segmenting``, plain lines are taken for ``text``, and not for ``tokens``.
    """

    def __init__(
        self,
        paths: Paths,
        *,
        format: str | None = None,
        encoding: str | None = None,
        skip_invalid: bool = False,
        segmenting: bool = False,
    ) -> None:
        given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        self.files = expand(given)
        self.skipped = 0
        self._named = {os.fspath(path) for path in given}
        self._asked_format = format and find_format(format.removesuffix(UNCHECKED)).name
        self._any_heads = (format or "").endswith(UNCHECKED)
        self._predictions = False
        self._encoding = encoding
        self._skip_invalid = skip_invalid
        self._segmenting = segmenting
        self._opened = filter(None, map(self._open, self.files))
        self._first = next(self._opened, None)
        self.format = self._first[1] if self._first else self._asked_format or "tokens"

    @classmethod
    def of_predictions(cls, paths: Paths, *, format: str | None, encoding: str | None) -> "Reader":
        """A reader for any tool's predictions.

        A failed parse is a sentence with no words, and heads need not form a tree. ``encoding`` is
        ignored if the files are valid UTF-8, as Ramura's are even when the gold file is not.
        """
        if encoding and all(map(is_utf8, expand(paths))):
            encoding = None
        reader = cls(paths, format=format, encoding=encoding)
        reader._predictions = reader._any_heads = True
        return reader

    @property
    def name(self) -> str:
        return display_name(self.files[0]) if self.files else "<no file>"

    def _open(self, file: str) -> tuple[str, str, Iterator[Line]] | None:
        """The file with its format and lines, unless it is blank."""
        lines = dropwhile(
            lambda line: not (line.text.strip() or line.fault), read_lines(file, self._encoding)
        )
        head = list(islice(lines, 1 if self._asked_format else HEAD_LINES))
        if not head:
            return None
        seen = Head(head)
        format = self._asked_format or next(f.name for f in FORMATS.values() if f.recognise(seen))
        if format == "tokens" and seen.count(_CSV_ROW) > max(2, 0.8 * len(seen.rows)):
            cause = "this looks like CSV; save it with tabs between columns, or use --from tokens"
            raise InputError(display_name(file), head[0].number, cause)
        if format == "tokens" and self._segmenting and not self._asked_format:
            format = "tokens" if any("␣" in line.text for line in head) else "text"
        return file, format, chain(head, lines)

    def _check(self, file: str, format: str) -> None:
        name = display_name(file)
        if format != self.format and file not in self._named:
            cause = (
                f"this reads as {format}, but the files before it as {self.format}; move what is "
                "not data out of the folder, or name the format with --from"
            )
            raise InputError(name, None, cause)
        if format == "tokens" and not self._asked_format:
            log.info("reading %s as tokens: a sentence a line, spaces between words", name)
        if format == "columns" and self._segmenting and not self._asked_format:
            log.info("reading %s as columns, a word a line; for raw text, add --from text", name)
        if format == "text" and not self._asked_format:
            log.info(
                "reading %s as raw text; if its words are already apart, add --from tokens", name
            )

    def __iter__(self) -> Iterator[Sentence]:
        return self._items(self._read)

    def _read(self, format: str, lines: Iterator[Line], name: str) -> Parsed:
        chosen = find_format(format)
        read = (self._predictions and chosen.read_predictions) or chosen.read
        for item in read(lines, name):
            yield item.sentence if self._any_heads and isinstance(item, HeadsError) else item

    def with_text(self, rule: LineRule) -> Iterator[Sentence | Passage]:
        """The sentences, and in place of those of a file of raw text, its passages.

        This is a model's input, not gold data, so its heads need not form a tree.
        """
        self._any_heads = True

        def read(
            format: str, lines: Iterator[Line], name: str
        ) -> Iterable[Sentence | Passage | InputError]:
            if format == "text":
                return passages(lines, name, rule)
            return self._read(format, lines, name)

        return self._items(read)

    def _items(
        self, read: Callable[[str, Iterator[Line], str], Iterable[Item | InputError]]
    ) -> Iterator[Item]:
        for file, format, lines in chain([self._first] if self._first else [], self._opened):
            self._check(file, format)
            for item in read(format, lines, display_name(file)):
                if not isinstance(item, InputError):
                    yield item
                elif not self._skip_invalid:
                    raise item
                else:
                    self.skipped += 1
                    if self.skipped <= _SKIPS_SHOWN:
                        log.warning("%s (skipped)", item)
        if self.skipped:
            log.warning("skipped %d invalid sentence%s", self.skipped, "s" * (self.skipped != 1))

    def scheme(self, asked: SchemeLike | None) -> Scheme:
        """The scheme asked for, or else the one that goes with the format."""
        return load_scheme(FORMATS[self.format].scheme if asked is None else asked)

    def cleaned(self, scheme: Scheme) -> Iterator[Sentence]:
        """The sentences under a scheme, with a warning at the end if it seems not to fit."""
        return (sentence for _, sentence in self.raw_and_cleaned(scheme))

    def raw_and_cleaned(self, scheme: Scheme) -> Iterator[tuple[Sentence, Sentence]]:
        check = FitCheck(scheme)
        for raw in self:
            sentence = scheme.clean(raw)
            check.see(sentence)
            yield raw, sentence
        for doubt in check.doubts():
            log.warning("%s", doubt)
