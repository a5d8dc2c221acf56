"""Writing sentences to a file or to standard output."""

import gzip
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ramura.document.sentence import Sentence
from ramura.errors import InputError
from ramura.files import whole_file
from ramura.formats import find_format
from ramura.formats.reader import PathLike
from ramura.text.lines import STANDARD_INPUT
from ramura.text.spacing import unwrapped

log = logging.getLogger(__name__)


def protect_inputs(out: PathLike | None, inputs: Iterable[str], advice: str = "") -> None:
    """Refuse to write over an input file, by whatever name or link."""
    if out is None or not os.path.isfile(out):
        return
    for file in inputs:
        try:
            status = os.fstat(sys.stdin.fileno()) if file == STANDARD_INPUT else os.stat(file)
        except OSError:
            continue
        if os.path.samestat(status, os.stat(out)):
            cause = f"this is also the input; choose another --out{advice}"
            raise InputError(os.fspath(out), None, cause)


@contextmanager
def destination(out: PathLike | None) -> Iterator[Any]:
    if out is None or os.fspath(out) == "-":
        try:
            yield sys.stdout.buffer
        finally:
            sys.stdout.buffer.flush()
        return
    path = Path(out)
    try:
        if path.exists() and not path.is_file():  # A device or a pipe must not be replaced.
            with path.open("wb") as stream:
                yield stream
        else:
            with whole_file(path) as draft, draft.open("wb") as stream:
                if path.suffix != ".gz":
                    yield stream
                    return
                # Named, since gzip would otherwise store the draft's name.
                with gzip.GzipFile(path.name, "wb", fileobj=stream, mtime=0) as packed:
                    yield packed
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(str(path), None, f"cannot be written: {error.strerror or error}") from None


def write_sentences(sentences: Iterable[Sentence], format: str, out: PathLike | None) -> None:
    """Stream sentences as UTF-8. A file appears only once it is whole."""
    chosen = find_format(format)
    warn_of_trees = chosen.name in ("conllu", "columns")

    def prepared() -> Iterator[Sentence]:
        nonlocal warn_of_trees
        for sentence in sentences:
            if warn_of_trees and sentence.tree is not None:
                log.warning("%s has no place for trees; brackets and jsonl keep them", format)
                warn_of_trees = False
            yield sentence if format == "jsonl" else unwrapped(sentence)

    write_file = chosen.write_file or (lambda sentences: map(chosen.write, sentences))
    with destination(out) as stream:
        for text in write_file(prepared()):
            stream.write(text.encode())
