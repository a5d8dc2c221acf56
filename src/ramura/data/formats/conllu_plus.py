"""CoNLL-U Plus, whose first line names its columns. Those that CoNLL-U lacks are other layers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from ramura.data.formats import conllu, conllu_writing
from ramura.data.formats.base import Head, HeadsError, Parsed
from ramura.data.formats.conllu_writing import COLUMNS
from ramura.data.layers import NAMED_LAYERS, NO_TAG
from ramura.data.sentence import Sentence
from ramura.data.text.escapes import escape, unescape
from ramura.data.text.lines import Line
from ramura.data.text.passages import NOWHERE, Place
from ramura.support.errors import InputError

_HEADER = re.compile(r"#\s*global\.columns\s*=(.*)")
# The key in ``extras`` of the columns' names, and the cells of ranges and empty nodes by their ID.
_EXTRAS = "conllup"


def _names(line: Line, file: str) -> list[str]:
    if line.fault:
        raise InputError(file, line.number, line.fault)
    found = _HEADER.match(line.text)
    names = found[1].split() if found else []
    if not {"ID", "FORM"} <= {*names} or len({*names}) < len(names):
        cause = "expected '# global.columns = ID FORM ...', with ID, FORM and no name twice"
        raise InputError(file, line.number, cause)
    if taken := {*names} & {*NAMED_LAYERS, *conllu_writing.TAG_COLUMNS}:
        raise InputError(file, line.number, f"the column {min(taken)} needs its name in CoNLL-U")
    return names


def read(lines: Iterable[Line], file: str) -> Parsed:
    """Each row is put in CoNLL-U's order, and its other cells wait for their sentence."""
    lines = iter(lines)
    if (first := next(lines, None)) is None:
        return
    names = _names(first, file)
    waiting: list[dict[str, str]] = []

    def standard_lines() -> Iterator[Line]:
        nonlocal names
        for line in lines:
            if _HEADER.match(line.text):  # Files were joined.
                names = _names(line, file)
            elif line.fault or line.text.startswith(("#", "<")) or not line.text.strip():
                yield line
            elif len(row := conllu.cells(line.text, len(names))) != len(names):
                cause = f"{len(row)} columns came where global.columns names {len(names)}"
                yield line._replace(fault=cause)
            else:
                cells = dict(zip(names, row, strict=True))
                waiting.append(cells)
                yield line._replace(text="\t".join(cells.get(name) or NO_TAG for name in COLUMNS))

    for item in conllu.read(standard_lines(), file):
        rows = waiting.copy()
        waiting.clear()
        if isinstance(item, HeadsError):
            item.sentence = _with_other_columns(item.sentence, names, rows)
        yield item if isinstance(item, InputError) else _with_other_columns(item, names, rows)


def _with_other_columns(
    sentence: Sentence, names: Sequence[str], rows: Sequence[dict[str, str]]
) -> Sentence:
    words = [row for row in rows if row["ID"].isdecimal()]
    others = {
        name: tuple(unescape(row.get(name) or NO_TAG) for row in words)
        for name in names
        if name not in COLUMNS
    }
    not_words = {row["ID"]: row for row in rows if not row["ID"].isdecimal()}
    extras = {**sentence.extras, _EXTRAS: (tuple(names), not_words)}
    return replace(sentence, other_layers=others, extras=extras)


def _other_columns(sentence: Sentence) -> list[str]:
    """Its word layers that CoNLL-U has no column for. A column's name has no spaces."""
    usual = (*NAMED_LAYERS, *conllu_writing.TAG_COLUMNS, *COLUMNS)
    return [name for name in sentence.word_layers() if name not in usual and [name] == name.split()]


def _rows(sentence: Sentence, number: int, after: Place) -> list[str | dict[str, str]]:
    """Its comments, and each row's cells by the name of their column."""
    _, not_words = sentence.extras.get(_EXTRAS, ((), {}))
    layers = {name: sentence.word_layers()[name] for name in _other_columns(sentence)}
    rows: list[str | dict[str, str]] = []
    for line in conllu_writing.write(sentence, number, after).split("\n")[:-2]:
        cells = dict(zip(COLUMNS, line.split("\t"), strict=False))
        if cells["ID"].isdecimal():
            cells |= {name: escape(own[int(cells["ID"]) - 1]) for name, own in layers.items()}
        rows.append(line if line.startswith("#") else not_words.get(cells["ID"], {}) | cells)
    return rows


def write_file(sentences: Iterable[Sentence], after: Place | None) -> Iterator[str]:
    """A sentence with a layer that those before it lack gets a header of its own."""
    names: list[str] = []
    for number, sentence in enumerate(sentences, 1):
        rows = _rows(sentence, number, after or NOWHERE)
        own = sentence.extras.get(_EXTRAS, (COLUMNS,))[0]
        cells = chain.from_iterable(row.items() for row in rows if isinstance(row, dict))
        needed = dict.fromkeys([*own, *(name for name, cell in cells if cell != NO_TAG)])
        if needed.keys() - {*names}:
            names = [*dict.fromkeys([*names, *needed])]
            yield f"# global.columns = {' '.join(names)}\n"
        for row in rows:
            yield row if isinstance(row, str) else "\t".join(row.get(n, NO_TAG) for n in names)
            yield "\n"
        yield "\n"
        after = sentence.place


def write(sentence: Sentence) -> str:
    return "".join(write_file([sentence], None))


def recognise(head: Head) -> bool:
    """A first line that names CoNLL-U's own columns is an ordinary comment."""
    found = _HEADER.match(head.texts[0])
    return found is not None and tuple(found[1].split()) != COLUMNS


FORMAT = replace(
    conllu.FORMAT,
    name="conllup",
    suffix=".conllup",
    read=read,
    write=write,
    recognise=recognise,
    write_file=write_file,
    more_layers=_other_columns,
    appendable=False,
)
