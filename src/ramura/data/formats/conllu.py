"""CoNLL-U. Whatever a ``Sentence`` has no field for is kept in its ``extras``, and written back."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ramura.data.formats import conllu_comments as notes
from ramura.data.formats.base import (
    COPIED,
    Format,
    Head,
    Parsed,
    attempt,
    check_heads,
    paragraphs,
    pass_over_title,
    read_heads,
)
from ramura.data.layers import FEATURES, NO_TAG
from ramura.data.sentence import NOWHERE, Multiword, Place, Sentence, first_misplaced
from ramura.data.text.escapes import escape, unescape
from ramura.data.text.lines import Line
from ramura.data.text.spacing import Token, spaced_as_in, tokens_of
from ramura.support.errors import InputError, Source

log = logging.getLogger(__name__)

_WIDTH = 10
_FORM, _LEMMA, _HEAD, _RELATION, _ENHANCED = 1, 2, 6, 7, 8
_TAG_COLUMNS = {"upos": 3, "xpos": 4, FEATURES: 5}
_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_EMPTY_NODE = re.compile(r"[0-9]+\.[0-9]+")
_ROW = re.compile(r"[0-9]+([-.][0-9]+)?(\t[^\t]*){7}")
_ID = re.compile(r"[0-9]+([-.][0-9]+)?")
_ARC = re.compile(r"[0-9]+ \S+ (_|[0-9.]+:\S+)")
_ROOT_ARC = re.compile(r"[0-9]+( +\S+){3,} +0 +root(\s|$)", re.IGNORECASE)
_HEADER = re.compile(r"ID\s+FORM\s", re.IGNORECASE)
_EMPTY_SENTENCE = "# empty_sentence"
_NO_SPACE = "SpaceAfter=No"
# The key in ``extras`` of the very ``Dependencies`` object that the enhanced graph was read with.
# Any other object, even an equal one, is a prediction or a correction, so the graph is dropped.
ENHANCED_BASE = "enhanced base"


def _cells(text: str) -> list[str]:
    return [cell.strip(" ") for cell in text.rstrip().split("\t")]


def _with_tabs(text: str) -> str:
    """A row that was typed with spaces gets tabs, if it has ten columns. Other lines stay."""
    if not text.startswith("#") and text.count("\t") < _WIDTH - 1:
        # Columns that are aligned with several spaces can hold words with one.
        for separator in (r"\t| {2,}", r"[ \t]+")[: 1 if "\t" in text else 2]:
            if len(cells := re.split(separator, text.strip())) == _WIDTH:
                return "\t".join(cells)
    return text


def parse(block: Sequence[Line], file: str, place: Place = NOWHERE) -> Iterator[Sentence]:
    """The one sentence in a block of lines."""
    kept = tuple(_with_tabs(line.text) for line in block)
    rows: list[list[str]] = []
    word_lines: list[int] = []
    ranges: dict[int, Multiword] = {}
    for (number, *_), text in zip(block, kept, strict=True):
        if text.startswith("#"):
            continue
        row = _cells(text)
        if span := _RANGE.fullmatch(row[0]):
            ranges[number] = Multiword(unescape("".join(row[1:2])), int(span[1]) - 1, int(span[2]))
        is_word = not (span or _EMPTY_NODE.fullmatch(row[0]))
        if cause := _row_fault(row, len(rows) + 1 if is_word else None):
            raise InputError(file, number, cause)
        if is_word:
            rows.append(row)
            word_lines.append(number)
    if (at := first_misplaced(ranges.values(), len(rows))) is not None:
        cause = "this range overlaps another, or is not within the sentence"
        raise InputError(file, list(ranges)[at], cause)

    def column(index: int) -> tuple[str, ...]:
        return tuple(unescape(row[index] or NO_TAG) for row in rows)

    columns = {name: column(index) for name, index in _TAG_COLUMNS.items()}
    tags = {name: cells for name, cells in columns.items() if set(cells) - {NO_TAG}}
    if "upos" in tags:
        tags[FEATURES] = columns[FEATURES]
    lemmas, dependencies = (
        column(_LEMMA),
        read_heads(column(_HEAD), column(_RELATION), word_lines, file),
    )
    extras: dict[str, Any] = {"conllu": kept, ENHANCED_BASE: dependencies}
    comments = notes.read_comments(kept)
    if notes.COPIED in comments:
        extras[COPIED] = tuple(comments[notes.COPIED].split())
    sentence = Sentence(
        column(_FORM),
        tags,
        None,
        Source(file, block[0].number),
        extras,
        text=comments.get(notes.TEXT),
        id=unescape(comments[notes.ID]) if notes.ID in comments else None,
        document=place.document,
        paragraph=place.paragraph,
        lemmas=lemmas if set(lemmas) - {NO_TAG} else None,
        dependencies=dependencies,
        multiwords=tuple(ranges.values()),
    )
    yield check_heads(sentence, word_lines, "conllu")


def _row_fault(row: list[str], word: int | None) -> str | None:
    """``word`` is the ID that the row should have, or ``None`` for a range or an empty node."""
    if len(row) != _WIDTH:
        came = len(row) if len(row) > 1 else len(row[0].split())
        cause = f"{came} columns came where {_WIDTH} were expected, with tabs between them"
        return f"{cause}; if this is not CoNLL-U, name its columns with --columns"
    if word is None:
        return None
    if row[0] != str(word):
        hint = "; is a blank line missing before it?" if row[0] == "1" else ""
        return f"the ID {row[0]!r:.20} came where {word} was expected{hint}"
    return None if row[_FORM] else "the word (column 2) is empty"


def read(lines: Iterable[Line], file: str) -> Parsed:
    waiting: list[Line] = []
    started, place = False, Place()
    for block in paragraphs(lines):
        while not started and block and _is_title(block[0]):
            pass_over_title(block.pop(0), file)
        # Comments that stand apart belong to the sentence after them.
        waiting += block
        if any(not line.text.startswith("#") or line.text == _EMPTY_SENTENCE for line in block):
            comments = notes.read_comments(line.text for line in waiting)
            place = notes.place_after(place, comments, f"{file}:{waiting[0].number}")
            yield from attempt(partial(parse, place=place), waiting, file)
            waiting, started = [], True
    if waiting and started:
        log.warning(
            "%s:%d: these comments have no sentence, and are dropped", file, waiting[0].number
        )


def _is_title(line: Line) -> bool:
    is_data = "\t" in line.text.rstrip() or re.match(r"#|1[\s-]", line.text)
    return not line.fault and (not is_data or _HEADER.match(line.text) is not None)


def starts_paragraph(sentence: Sentence) -> bool:
    return bool(
        {notes.DOCUMENT, notes.PARAGRAPH}
        & {*notes.read_comments(sentence.extras.get("conllu", ()))}
    )


def written_tokens(sentence: Sentence) -> list[Token] | None:
    """The tokens and spaces that a CoNLL-U sentence's range lines and ``SpaceAfter`` give."""
    tokens: list[Token] = []
    done = 0
    for line in sentence.extras.get("conllu", ()):
        row = _cells(line)
        first, _, last = row[0].partition("-")
        if first != str(done + 1):
            continue
        words = sentence.words[done : max(done + 1, int(last or first))]
        form, space = unescape(row[1]), _NO_SPACE not in row[-1].split("|")
        if words and "".join(words) == form:
            tokens += [*(Token(word, 1, False) for word in words[:-1]), Token(words[-1], 1, space)]
        elif words:
            tokens.append(Token(form, len(words), space))
        done += len(words)
    return tokens or None


def _tokens(sentence: Sentence) -> list[Token]:
    """The words, with those of a multiword token, or with shared offsets, as one token."""
    joined = {start: Token(form, end - start) for form, start, end in sentence.multiwords}
    at = 0
    for token in tokens_of(sentence):
        if token.words > 1:
            joined.setdefault(at, token)
        at += token.words
    tokens, at, offsets = [], 0, sentence.offsets
    while at < len(sentence.words):
        token = joined.get(at) or Token(sentence.words[at])
        at += token.words
        touches_next = offsets and at < len(offsets) and offsets[at - 1][1] == offsets[at][0]
        tokens.append(token._replace(space=not touches_next))
    return tokens


def _new_lines(sentence: Sentence, number: int) -> Iterator[str]:
    """Comments and blank rows for a sentence from another format.

    A sentence with dependencies can be valid UD, so it gets the comments that UD requires.
    """
    tokens = _tokens(sentence)
    spaced = spaced_as_in(sentence.text, tokens) if sentence.text else None
    tokens = spaced or tokens
    if sentence.dependencies and tokens:
        yield f"# sent_id = {number}"
    if tokens and (spaced or sentence.offsets or sentence.dependencies):
        yield "# text = " + "".join(escape(one.text) + " " * one.space for one in tokens).rstrip()
    done = 0
    for token in tokens:
        notes = [] if token.space else [_NO_SPACE]
        if offsets := sentence.offsets:
            notes.append(f"TokenRange={offsets[done][0]}:{offsets[done + token.words - 1][1]}")
        rest = "\t_" * (_WIDTH - 3) + "\t" + ("|".join(notes) or "_")
        if token.words > 1:
            yield f"{done + 1}-{done + token.words}\t{escape(token.text)}{rest}"
            rest = "\t_" * (_WIDTH - 2)
        yield from (f"{done + word}\t_{rest}" for word in range(1, token.words + 1))
        done += token.words


def _kept_lines(sentence: Sentence) -> Sequence[str]:
    """The lines that the sentence was read from, unless its words have been cut differently."""
    lines: Sequence[str] = sentence.extras.get("conllu", ())
    ids = [line.partition("\t")[0].strip(" ") for line in lines]
    ranges = [(int(span[1]) - 1, int(span[2])) for span in map(_RANGE.fullmatch, ids) if span]
    same_ranges = not sentence.multiwords or ranges == [one[1:] for one in sentence.multiwords]
    return lines if same_ranges and sum(map(str.isdecimal, ids)) == len(sentence.words) else ()


def _columns(sentence: Sentence) -> dict[int, Sequence[str]]:
    """The sentence's layers, by the index of their column."""
    columns: dict[int, Sequence[str]] = {_FORM: sentence.words}
    columns |= {
        at: sentence.tags[name] for name, at in _TAG_COLUMNS.items() if name in sentence.tags
    }
    if lemmas := sentence.lemmas:  # A word of raw text, and so its lemma, can span a line break.
        columns[_LEMMA] = [" ".join(one.split()) for one in lemmas] if sentence.offsets else lemmas
    if arcs := sentence.dependencies:
        columns[_HEAD] = [NO_TAG if head is None else str(head) for head in arcs.heads]
        columns[_RELATION] = arcs.relations
    return columns


def lines_of(sentence: Sentence, number: int = 1) -> list[str]:
    """The sentence's lines. A column for which it has no layer stays as it was read."""
    columns = _columns(sentence)
    new_heads = sentence.dependencies and sentence.dependencies is not sentence.extras.get(
        ENHANCED_BASE
    )
    if new_heads:
        columns[_ENHANCED] = [NO_TAG] * len(sentence.words)
    forms = {f"{start + 1}-{end}": form for form, start, end in sentence.multiwords}
    lines, word = [], 0
    for text in _kept_lines(sentence) or _new_lines(sentence, number):
        row = text.split("\t")
        first, values = row[0].strip(" "), {}
        if first == str(word + 1):
            values = {at: column[word] for at, column in columns.items()}
            word += 1
        elif first in forms:
            values = {_FORM: forms[first]}
        elif new_heads and _EMPTY_NODE.fullmatch(first):
            continue
        for at, value in values.items():
            if unescape(row[at].strip(" ") or NO_TAG) != value:
                row[at] = escape(value)
        lines.append("\t".join(row))
    copied = " ".join(sentence.extras.get(COPIED, ()))
    if copied != notes.read_comments(lines).get(notes.COPIED, ""):
        lines = notes.with_comment(lines, notes.COPIED, copied and f"# {notes.COPIED} = {copied}")
    return lines or [_EMPTY_SENTENCE]


def with_lines(sentence: Sentence, original: Sentence) -> Sentence:
    """Give ``sentence`` the comments and other columns of ``original``, which came from CoNLL-U."""
    same_heads = sentence.dependencies == original.dependencies
    base = sentence.dependencies if same_heads else None
    return replace(
        sentence,
        extras={**sentence.extras, "conllu": original.extras["conllu"], ENHANCED_BASE: base},
    )


def write(sentence: Sentence, number: int = 1, after: Place = NOWHERE) -> str:
    return "\n".join(notes.with_place(lines_of(sentence, number), sentence, after)) + "\n\n"


def write_file(sentences: Iterable[Sentence], after: Place | None) -> Iterator[str]:
    for number, sentence in enumerate(sentences, 1):
        yield write(sentence, number, after or Place())
        after = sentence.place


def recognise(head: Head) -> bool:
    """Damaged CoNLL-U is recognised too, so that it is refused and not read as something else."""
    if _EMPTY_SENTENCE in head.texts or (head.count(_ROW) and not head.expect_prose):
        return True
    rows = [row for row in map(str.split, head.rows) if _ID.fullmatch(row[0])]
    # However its columns are separated, nearly every row has several _ or a head and a relation.
    typical = [row for row in rows if row.count(NO_TAG) > 2 or _has_arc(row)]
    if len(typical) >= head.enough and any(len(row) > 7 for row in typical):
        return True
    if len(rows) >= head.enough and head.count(_ROOT_ARC):  # Typed, and with columns left out.
        return True
    ids = [text.partition("\t")[0] for text in head.tabbed if text.count("\t") > 3]
    numbered = len(ids) >= head.enough and all(map(_ID.fullmatch, ids))
    sentence_ids = len(ids) > 2 and ids[0] == ids[1] == ids[2]
    return numbered and not sentence_ids and not head.expect_prose


def _has_arc(row: list[str]) -> bool:
    return len(row) >= _WIDTH and bool(_ARC.fullmatch(" ".join(row[-4:-1])))


FORMAT = Format(
    "conllu",
    ".conllu",
    read,
    write,
    recognise,
    layers=(*_TAG_COLUMNS, "lemmas", "dependencies", "multiwords", "offsets"),
    scheme="ud",
    write_file=write_file,
)
