"""Plain text. It does not say where words end, so only a model can read it: see ``passages``."""

from collections.abc import Iterable, Iterator

from ramura.data.formats.base import Format, Parsed
from ramura.data.sentence import Sentence
from ramura.data.text.lines import Line
from ramura.data.text.passages import LineRule, Passage, document_name, passages
from ramura.support.errors import InputError, UsageError


def read(lines: Iterable[Line], file: str) -> Parsed:
    raise UsageError(
        f"{file}: raw text has no words until a model finds them: use `ramura predict --from "
        "text`. For a sentence a line with spaces between its words, use --from tokens"
    )


def read_text(lines: Iterable[Line], file: str, rule: LineRule) -> Iterator[Passage | InputError]:
    return passages(lines, file, rule, document_name(file))


def write(sentence: Sentence) -> str:
    return " ".join((sentence.text or " ".join(sentence.words)).split()) + "\n"


FORMAT = Format("text", ".txt", read, write, recognise=lambda head: False, read_text=read_text)
