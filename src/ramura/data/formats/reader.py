"""Reading files, folders and standard input as one stream of sentences."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, dropwhile, islice
from typing import Any, TypeVar

from ramura.data.formats import FORMATS, find_format
from ramura.data.formats.base import HEAD_LINES, UNCHECKED, Head, HeadsError, Parsed
from ramura.data.schemes.fit import FitCheck
from ramura.data.schemes.scheme import Scheme, SchemeLike, load_scheme
from ramura.data.sentence import Sentence
from ramura.data.text.lines import STANDARD_INPUT, Line, display_name, is_utf8, read_lines
from ramura.data.text.passages import LineRule, Passage, passages
from ramura.support.errors import InputError
from ramura.support.files import files_under

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]
Data = Paths | Iterable[Sentence]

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
        elif not os.path.isdir(name):
            raise InputError(name, None, "no such file or folder")
        elif inside := files_under(name, _NOT_DATA):
            files += map(str, inside)
        else:
            raise InputError(name, None, "the folder holds no files")
    return files


def _paths_or_sentences(data: Data) -> tuple[list[PathLike], Sentence | None, Iterable[Sentence]]:
    """Paths, or else the first sentence and all the sentences, which are still not consumed."""
    items: Iterator[Any] = iter([data] if isinstance(data, str | os.PathLike) else data)
    first = list(islice(items, 1))
    if first and isinstance(first[0], Sentence):
        return [], first[0], chain(first, items)
    return [*first, *items], None, ()


def _recognised(head: Head) -> str:
    return next(name for name, format in FORMATS.items() if format.recognise(head))


class Reader:
    """One pass over the sentences of some files. ``format`` is that of the first with content.

    Args:
        paths: Files, folders, or ``-`` for standard input. Or sentences, which are passed on as
            they are. Or another reader, which this one then stands for, with that one's options.
        format: The files' format. By default, each file's content decides. With ``-unchecked``
            after the name, heads need not form a tree.
        encoding: The files' encoding, if it is not a UTF.
        skip_invalid: Count invalid sentences in ``skipped``, and go on. It is still an error if no
            valid one is left.
        segmenting: Take plain lines for ``text``, and not for ``tokens``. Implies ``expect_prose``.
        expect_prose: The files are a model's input, so read them as plain lines unless they surely
            have another format.
    """

    def __init__(
        self,
        paths: Data,
        *,
        format: str | None = None,
        encoding: str | None = None,
        skip_invalid: bool = False,
        segmenting: bool = False,
        expect_prose: bool = False,
    ) -> None:
        if isinstance(paths, Reader):
            self.__dict__ = paths.__dict__
            return
        given, sample, self._sentences = _paths_or_sentences(paths)
        self.files = expand(given)
        self.skipped = 0
        self._named = {os.fspath(path) for path in given}
        self._asked = find_format(format.removesuffix(UNCHECKED)) if format else None
        self._asked_format = self._asked and self._asked.name
        self._any_heads = (format or "").endswith(UNCHECKED)
        self._predictions = False
        self._encoding = encoding
        self._skip_invalid = skip_invalid
        self._segmenting = segmenting
        self._expect_prose = segmenting or expect_prose
        self._opened = filter(None, map(self._open, self.files))
        self._first = next(self._opened, None)
        self.format = self._first[1] if self._first else self._asked_format or "tokens"
        self.name = display_name(self.files[0]) if self.files else "<no file>"
        if sample:  # The format that such sentences would come from, for its default scheme.
            self.format = "conllu" if "upos" in sample.tags and not sample.tree else "brackets"
            self.name = "<sentences>"

    @classmethod
    def of_predictions(
        cls, paths: Data, *, format: str | None = None, encoding: str | None = None
    ) -> "Reader":
        """A reader for any tool's predictions.

        A failed parse is a sentence with no words, and heads need not form a tree. ``encoding`` is
        ignored if the files are valid UTF-8, as Ramura's are even when the gold file is not.
        """
        if encoding and not isinstance(paths, Reader):
            given, _, sentences = _paths_or_sentences(paths)
            paths = given or sentences
            encoding = None if all(map(is_utf8, expand(given))) else encoding
        reader = cls(paths, format=format, encoding=encoding)
        reader._predictions = reader._any_heads = True
        return reader

    def _open(self, file: str) -> tuple[str, str, Iterator[Line]] | None:
        """The file with its format and lines, unless it is blank."""
        lines = dropwhile(
            lambda line: not (line.text.strip() or line.fault), read_lines(file, self._encoding)
        )
        head = list(islice(lines, 1 if self._asked_format else HEAD_LINES))
        if not head:
            return None
        format = self._asked_format or self._guess_format(head, display_name(file))
        return file, format, chain(head, lines)

    def _guess_format(self, lines: list[Line], name: str) -> str:
        head = Head(lines, expect_prose=self._expect_prose)
        format = _recognised(head)
        if format != "tokens":
            return format
        if not self._expect_prose:
            if head.count(_CSV_ROW) > max(2, 0.8 * len(head.rows)):
                cause = (
                    "this looks like CSV; save it with tabs between columns, or use --from tokens"
                )
                raise InputError(name, lines[0].number, cause)
            return format
        if self._segmenting and not any("␣" in line.text for line in lines):
            format = "text"
        if (other := _recognised(Head(lines))) != "tokens":
            tabs = ", with each tab as a space" * bool(head.tabbed)
            log.warning(
                "%s is read as plain lines%s, so that no word is lost; if it is %s, add --from %s, "
                "and if not, --from %s",
                *(name, tabs, other, other, format),
            )
        return format

    def _announce(self, file: str, format: str) -> None:
        """Say how a file is read, where that is a guess. A folder must have one format."""
        name = display_name(file)
        if format != self.format and file not in self._named:
            cause = (
                f"this reads as {format}, but the files before it as {self.format}; move what is "
                "not data out of the folder, or name the format with --from"
            )
            raise InputError(name, None, cause)
        if format == "tokens" and not self._asked_format:
            log.info("reading %s as tokens: a sentence a line, spaces between words", name)
        if format in ("columns", "word-tag") and self._segmenting and not self._asked_format:
            log.info("reading %s as %s; for raw text, add --from text", name, format)
        if format == "text" and not self._asked_format:
            log.info(
                "reading %s as raw text; if its words are already apart, add --from tokens", name
            )

    def __iter__(self) -> Iterator[Sentence]:
        return self._items(self._read)

    def _read(self, format: str, lines: Iterator[Line], name: str) -> Parsed:
        chosen = self._asked or find_format(format)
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
    ) -> Iterator[Item | Sentence]:
        yield from self._sentences
        any_valid = False
        for file, format, lines in chain([self._first] if self._first else [], self._opened):
            self._announce(file, format)
            for item in read(format, lines, display_name(file)):
                if not isinstance(item, InputError):
                    any_valid = True
                    yield item
                elif not self._skip_invalid:
                    raise item
                else:
                    self.skipped += 1
                    if self.skipped <= _SKIPS_SHOWN:
                        log.warning("%s (skipped)", item)
        if self.skipped and not any_valid:
            cause = f"no valid sentence is left after skipping {self.skipped} invalid"
            raise InputError(self.name, None, cause)
        if self.skipped:
            log.warning(
                "skipped %d invalid sentence%s", self.skipped, "s" if self.skipped > 1 else ""
            )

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


def read(
    path: Paths,
    *,
    format: str | None = None,
    scheme: SchemeLike | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
) -> Iterator[Sentence]:
    """Stream the sentences of files or folders.

    Args:
        path: A file, a folder, ``-`` for standard input, or a list of these.
        format: The files' format. By default, each file's content decides.
        scheme: The name or file of a scheme to clean the sentences by. By default, none is used.
        encoding: The files' encoding, if it is not UTF-8, UTF-16 or UTF-32.
        skip_invalid: Warn of an invalid sentence and go on, instead of raising ``InputError``.
    """
    reader = Reader(path, format=format, encoding=encoding, skip_invalid=skip_invalid)
    return iter(reader) if scheme is None else reader.cleaned(load_scheme(scheme))
