"""Which column of a file holds what. The user or a header says so, or else it must be plain."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ramura.data.formats.base import (
    COMMENT,
    MARKUP,
    NEEDED_QUOTES,
    QUOTED,
    look_like_tags,
    unquoted,
)
from ramura.support.errors import UsageError

WORD, LEMMA, HEAD, RELATION = "word", "lemma", "head", "deprel"
NUMBER, SENTENCE, DOCUMENT, UNREAD = "id", "sentence", "document", "_"
TAG_COLUMNS = ("upos", "xpos", "feats")
USUAL_NAMES = ((WORD, "xpos"), (WORD, LEMMA, "xpos"))
DOCUMENT_START = "-DOCSTART-"

# The headings of each kind of column, in lower case. Any other names a layer of its own.
_HEADINGS = {
    WORD: r"(word|form|token)s?|word.?form|surface|text|orth",
    LEMMA: r"lemm?a(s|ta|_)?|base.?form",
    "upos": r"[uc]pos(.?tags?)?|pos_",
    "xpos": r"xpos(.?tags?)?|tag_",
    "tag": r"pos(.?tags?)?|tags?|msd|labels?",
    "feats": r"feat(ure)?s|morph",
    HEAD: r"head(.?(id|index))?|governor",
    RELATION: r"dep(rel|_)?|rel(ation)?",
    SENTENCE: r"(s|sent|sentence).?(id|no|num|number|idx|index|#)?",
    DOCUMENT: r"(doc|document).?(id|no|num|number|idx|index|#)?",
    NUMBER: r"((tok|token|word).?)?(id|no|nr|num|number|idx|index|position|#)",
    UNREAD: r"_?",
}
_NUMBER = re.compile(r"(?:[A-Za-z]*[0-9]+[_.:-]|[A-Za-z]*)0*([0-9]{1,9})[.)]?")
_EMPTY_CELLS = {"", "_", "-", "--"}

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Layout:
    """How a file's rows are cut into cells, and what each column is."""

    names: tuple[str, ...] = (WORD, "xpos")
    header: tuple[str, ...] = ()
    tabs: bool = True
    quoting: re.Pattern[str] | None = None
    """Matches the cells whose quotes a spreadsheet added."""
    numbers_restart: bool = False
    """Whether the words' numbers start again with each sentence."""
    named: bool = False
    """Whether the names come from the user or a header."""
    document_start: tuple[str, ...] = ()
    """The row that starts each document, as in CoNLL-2003."""

    def cells(self, text: str) -> list[str]:
        if not self.tabs:
            return re.split(" +", text.strip())
        cells = [cell.strip(" ") for cell in text.split("\t")]
        while len(cells) > len(self.names) and not cells[-1].strip():
            cells.pop()
        return unquoted(cells, self.quoting) if self.quoting and '"' in text else cells

    def is_remark(self, text: str) -> bool:
        """``#`` and ``<`` also start words, so a remark is known by not having a row's shape."""
        if "\t" in text.rstrip():
            return self.names[0] == NUMBER and text.startswith("#\t")
        if COMMENT.match(text):
            return len(text.split()) > 1 and (self.tabs or len(text.split()) != len(self.names))
        return len(self.names) > 1 and bool(MARKUP.fullmatch(text))

    def rows(self, texts: Sequence[str]) -> list[list[str]]:
        """The cells of the lines that are data."""
        rows = (self.cells(text) for text in texts if text.strip() and not self.is_remark(text))
        full = (row for row in rows if len(row) == len(self.names) and row[0] != DOCUMENT_START)
        return [row for row in full if tuple(row) != self.header]

    def starts_sentence(self, before: Sequence[str], row: Sequence[str]) -> bool:
        for name, old, new in zip(self.names, before, row, strict=False):
            if name in (SENTENCE, DOCUMENT) and new not in ("", old):
                return True
            if name == NUMBER and self.numbers_restart:
                step = word_number(old), word_number(new)
                if step[1] in (0, 1) and step != (0, 1):
                    return True
        return False


def word_number(cell: str) -> int | None:
    """3 for ``3``, ``03.``, ``w3`` and ``s12-3``."""
    found = _NUMBER.fullmatch(re.sub(r"^([0-9]+)\.0$", r"\1", cell[:100]))
    return int(found[1]) if found else None


def column_names(headings: Sequence[str]) -> tuple[str, ...]:
    """What each heading stands for. Of two that stand for the same, the first is that."""
    kinds = list(map(_kind, headings))
    if "xpos" not in kinds and "tag" in kinds:
        kinds[max(at for at, kind in enumerate(kinds) if kind == "tag")] = "xpos"
    elif not {*kinds} & {"upos", "xpos"} and kinds[-1] is None:
        kinds[-1] = "xpos"
    if HEAD not in kinds:
        kinds = [None if kind == RELATION else kind for kind in kinds]
    names: list[str] = []
    for number, (kind, heading) in enumerate(zip(kinds, headings, strict=True), 1):
        name = heading if kind in (None, "tag") else kind
        taken = name in (*names, "tree", "dependencies") or (name == RELATION and not kind)
        names.append(f"{heading}_{number}" if taken and name != UNREAD else str(name))
    return tuple(names)


def _kind(heading: str) -> str | None:
    heading = heading.lower().lstrip("# ") or heading
    return next((kind for kind, names in _HEADINGS.items() if re.fullmatch(names, heading)), None)


def given_names(text: str) -> tuple[str, ...]:
    """The names in the value of ``--columns``."""
    names = column_names(re.split(r"\s*,\s*|\s+", text.strip()))
    if WORD not in names:
        raise UsageError(f"--columns must name the column 'word', as in word,lemma,xpos: {text!r}")
    return names


def unnamed_layout(texts: Sequence[str]) -> Layout:
    """How to cut the rows of a file that starts with these lines. No column is read yet."""
    texts = [text for text in texts if text.strip()]
    tabbed = [text for text in texts if "\t" in text.strip()]
    layout = Layout((), tabs=bool(tabbed), quoting=_quoting(tabbed))
    data = [text for text in tabbed or texts if not text.startswith("#")] or tabbed or texts
    width = Counter(len(layout.cells(text)) for text in data or [""]).most_common(1)[0][0]
    # A header has a cell for a last column that most rows leave empty.
    if tabbed and is_header(first := layout.cells(tabbed[0])):
        width = max(width, len(first))
    return replace(layout, names=(UNREAD,) * width)


def find_layout(texts: Sequence[str], given: tuple[str, ...] = ()) -> Layout | None:
    """The layout of a file that starts with these lines, or ``None`` if that would be a guess."""
    layout = unnamed_layout(texts)
    rows = layout.rows(texts)
    if rows and is_header(rows[0]):
        names = given or column_names(rows[0])
        layout = replace(layout, names=names, header=tuple(rows[0]), named=True)
    elif given:
        header = tuple(rows[0]) if _may_be_header(rows) else ()
        layout = replace(layout, names=given, header=header, named=True)
    elif not _may_be_header(rows) and (plain := _plain_names(rows or [layout.names])):
        layout = replace(layout, names=plain)
    else:
        return None
    if rows:  # Columns after those that the user named are not read.
        layout = replace(
            layout, names=layout.names + (UNREAD,) * (len(rows[0]) - len(layout.names))
        )
    if NUMBER not in layout.names:
        return layout
    cells = [row[layout.names.index(NUMBER)] for row in layout.rows(texts)]
    if any(one == two and word_number(one) not in (0, 1) for one, two in pairwise(cells)):
        # An id that several words share is their sentence's.
        return replace(layout, names=tuple(SENTENCE if n == NUMBER else n for n in layout.names))
    numbers = [word_number(cell) or 0 for cell in cells]
    restart = _count_words(cells) and any(two <= one for one, two in pairwise(numbers))
    return replace(layout, numbers_restart=restart)


def _quoting(tabbed: Sequence[str]) -> re.Pattern[str] | None:
    cells = [cell.strip(" ") for text in tabbed for cell in text.rstrip().split("\t")]
    if any('"' in cell and cell != '""' and not QUOTED.fullmatch(cell) for cell in cells):
        return None  # No spreadsheet writes a bare quote.
    texts = [cell for cell in cells if cell and not cell.isdecimal()]
    all_quoted = len(texts) > 1 and all(cell.startswith('"') for cell in texts)
    return QUOTED if all_quoted else NEEDED_QUOTES


def is_header(row: Sequence[str]) -> bool:
    """Whether a row names the words' column and another. ``word word NN`` is a word and lemma."""
    kinds = list(map(_kind, row))
    repeats = len({cell.lower() for cell in row if _kind(cell) == WORD}) < kinds.count(WORD)
    return WORD in kinds and bool({*kinds} - {WORD, UNREAD, None}) and not repeats


def names_annotation(header: Sequence[str]) -> bool:
    """Whether it names a column that only words have. A whole text can have a ``label`` too."""
    kinds = {_kind(cell) for cell in header if not cell.lower().startswith("label")}
    return bool(kinds & {LEMMA, HEAD, "tag", *TAG_COLUMNS})


def _may_be_header(rows: Rows) -> bool:
    """Whether the first row stands out as a header in any language would."""
    if len(rows) < 3 or len(rows[0]) < 2:
        return False
    first, *others = rows
    if not all(cell[:1].isalpha() for cell in first):
        return False
    for heading, *cells in zip(first, *others, strict=True):
        if all(map(str.isdecimal, cells)):
            return True
        if heading not in cells and _kind(heading) in ("tag", *TAG_COLUMNS) and heading != first[0]:
            return True
    last = _shape(first[-1])
    alike = len(first[-1]) > 2 and {*map(_shape, first)} <= {last, last.lower(), "Aa"}
    return alike and "a" in last and last not in {_shape(row[-1]) for row in others}


def _shape(cell: str) -> str:
    """``Aa`` for ``Lemme``, ``A`` for ``NOUN`` and ``a`` for ``mot``."""
    first = "A" if cell[:1].isupper() else ""
    return first + "a" if any(map(str.islower, cell)) else first


def _plain_names(rows: Rows) -> tuple[str, ...] | None:
    """Perhaps a number, then the word, and then at most a tag and a lemma, in either order."""
    columns = list(zip(*rows, strict=True))
    names = [UNREAD] * len(columns)
    word = 0
    # With two columns the numbers might be the words, unless the second column varies.
    if _count_words(columns[0]) and any(len({*column}) > 1 for column in columns[1:]):
        names[0], word = NUMBER, 1
    elif len(columns) > 2 and len(rows) > 1 and None not in map(word_number, columns[0]):
        return None
    names[word], words = WORD, columns[word]
    rest = range(word + 1, len(columns))
    if len(rest) == 1:
        names[-1] = "xpos"
    else:
        filled = [at for at in rest if {*columns[at]} - _EMPTY_CELLS]
        lemmas = [at for at in filled if _are_lemmas(columns[at], words)]
        tags = [at for at in filled if at not in lemmas]
        if len(tags) > 1:  # A column with one value throughout tells nothing.
            tags = [at for at in tags if len({*columns[at]}) > 1] or tags
        if len(tags) > 1 or len(lemmas) > 1:
            return None
        for at in (*lemmas, *tags):
            names[at] = LEMMA if at in lemmas else "xpos"
    # A text has more different words than tags, so the reverse shows another order.
    cells = columns[names.index("xpos")] if "xpos" in names else ()
    swapped = len({*cells}) > max(5, 1.25 * len({*words})) and look_like_tags(words, cells)
    return None if swapped else tuple(names)


def _count_words(cells: Sequence[str]) -> bool:
    """Whether each cell's number is the next one or starts again, as only words' numbers do."""
    numbers = [number for number in map(word_number, cells) if number is not None]
    if len(numbers) < max(2, len(cells)) or numbers[0] > 1:
        return False
    steps = list(pairwise(numbers))
    rises = sum(two == one + 1 for one, two in steps)
    return rises >= len(steps) / 3 and all(two in (one + 1, numbers[0]) for one, two in steps)


def _are_lemmas(cells: Sequence[str], words: Sequence[str]) -> bool:
    """Lemmas often start as their words do, and tags do not, except those of punctuation."""
    alike = [
        cell.casefold()[:2] == word.casefold()[:2]
        for cell, word in zip(cells, words, strict=True)
        if word[:1].isalpha() and cell != "_"
    ]
    return sum(alike) > 0.3 * len(alike)
