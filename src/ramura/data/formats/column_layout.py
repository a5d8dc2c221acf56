"""Working out from a column file's first lines which column holds what."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from ramura.data.formats.base import COMMENT

# The names that a header may give to each kind of column.
_HEADINGS = {
    "word": re.compile(r"(word|form|token)s?|word.?form|surface"),
    "lemma": re.compile(r"lemm?a(s|ta)?|base.?form"),
    "tag": re.compile(r"([cxu]?pos)(.?tags?)?|tags?|msd|labels?"),
    "sentence": re.compile(r"(s|sent|sentence|doc|document).?(id|no|num|number|idx|index|#)?"),
    "number": re.compile(r"((tok|token|word).?)?(id|no|nr|num|number|idx|index|position|#)"),
}
_ID = re.compile(r"([A-Za-z][\w.:-]*?)?[0-9]+([_.:-][0-9]+)*[.)]?")
_LAST_NUMBER = re.compile(r"0*([0-9]+)[.)]?$")
_QUOTED = re.compile(r'"([^"]|"")+"')
# A spreadsheet quotes a cell that holds a quote or a separator, even if it quotes no other.
NEEDED_QUOTES = re.compile(r'"(?=.*[",;].)([^"]|"")+"')
_SPACES = re.compile(" +")

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Layout:
    """How a file's rows are cut into cells, and the index of each column that is read."""

    tabs: bool = True
    quoting: re.Pattern[str] | None = None
    """Matches the cells whose quotes a spreadsheet added."""
    width: int = 2
    header: tuple[str, ...] = ()
    word: int = 0
    lemma: int | None = None
    tag: int | None = 1
    counters: tuple[int, ...] = ()
    """Columns that number the words: a sentence starts where one starts again."""
    sentence_ids: tuple[int, ...] = ()
    """A sentence starts where one of these columns changes."""

    def cells(self, text: str) -> list[str]:
        if not self.tabs:
            return _SPACES.split(text.strip())
        cells = [cell.strip(" ") for cell in text.rstrip().split("\t")]
        if self.quoting and '"' in text:
            quoted = self.quoting.fullmatch
            return [cell[1:-1].replace('""', '"') if quoted(cell) else cell for cell in cells]
        return cells

    def is_comment(self, text: str) -> bool:
        """``#`` also starts words, so a comment is known by not having a row's shape."""
        if not COMMENT.match(text) or "\t" in text.rstrip():
            return False
        return len(text.split()) > (1 if self.tabs else self.width)

    def rows(self, texts: Sequence[str]) -> list[list[str]]:
        """The cells of the lines that are data."""
        rows = (self.cells(text) for text in texts if text.strip() and not self.is_comment(text))
        return [row for row in rows if len(row) == self.width and tuple(row) != self.header]

    def has_named_columns(self) -> bool:
        return "word" in map(_role, self.header)

    def starts_sentence(self, before: Sequence[str], row: Sequence[str]) -> bool:
        steps = ((word_number(before[at]), word_number(row[at])) for at in self.counters)
        return any(row[at] not in ("", before[at]) for at in self.sentence_ids) or any(
            two in ("0", "1") and (one, two) != ("0", "1") for one, two in steps
        )


def word_number(cell: str) -> str:
    """The number that ends an id: 3 in ``3``, ``03.``, ``w3`` and ``s12-3``."""
    found = _LAST_NUMBER.search(cell[-20:])
    return found[1] if found else cell


def find_layout(texts: Sequence[str]) -> Layout:
    """The layout of a file that starts with these lines."""
    texts = [text for text in texts if text.strip()]
    tabbed = [text for text in texts if "\t" in text.strip()]
    layout = Layout(bool(tabbed), _quoting(tabbed))
    widths = Counter(len(layout.cells(text)) for text in tabbed or texts or [""])
    layout = replace(layout, width=widths.most_common(1)[0][0])
    rows = layout.rows(texts)
    roles = [_role(cell) for cell in rows[0]] if rows else []
    if "word" in roles and set(roles) - {"word", None}:
        layout = _from_header(replace(layout, header=tuple(rows[0])), roles)
    elif _names_the_tags(rows, roles):
        layout = _from_content(replace(layout, header=tuple(rows[0])), rows[1:])
        tag = _named_tag(layout.header, roles)
        layout = replace(layout, tag=tag) if tag != layout.word else layout
    else:
        layout = _from_content(layout, rows)
    rows = layout.rows(texts)
    counters: list[int] = []
    sentence_ids = []
    for at in range(layout.width):
        role, cells = _role(layout.header[at]) if layout.header else None, [row[at] for row in rows]
        leading = at < layout.word and (_are_ids(cells) or _come_in_runs(cells))
        trailing = not layout.header and at > (layout.tag or at) and _are_positions(cells)
        if role not in ("sentence", "number") and not leading and not trailing:
            continue
        if role != "sentence" and _counts_up(cells):
            # A number that never starts again counts the file's rows, not a sentence's words.
            numbers = [int(word_number(cell)) for cell in cells]
            counters += [at] * any(two <= one for one, two in pairwise(numbers))
        elif role == "sentence" or any(one == two for one, two in pairwise(cells)):
            sentence_ids.append(at)
    return replace(layout, counters=tuple(counters), sentence_ids=tuple(sentence_ids))


def _quoting(tabbed: Sequence[str]) -> re.Pattern[str] | None:
    cells = [cell.strip(" ") for text in tabbed for cell in text.rstrip().split("\t")]
    if any('"' in cell and cell != '""' and not _QUOTED.fullmatch(cell) for cell in cells):
        return None  # No spreadsheet writes a bare quote.
    texts = [cell for cell in cells if cell and not cell.isdecimal()]
    all_quoted = len(texts) > 1 and all(cell.startswith('"') for cell in texts)
    return _QUOTED if all_quoted else NEEDED_QUOTES


def _role(heading: str) -> str | None:
    heading = heading.lower().lstrip("# ") or heading
    return next((role for role, name in _HEADINGS.items() if name.fullmatch(heading)), None)


def _names_the_tags(rows: Rows, roles: list[str | None]) -> bool:
    """Whether the first row is a header such as ``Wort POS``, with its own name for the words.

    ``POS`` is also a tag, so it must not come again, nor stand beside a word such as ``'s``.
    """
    at = _named_tag(rows[0], roles) if len(rows) > 2 else None
    if not at or not rows[0][0].isalpha():
        return False
    return all(row[at] != rows[0][at] or row == rows[0] for row in rows)


def _named_tag(header: Sequence[str], roles: list[str | None]) -> int | None:
    """Of several columns of tags, ``xpos`` is read, or else the last."""
    tags = [at for at, role in enumerate(roles) if role == "tag"]
    return max(tags, key=lambda at: (header[at].lower().startswith("xpos"), at), default=None)


def _from_header(layout: Layout, roles: list[str | None]) -> Layout:
    tag = _named_tag(layout.header, roles)
    if tag is None and roles[-1] is None:
        tag = layout.width - 1
    lemma = roles.index("lemma") if "lemma" in roles else None
    return replace(layout, word=roles.index("word"), lemma=lemma, tag=tag)


def _from_content(layout: Layout, rows: Rows) -> Layout:
    """The word follows any numbers and ids. The tag is the last column that is no lemma or id."""
    if layout.width > 2 and len(rows) > 3 and not any(map(str.isdecimal, rows[0][0])):
        numbers = [row[0] for row in rows[1:]]
        if numbers[0] in ("0", "1") and _counts_up(numbers):  # A header in any language.
            layout, rows = replace(layout, header=tuple(rows[0])), rows[1:]
    columns = list(zip(*rows, strict=True))
    word = 0
    while word < layout.width - 2 and len(rows) > 1:
        words_follow = not all(map(_come_in_runs, columns[word + 1 : -1]))
        if not (_are_ids(columns[word]) or (_come_in_runs(columns[word]) and words_follow)):
            break
        word += 1
    # With two columns, the numbers might be the words, so it takes more to show that they are not.
    if layout.width == 2 and len(rows) > 2 and all(map(str.isdecimal, columns[0])):
        word = int(columns[0][0] in ("0", "1") and all(len(set(one)) > 1 for one in columns))
    after = [*range(word + 1, layout.width)]
    while len(after) > 1 and rows and _are_positions(columns[after[-1]]):
        after.pop()
    lemma = None
    if len(after) > 1 and rows:
        lemma = next((at for at in after if _are_lemmas(columns[at], columns[word])), None)
    tag = next((at for at in reversed(after) if at != lemma), None)
    return replace(layout, word=word, lemma=lemma, tag=tag)


def _are_ids(cells: Sequence[str]) -> bool:
    return all(_ID.fullmatch(cell[:100]) for cell in cells if cell)


def _come_in_runs(cells: Sequence[str]) -> bool:
    """Whether each value fills adjacent rows and never returns, as a sentence's name does."""
    runs = sum(1 for _ in groupby(cells))
    return len(cells) > 2 and len(set(cells)) == runs <= len(cells) / 2


def _are_positions(cells: Sequence[str]) -> bool:
    """Whether these number sentences or words, and are not heads or labels that are numbers."""
    if not _are_ids(cells) or len(set(cells)) < 2:
        return False
    return _come_in_runs(cells) or (_counts_up(cells) and _never_jumps(cells))


def _never_jumps(cells: Sequence[str]) -> bool:
    numbers = [int(word_number(cell)) for cell in cells]
    return max(numbers) > 1 and all(two in (one + 1, numbers[0]) for one, two in pairwise(numbers))


def _counts_up(cells: Sequence[str]) -> bool:
    numbers = [word_number(cell) for cell in cells]
    if not (
        cells and _are_ids(cells) and all(one.isdecimal() and len(one) < 10 for one in numbers)
    ):
        return False
    # Offsets such as 4-7 and 7-8 also end in numbers, which now and then rise by one.
    if not (all(map(str.isdecimal, cells)) or _never_jumps(cells)):
        return False
    steps = [(int(one), int(two)) for one, two in pairwise(numbers)]
    rises = sum(two == one + 1 for one, two in steps)
    # Word numbers repeat only at the first word, after a sentence of one word.
    repeats = [one for one, two in steps if one == two]
    restarts = any(two < one for one, two in steps)
    return rises > 0 and (not repeats or (max(repeats) <= 1 and (restarts or rises > len(repeats))))


def _are_lemmas(cells: Sequence[str], words: Sequence[str]) -> bool:
    """Lemmas often start as their words do, and tags do not, except those of punctuation."""
    alike = [
        cell.casefold()[:2] == word.casefold()[:2]
        for cell, word in zip(cells, words, strict=True)
        if word[:1].isalpha() and cell != "_"
    ]
    return sum(alike) > 0.3 * len(alike)
