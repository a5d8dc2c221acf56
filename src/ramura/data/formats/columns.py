"""A word on each line, with its tag and perhaps its lemma, and a blank line after each sentence."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, pairwise

from ramura.data.formats.base import (
    HEAD_LINES,
    Format,
    Head,
    Parsed,
    attempt,
    is_punctuation,
    look_like_tags,
    paragraphs,
    pass_over_title,
)
from ramura.data.formats.column_layout import NEEDED_QUOTES, Layout, find_layout, word_number
from ramura.data.layers import NO_TAG
from ramura.data.sentence import Sentence
from ramura.data.text.escapes import code, escape, unescape
from ramura.data.text.lines import Line
from ramura.data.text.spacing import SPACELESS_SCRIPTS
from ramura.support.errors import InputError, Source

log = logging.getLogger(__name__)

# Five syllables, a closing mark after several, or a run of Chinese, Japanese or Thai.
_PROSE = re.compile(rf"( \S+){{4}}| \S*\w\w[.!?…]$|\w[!?。！？]|[{SPACELESS_SCRIPTS}]{{16}}")
_SECOND_SPACE = re.compile(" (?=.* )")


def _is_title(layout: Layout, line: Line) -> bool:
    width = len(layout.cells(line.text))
    odd = width == 1 if layout.tabs else " " in line.text.strip()
    return not line.fault and odd and width != layout.width


def _with_breaks(layout: Layout, lines: Iterable[Line]) -> Iterator[Line]:
    """Drop comments and headers, and add a blank line where numbers or ids start a sentence."""
    before: list[str] = []
    for line in lines:
        if not line.fault and layout.is_comment(line.text):
            continue
        row = layout.cells(line.text) if layout.header or _is_unusual(layout) else []
        if row and tuple(row) == layout.header:
            line = Line(line.number, "")
        elif len(row) == layout.width:
            if before and layout.starts_sentence(before, row):
                yield Line(line.number, "")
            before = row
        yield line


def _parse(layout: Layout, block: Sequence[Line], file: str) -> Iterator[Sentence]:
    rows = [layout.cells(line.text) for line in block]
    for line, row in zip(block, rows, strict=True):
        if len(row) != layout.width:
            cause = f"{len(row)} columns came where the file's other rows have {layout.width}"
            raise InputError(file, line.number, cause)
        if not row[layout.word]:
            raise InputError(file, line.number, "the word is empty")
    if layout.counters and not {word_number(rows[0][at]) for at in layout.counters} & {"0", "1"}:
        cause = f"the sentence starts at word {rows[0][layout.counters[-1]]!r:.20}"
        raise InputError(file, block[0].number, f"{cause}; is the blank line before it a mistake?")
    last = layout.word if layout.tag is None else layout.tag
    if last and all(row[last].count(" ") > 1 for row in rows) and (layout.tag or len(rows) > 1):
        cause = "the column after the tab holds running text; cut it out and use --from tokens"
        raise InputError(file, block[0].number, cause)

    def column(at: int | None) -> tuple[str, ...] | None:
        cells = () if at is None else tuple(unescape(row[at] or NO_TAG) for row in rows)
        return cells if set(cells) - {NO_TAG} else None

    tags = column(layout.tag)
    yield Sentence(
        tuple(unescape(row[layout.word]) for row in rows),
        {"xpos": tags} if tags else {},
        None,
        Source(file, block[0].number),
        {"columns": (layout, rows)},
        lemmas=column(layout.lemma),
    )


def read(lines: Iterable[Line], file: str) -> Parsed:
    lines = iter(lines)
    head = list(islice(lines, HEAD_LINES))
    layout = find_layout([line.text for line in head])
    if layout.header or _is_unusual(layout):
        roles = {"words": layout.word, "lemmas": layout.lemma, "tags": layout.tag}
        found = (f"{name} in column {at + 1}" for name, at in roles.items() if at is not None)
        header = f", under the header {' '.join(layout.header)!r:.60}" if layout.header else ""
        log.info("reading %s with %s%s", file, ", ".join(found), header)
    if layout.tag is not None and not layout.has_named_columns():
        _check_variety(layout.rows([line.text for line in head]), layout.word, layout.tag, file)
    started = False
    for block in paragraphs(_with_breaks(layout, chain(head, lines))):
        while not started and block and _is_title(layout, block[0]):
            pass_over_title(block.pop(0), file)
        if block:
            started = True
            yield from attempt(partial(_parse, layout), block, file)


def _check_variety(rows: Sequence[Sequence[str]], word: int, tag: int, file: str) -> None:
    """A text has more different words than tags, so the reverse shows a wrong choice of columns."""
    words, tags = (len({row[at] for row in rows}) for at in (word, tag))
    if tags > max(5, 1.25 * words):
        log.warning(
            "%s: column %d is read as words and column %d as tags, though the tags vary more; if "
            "that is wrong, add a header line that names the columns 'word' and 'tag'",
            *(file, word + 1, tag + 1),
        )


def _is_unusual(layout: Layout) -> bool:
    """Whether the word is not first, or the tag not last."""
    return layout.word > 0 or layout.tag not in (None, layout.width - 1)


def _as_read(sentence: Sentence) -> tuple[Layout, Sequence[Sequence[str]]]:
    """The layout and rows that the sentence was read from, or else two empty columns."""
    layout, rows = sentence.extras.get("columns") or (Layout(), ())
    if len(rows) == len(sentence.words):
        return layout, rows
    return Layout(), [("", "")] * len(sentence.words)


def _line(cells: Iterable[str]) -> str:
    safe = (code('"') + cell[1:] if NEEDED_QUOTES.fullmatch(cell) else cell for cell in cells)
    return "\t".join(safe) + "\n"


def write(sentence: Sentence) -> str:
    layout, rows = _as_read(sentence)
    lines = []
    for at, (row, tag) in enumerate(zip(rows, sentence.main_tags(), strict=True)):
        cells = dict(enumerate(row))
        cells[layout.word] = escape(sentence.words[at])
        cells[layout.width if layout.tag is None else layout.tag] = escape(tag, _SECOND_SPACE)
        if layout.lemma is not None and sentence.lemmas:
            cells[layout.lemma] = escape(sentence.lemmas[at])
        lines.append(_line(cells.values()))
    return "".join(lines) + "\n"


def write_file(sentences: Iterable[Sentence]) -> Iterator[str]:
    """The header is written back if the columns are not in the usual order."""
    for number, sentence in enumerate(sentences):
        layout, _ = _as_read(sentence)
        if not number and layout.header and _is_unusual(layout):
            yield _line([*layout.header, *["tag"] * (layout.tag is None)])
        yield write(sentence)


def recognise(head: Head) -> bool:
    breaks = sum(bool(two.strip()) and not one.strip() for one, two in pairwise(head.texts))
    spaced = {len(text.split()) for text in head.rows} in ({2}, {3}, {4}) and len(head.rows) >= 6
    if not (len(head.tabbed) >= head.enough or (spaced and 0 < breaks <= len(head.rows) / 2)):
        return False
    return not head.expect_prose or _surely_tagged_words(head)


def _surely_tagged_words(head: Head) -> bool:
    """Verse, a table, and sentences with numbers or labels also have rows of equal width."""
    layout = find_layout(head.texts)
    rows = layout.rows(head.texts)
    words = [row[layout.word] for row in rows]
    if len(rows) < (len(head.rows) - bool(layout.header)) * 0.75:
        return False
    if sum(1 for word in words if _PROSE.search(word)) > len(rows) / 20:
        return False
    if sum(word.count(" ") > 1 for word in words) > len(rows) / 2:  # Short sentences.
        return False
    if layout.has_named_columns():
        return True
    if layout.tag is None:
        return any(map(is_punctuation, words)) and layout.tabs
    tagged = look_like_tags([row[layout.tag] for row in rows], words)
    if not layout.tabs:
        return tagged and sum(map(is_punctuation, words)) > 1 and any(map(str.islower, words))
    return tagged


def _lemma_column(sentence: Sentence) -> list[str]:
    """Lemmas get a column only if the input had one, so that the tag stays where it is expected."""
    return [] if _as_read(sentence)[0].lemma is None else ["lemmas"]


FORMAT = Format(
    "columns",
    ".tsv",
    read,
    write,
    recognise,
    layers=("xpos",),
    write_file=write_file,
    more_layers=_lemma_column,
)
