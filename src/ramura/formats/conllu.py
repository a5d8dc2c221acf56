"""CoNLL-U. Comments, multiword tokens, empty nodes and other columns pass through untouched."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence

from ramura.document.sentence import FEATURES, NO_TAG, Sentence, Source
from ramura.errors import InputError
from ramura.formats.base import Format, Parsed, attempt, paragraphs, pass_over_title
from ramura.formats.escapes import escape, unescape
from ramura.text.lines import Line
from ramura.text.spacing import Token, spaced_as_in, tokens_of

log = logging.getLogger(__name__)

_WIDTH = 10
_FIELDS = {"upos": 3, "xpos": 4, FEATURES: 5}
_NOT_A_WORD = re.compile(r"[0-9]+[-.][0-9]+")
_EMPTY_SENTENCE = "# empty_sentence"
_TEXT = re.compile(r"#\s*text\s*=(.*)")
_NEW_PARAGRAPH = re.compile(r"#\s*new(par|doc)\b")
_NO_SPACE = "SpaceAfter=No"


def _parse(block: Sequence[Line], file: str) -> Iterator[Sentence]:
    rows: list[list[str]] = []
    for number, text, *_ in block:
        if text.startswith("#"):
            continue
        row = [field.strip(" ") for field in text.rstrip().split("\t")]
        if len(row) != _WIDTH:
            cause = f"{len(row)} columns came where {_WIDTH} were expected, with tabs between them"
            cause += "; if the last is the tag, use --from columns" * (2 < len(row) < _WIDTH - 2)
            raise InputError(file, number, cause)
        if _NOT_A_WORD.fullmatch(row[0]):
            continue
        if row[0] != str(len(rows) + 1):
            hint = "; is a blank line missing before it?" if row[0] == "1" else ""
            cause = f"the ID {row[0]!r:.20} came where {len(rows) + 1} was expected{hint}"
            raise InputError(file, number, cause)
        if not row[1]:
            raise InputError(file, number, "the word (column 2) is empty")
        rows.append(row)
    columns = {
        name: tuple(unescape(row[field] or NO_TAG) for row in rows)
        for name, field in _FIELDS.items()
    }
    tags = {name: column for name, column in columns.items() if set(column) - {NO_TAG}}
    if "upos" in tags:
        tags[FEATURES] = columns[FEATURES]
    words = tuple(unescape(row[1]) for row in rows)
    kept = tuple(line.text for line in block)
    written = next((found[1].strip() for found in map(_TEXT.match, kept) if found), None)
    yield Sentence(words, tags, None, Source(file, block[0].number), {"conllu": kept}, text=written)


def read(lines: Iterable[Line], file: str) -> Parsed:
    waiting: list[Line] = []
    started = False
    for block in paragraphs(lines):
        while not started and block and _is_title(block[0]):
            pass_over_title(block.pop(0), file)
        # Comments that stand apart belong to the sentence after them.
        waiting += block
        if any(not line.text.startswith("#") or line.text == _EMPTY_SENTENCE for line in block):
            yield from attempt(_parse, waiting, file)
            waiting, started = [], True
    if waiting and started:
        log.warning(
            "%s:%d: these comments have no sentence, and are dropped", file, waiting[0].number
        )


def _is_title(line: Line) -> bool:
    return not (line.fault or "\t" in line.text.rstrip() or re.match(r"#|1[\s-]", line.text))


def starts_paragraph(sentence: Sentence) -> bool:
    return any(map(_NEW_PARAGRAPH.match, sentence.extras.get("conllu", ())))


def written_tokens(sentence: Sentence) -> list[Token] | None:
    """What the rows of a sentence from CoNLL-U say of its text."""
    tokens: list[Token] = []
    done = 0
    for line in sentence.extras.get("conllu", ()):
        row = [field.strip(" ") for field in line.rstrip().split("\t")]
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


def _blank_rows(sentence: Sentence) -> Iterator[str]:
    """The lines for a sentence from another format, with what is known of its text."""
    tokens = tokens_of(sentence)
    if sentence.text and (spaced := spaced_as_in(sentence.text, tokens)):
        tokens = spaced
        yield f"# text = {' '.join(sentence.text.split())}"
    done = 0
    for token in tokens:
        notes = [] if token.space else [_NO_SPACE]
        if sentence.offsets:
            notes.append("TokenRange={}:{}".format(*sentence.offsets[done]))
        rest = "\t_" * (_WIDTH - 3) + "\t" + ("|".join(notes) or "_")
        if token.words > 1:
            yield f"{done + 1}-{done + token.words}\t{escape(token.text)}{rest}"
            rest = "\t_" * (_WIDTH - 2)
        yield from (f"{done + number}\t_{rest}" for number in range(1, token.words + 1))
        done += token.words


def write(sentence: Sentence) -> str:
    lines = list(sentence.extras.get("conllu") or _blank_rows(sentence)) or [_EMPTY_SENTENCE]
    word = 0
    for position, text in enumerate(lines):
        row = text.rstrip().split("\t")
        if row[0].strip(" ") == str(word + 1):
            row[1] = escape(sentence.words[word])
            for name, field in _FIELDS.items():
                if name in sentence.tags:
                    row[field] = escape(sentence.tags[name][word])
            lines[position] = "\t".join(row)
            word += 1
    return "\n".join(lines) + "\n\n"


FORMAT = Format("conllu", ".conllu", read, write)
