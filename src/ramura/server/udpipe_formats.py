"""The input and output formats of UDPipe's interface, with their options."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from ramura.data.formats import conllu
from ramura.data.formats.base import HeadsError
from ramura.data.formats.conllu_misc import with_its_spaces
from ramura.data.formats.conllu_writing import LINES
from ramura.data.formats.writer import encoded
from ramura.data.sentence import Sentence
from ramura.data.text.escapes import unescape
from ramura.data.text.lines import Line, whole_lines
from ramura.data.text.passages import lines_of
from ramura.support.errors import InputError, Source, UsageError

Options = Collection[str]

_DATA = "data"
# In the horizontal format, this stands for a space inside a word.
_NO_BREAK_SPACE = "\u00a0"


def _read_conllu(lines: Iterable[Line]) -> Iterator[Sentence]:
    for item in conllu.read(_refusing_prose(lines), _DATA):
        if isinstance(item, HeadsError):  # An editor sends trees that are not finished.
            yield item.sentence
        elif isinstance(item, InputError):
            raise item
        else:
            yield item


def _refusing_prose(lines: Iterable[Line]) -> Iterator[Line]:
    """The reader of files would pass over such lines as titles."""
    for line in lines:
        if line.text.strip() and not line.text.startswith("#") and "\t" not in line.text:
            cause = "this is not CoNLL-U; for raw text, add the parameter tokenizer"
            raise InputError(_DATA, line.number, cause)
        yield line


def _read_horizontal(lines: Iterable[Line]) -> Iterator[Sentence]:
    for line in lines:
        if words := re.findall(r"[^ \t]+", line.text):
            spaced = tuple(word.replace(_NO_BREAK_SPACE, " ") for word in words)
            yield Sentence(spaced, source=Source(_DATA, line.number))


def _read_vertical(lines: Iterable[Line]) -> Iterator[Sentence]:
    for filled, run in groupby(lines, lambda line: bool(line.text.strip())):
        if filled:
            yield Sentence(tuple(line.text.strip().partition("\t")[0] for line in run))


READERS = {"conllu": _read_conllu, "horizontal": _read_horizontal, "vertical": _read_vertical}


def as_conllu(sentences: Sequence[Sentence], source: str, options: Options) -> str:
    """``source`` and ``options`` are those of the input. UDPipe numbers the sentences it finds."""
    if source != "conllu":
        sentences = [replace(one, id=str(number)) for number, one in enumerate(sentences, 1)]
    text = b"".join(encoded(sentences, "conllu")).decode()
    if source in READERS or not text:
        return text
    unwanted: tuple[str, ...] = () if "ranges" in options else ("TokenRange=",)
    if "normalized_spaces" in options:
        unwanted += ("SpacesBefore=", "SpacesAfter=", "SpacesInToken=")
    return "# newdoc\n" + "\n".join(_without(unwanted, line) for line in text.split("\n"))


def _without(unwanted: tuple[str, ...], line: str) -> str:
    """A line of CoNLL-U, without the entries of MISC that start with any of ``unwanted``."""
    if not line[:1].isdecimal():
        return line
    columns, _, misc = line.rpartition("\t")
    kept = [entry for entry in misc.split("|") if not entry.startswith(unwanted)]
    return f"{columns}\t{'|'.join(kept) or '_'}"


def _write_conllu(text: str, options: Options) -> str:
    if "v1" in options:
        raise UsageError("CoNLL-U is written only in version 2")
    return text


def _by_sentence(text: str, write: Callable[[Sentence], str], *, paragraphs: bool) -> str:
    """With ``paragraphs``, an empty line comes between them."""
    parts: list[str] = []
    for sentence in _read_conllu(whole_lines(lines_of(text))):
        if paragraphs and parts and conllu.starts_paragraph(sentence):
            parts.append("\n")
        parts.append(write(sentence))
    return "".join(parts)


def _write_horizontal(text: str, options: Options) -> str:
    def write(sentence: Sentence) -> str:
        return " ".join(word.replace(" ", _NO_BREAK_SPACE) for word in sentence.words) + "\n"

    return _by_sentence(text, write, paragraphs="paragraphs" in options)


def _write_vertical(text: str, options: Options) -> str:
    def write(sentence: Sentence) -> str:
        return "".join(f"{word}\n" for word in sentence.words) + "\n"

    return _by_sentence(text, write, paragraphs="paragraphs" in options)


def _write_plaintext(text: str, options: Options) -> str:
    def normalized(sentence: Sentence) -> str:
        tokens = conllu.written_tokens(sentence) or ()
        return "".join(f"{one.text} " if one.space else one.text for one in tokens).rstrip() + "\n"

    if "normalized_spaces" in options:
        return _by_sentence(text, normalized, paragraphs=True)
    return _by_sentence(text, _with_its_spaces, paragraphs=False)


def _with_its_spaces(sentence: Sentence) -> str:
    text, done = "", 0
    for row in (line.split("\t") for line in sentence.extras[LINES]):
        first, _, last = row[0].partition("-")
        if first == str(done + 1):
            text, done = text + with_its_spaces(unescape(row[1]), row[-1]), int(last or first)
    return text


# Each takes CoNLL-U.
WRITERS = {
    "conllu": _write_conllu,
    "horizontal": _write_horizontal,
    "vertical": _write_vertical,
    "plaintext": _write_plaintext,
}
