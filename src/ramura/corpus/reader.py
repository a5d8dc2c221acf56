"""Reading files, folders and standard input as one stream of sentences."""

import logging
import os
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from ramura.corpus.fit import FitCheck
from ramura.corpus.formats import find_format
from ramura.corpus.formats.detect import HEAD_LINES, detect_format
from ramura.corpus.lines import STANDARD_INPUT, Line, display_name, read_lines
from ramura.corpus.scheme import Scheme, SchemeLike, default_scheme, load_scheme
from ramura.corpus.sentence import Sentence
from ramura.errors import InputError

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

_SKIPS_SHOWN = 20
_NOT_DATA = (".", "readme", "license", "licence")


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
            if file.is_file()
            and not any(part.lower().startswith(_NOT_DATA) for part in file.relative_to(name).parts)
        ]
        if not inside:
            raise InputError(name, None, "the folder holds no files")
        files += inside
    return files


class Reader:
    """One pass over the sentences of some files. The first file's format is known up front."""

    def __init__(
        self,
        paths: Paths,
        *,
        format: str | None = None,
        encoding: str | None = None,
        skip_invalid: bool = False,
    ) -> None:
        self.files = expand(paths)
        self.skipped = 0
        self._asked_format = format and find_format(format).name
        self._encoding = encoding
        self._skip_invalid = skip_invalid
        self.format, self._first = self._open(self.files[0]) if self.files else ("tokens", iter(()))

    @property
    def name(self) -> str:
        return display_name(self.files[0]) if self.files else "<no file>"

    def _open(self, file: str) -> tuple[str, Iterator[Line]]:
        lines = read_lines(file, self._encoding)
        if self._asked_format:
            return self._asked_format, lines
        head: list[Line] = []
        for line in islice((line for line in lines if head or line.text.strip()), HEAD_LINES):
            head.append(line)
            if line.fault and not self._skip_invalid:
                raise InputError(display_name(file), line.number, line.fault)
        return detect_format(head), chain(head, lines)

    def __iter__(self) -> Iterator[Sentence]:
        for position, file in enumerate(self.files):
            format, lines = self._open(file) if position else (self.format, self._first)
            if format == "tokens" != self.format:
                format = self.format
            for item in find_format(format).read(lines, display_name(file)):
                if isinstance(item, Sentence):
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
        return default_scheme(self.format) if asked is None else load_scheme(asked)

    def cleaned(self, scheme: Scheme) -> Iterator[Sentence]:
        """The sentences under a scheme, with a warning at the end if it seems not to fit."""
        check = FitCheck(scheme)
        for sentence in self:
            sentence = scheme.clean(sentence)
            check.see(sentence)
            yield sentence
        for doubt in check.doubts():
            log.warning("%s", doubt)
