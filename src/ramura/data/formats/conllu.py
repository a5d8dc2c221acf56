"""Reading CoNLL-U. A sentence keeps its lines in ``extras``, to be written back."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ramura.data.formats import conllu_comments as comments
from ramura.data.formats import conllu_misc as misc
from ramura.data.formats.base import (
    NEEDED_QUOTES,
    QUOTED,
    Format,
    Head,
    Parsed,
    attempt,
    check_heads,
    paragraphs,
    pass_over_title,
    read_heads,
    unquoted,
)
from ramura.data.formats.column_layout import is_header
from ramura.data.formats.conllu_writing import (
    AS_READ,
    COLUMNS,
    EMPTY_NODE,
    EMPTY_SENTENCE,
    FORM,
    HEAD,
    ID,
    LEMMA,
    LINES,
    MISC,
    RANGE,
    RELATION,
    TAG_COLUMNS,
    held,
    write,
    write_file,
)
from ramura.data.layers import FEATURES, NO_TAG
from ramura.data.sentence import Multiword, Sentence, first_misplaced
from ramura.data.text.escapes import unescape
from ramura.data.text.lines import Line
from ramura.data.text.passages import NOWHERE, Place
from ramura.data.text.spacing import Token
from ramura.support.errors import InputError, Source

log = logging.getLogger(__name__)

_WIDTH = len(COLUMNS)
_ROW = re.compile(r"[0-9]+([-.][0-9]+)?(\t[^\t]*){7}")
_ID = re.compile(r"[0-9]+([-.][0-9]+)?")
_ARC = re.compile(r"[0-9]+ \S+ (_|[0-9.]+:\S+)")
_ROOT_ARC = re.compile(r"[0-9]+( +\S+){3,} +0 +root(\s|$)", re.IGNORECASE)
_HEADER = re.compile(r"ID\s+FORM\s+LEMMA\s+[UC]POS", re.IGNORECASE)


def cells(text: str, width: int = _WIDTH) -> list[str]:
    """A row's cells. One that was typed with spaces is read too, if it has all its columns."""
    row = [cell.strip(" ") for cell in text.rstrip().split("\t")]
    if len(row) < width:
        # Columns that are aligned with several spaces can hold words with one.
        for separator in (r"\t| {2,}",) if "\t" in text else (r" {2,}", r" +"):
            if len(typed := re.split(separator, text.strip())) == width:
                return typed
        if text.count("\t") >= width - 1:
            return row + [""] * (width - len(row))
    return row


def _without_quotes(texts: list[str]) -> list[str]:
    """Undo a spreadsheet's quotes, unless a bare quote shows that there were none."""
    rows = [text.split("\t") for text in texts]
    quoted = [cell for row in rows for cell in row if '"' in cell]
    if not all(map(QUOTED.fullmatch, quoted)):
        return texts
    quoting = QUOTED if any(cell == '"_"' for cell in quoted) else NEEDED_QUOTES
    comment = re.compile(r'"#.*"')
    return ["\t".join(unquoted(row, comment if row[0][:2] == '"#' else quoting)) for row in rows]


def _tidy(text: str) -> str:
    """A line with tabs between its cells, and without a spreadsheet's tabs after a comment."""
    if text.startswith("#"):
        return text.rstrip("\t")
    return text if text.count("\t") == _WIDTH - 1 else "\t".join(cells(text))


def parse(block: Sequence[Line], file: str, before: Place = NOWHERE) -> Iterator[Sentence]:
    """The one sentence in a block of lines. ``before`` is the place of the sentence before it."""
    texts = [line.text for line in block]
    whole = "\n".join(texts)
    if '"' in whole and ('\t"' in whole or '\n"' in whole):
        texts = _without_quotes(texts)
    padded = " \t" in whole or "\t " in whole or " \n" in whole or whole.endswith(" ")
    rows: list[list[str]] = []
    word_lines: list[int] = []
    ranges: dict[int, Multiword] = {}
    range_notes: dict[int, str] = {}
    for at, text in enumerate(texts):
        row = text.split("\t")
        if padded or len(row) != _WIDTH or text[0] in "# ":
            texts[at] = text = _tidy(text)
            if text.startswith("#"):
                continue
            row = cells(text)
        if len(row) == _WIDTH and row[ID] == str(len(rows) + 1) and row[FORM]:
            rows.append(row)
            word_lines.append(block[at].number)
        elif cause := _row_fault(row, len(rows) + 1):
            raise InputError(file, block[at].number, cause)
        elif span := RANGE.fullmatch(row[ID]):
            start, end = int(span[1]) - 1, int(span[2])
            ranges[block[at].number] = Multiword(unescape(row[FORM]), start, end)
            range_notes[start] = row[MISC]
    if (misplaced := first_misplaced(ranges.values(), len(rows))) is not None:
        cause = "this range overlaps another, or is not within the sentence"
        raise InputError(file, list(ranges)[misplaced], cause)
    columns: list[tuple[str, ...]] = list(zip(*rows, strict=True)) or [()] * _WIDTH
    if "\\u{" in whole or not all(map(all, columns)):
        columns = [tuple(unescape(cell or NO_TAG) for cell in column) for column in columns]
    blank, source = (NO_TAG,) * len(rows), Source(file, block[0].number)
    tags = {name: columns[at] for name, at in TAG_COLUMNS.items() if columns[at] != blank}
    if "upos" in tags:
        tags[FEATURES] = columns[TAG_COLUMNS[FEATURES]]
    notes = comments.read_comments(texts)
    document, paragraph = comments.place_after(before, notes, str(source))
    fields: dict[str, Any] = {"text": notes.get(comments.TEXT)}
    if "TokenRange=" in whole:
        fields |= _spacing(columns[FORM], columns[MISC], ranges.values(), range_notes)
    extras: dict[str, Any] = {LINES: tuple(texts)}
    sentence = Sentence(
        columns[FORM],
        tags,
        None,
        source,
        extras,
        lemmas=None if columns[LEMMA] == blank else columns[LEMMA],
        dependencies=read_heads(columns[HEAD], columns[RELATION], word_lines, file),
        multiwords=tuple(ranges.values()),
        id=unescape(notes[comments.ID]) if comments.ID in notes else None,
        document=document,
        paragraph=paragraph,
        metadata=comments.read_metadata(notes),
        copied=tuple(notes[comments.COPIED].split()) if comments.COPIED in notes else None,
        filled=misc.read_filled(columns[MISC]),
        **fields,
    )
    extras[AS_READ] = held(sentence)
    yield check_heads(sentence, word_lines, "conllu")


def _spacing(
    words: Sequence[str],
    notes: Sequence[str],
    multiwords: Iterable[Multiword],
    range_notes: dict[int, str],
) -> dict[str, Any]:
    """The fields that ``TokenRange`` and the spaces in MISC give."""
    tokens: dict[int, tuple[str, Sequence[str], str]]
    tokens = {at: (word, (word,), notes[at]) for at, word in enumerate(words)}
    for form, start, end in multiwords:
        tokens[start] = form, words[start:end], range_notes[start]
        for inner in range(start + 1, end):
            del tokens[inner]
    found = misc.read_spacing(list(tokens.values())) if tokens else None
    return dict(zip(("text", "offsets", "spaces"), found or (), strict=False))


def _row_fault(row: list[str], word: int) -> str | None:
    """Why a row that is not word number ``word`` is no range or empty node either."""
    if len(row) != _WIDTH:
        came = len(row) if len(row) > 1 else len(row[0].split())
        cause = f"{came} columns came where {_WIDTH} were expected, with tabs between them"
        return f"{cause}; if this is not CoNLL-U, name its columns with --columns"
    if RANGE.fullmatch(row[ID]) or EMPTY_NODE.fullmatch(row[ID]):
        return None
    if row[ID] != str(word):
        hint = "; is a blank line missing before it?" if row[ID] == "1" else ""
        return f"the ID {row[ID]!r:.20} came where {word} was expected{hint}"
    return "the word (column 2) is empty"


def read(lines: Iterable[Line], file: str) -> Parsed:
    waiting: list[Line] = []
    started, place = False, NOWHERE
    for block in paragraphs(lines):
        while not started and block and _is_title(block[0]):
            pass_over_title(block.pop(0), file)
        # Comments that stand apart belong to the sentence after them.
        waiting += block
        if any(line.text[:1] != "#" or line.text == EMPTY_SENTENCE for line in reversed(block)):
            (item,) = attempt(partial(parse, before=place), waiting, file)
            if isinstance(item, Sentence):
                place = item.place
            else:
                notes = comments.read_comments(line.text for line in waiting)
                place = comments.place_after(place, notes, f"{file}:{waiting[0].number}")
            yield item
            waiting, started = [], True
    if waiting and started:
        log.warning(
            "%s:%d: these comments have no sentence, and are dropped", file, waiting[0].number
        )


def _is_title(line: Line) -> bool:
    is_data = "\t" in line.text.rstrip() or re.match(r'"?#|1[\s-]', line.text)
    return not line.fault and (not is_data or _HEADER.match(line.text) is not None)


def starts_paragraph(sentence: Sentence) -> bool:
    notes = comments.read_comments(sentence.extras.get(LINES, ()))
    return comments.DOCUMENT in notes or comments.PARAGRAPH in notes


def written_tokens(sentence: Sentence) -> list[Token] | None:
    """The tokens and spaces that a CoNLL-U sentence's range lines and ``SpaceAfter`` give."""
    tokens: list[Token] = []
    done = 0
    for line in sentence.extras.get(LINES, ()):
        row = cells(line)
        first, _, last = row[0].partition("-")
        if first != str(done + 1):
            continue
        words = sentence.words[done : max(done + 1, int(last or first))]
        form, space = unescape(row[1]), misc.NO_SPACE not in row[-1].split("|")
        if words and "".join(words) == form:
            tokens += [*(Token(word, 1, False) for word in words[:-1]), Token(words[-1], 1, space)]
        elif words:
            tokens.append(Token(form, len(words), space))
        done += len(words)
    return tokens or None


def with_lines(sentence: Sentence, original: Sentence) -> Sentence:
    """Give ``sentence`` the lines of ``original``, from CoNLL-U, and any layers that it lacks."""
    same_heads = sentence.dependencies in (None, original.dependencies)
    return replace(
        sentence,
        tags={
            **sentence.tags,
            **{n: t for n, t in original.tags.items() if n not in sentence.tags},
        },
        lemmas=sentence.lemmas or original.lemmas,
        dependencies=original.dependencies if same_heads else sentence.dependencies,
        extras={**sentence.extras, **original.extras},
    )


def recognise(head: Head) -> bool:
    """Damaged CoNLL-U is recognised too, so that it is refused and not read as something else."""
    if head.rows and is_header(head.rows[0].split("\t")) and not _HEADER.match(head.rows[0]):
        return False
    if EMPTY_SENTENCE in head.texts or (head.count(_ROW) and not head.expect_prose):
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
    layers=(*TAG_COLUMNS, "lemmas", "dependencies", "multiwords", "offsets", "metadata", "copied"),
    scheme="ud",
    write_file=write_file,
)
