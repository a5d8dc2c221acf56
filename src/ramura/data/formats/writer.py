"""Writing sentences to a file or to standard output."""

import gzip
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from ramura.data.formats import FORMATS, find_format
from ramura.data.formats.base import Format
from ramura.data.formats.reader import PathLike
from ramura.data.sentence import Place, Sentence
from ramura.data.text.spacing import unwrapped
from ramura.support.errors import InputError, UsageError
from ramura.support.files import whole_file

log = logging.getLogger(__name__)

_PLURALS = {
    "tree": "trees",
    "lemmas": "lemmas",
    "dependencies": "dependencies",
    "feats": "features",
}


@contextmanager
def destination(out: PathLike | None) -> Iterator[Any]:
    """A binary stream to a file, compressed as its name says, or to standard output."""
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
            with (
                whole_file(path) as draft,
                draft.open("wb") as stream,
                _compressing(stream, path) as compressed,
            ):
                yield compressed
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(str(path), None, f"cannot be written: {error.strerror or error}") from None


def _compressing(stream: IO[bytes], path: Path) -> Any:
    if path.suffix == ".gz":  # Named, since gzip would otherwise store the draft's name.
        return gzip.GzipFile(path.name, "wb", fileobj=stream, mtime=0)
    if path.suffix in (".bz2", ".xz"):
        from xopen import xopen

        return xopen(stream, "wb", threads=0, format=path.suffix[1:])
    return nullcontext(stream)


def layer_names(layers: Iterable[str]) -> str:
    return ", ".join(_PLURALS.get(one, f"{one} tags") for one in layers)


def _reporting_losses(sentences: Iterable[Sentence], format: Format) -> Iterator[Sentence]:
    """Warn, once for each layer, that the format has no place for it."""
    reported: set[str] = set()
    for sentence in sentences:
        if lost := [name for name in format.lost(sentence) if name not in reported]:
            reported.update(lost)
            keepers = [n for n, one in FORMATS.items() if one.writable and not one.lost(sentence)]
            log.warning(
                "%s has no place for %s; to keep them, write %s",
                *(format.name, layer_names(lost), " or ".join(keepers)),
            )
        yield sentence


def encoded(
    sentences: Iterable[Sentence], format: str, after: Place | None = None
) -> Iterator[bytes]:
    """The bytes of a file of these sentences. To go on with a file, give the last ``place``."""
    chosen = find_format(format)
    if not (write := chosen.write):
        raise UsageError(f"{format} can only be read; write brackets or jsonl")
    sentences = _reporting_losses(sentences, chosen)
    if format != "jsonl":
        sentences = map(unwrapped, sentences)
    texts = chosen.write_file(sentences, after) if chosen.write_file else map(write, sentences)
    return (text.encode() for text in texts)


def write_sentences(sentences: Iterable[Sentence], format: str, out: PathLike | None) -> None:
    """Stream sentences as UTF-8. A file appears only once it is whole."""
    pieces = encoded(sentences, format)
    with destination(out) as stream:
        for piece in pieces:
            stream.write(piece)


def write(sentences: Iterable[Sentence], path: PathLike, *, format: str) -> None:
    """Write sentences to a file. If that fails, the file is left as it was.

    Args:
        sentences: What to write.
        path: The file.
        format: Its format, such as ``brackets``, ``conllu`` or ``jsonl``.
    """
    write_sentences(sentences, format, path)
