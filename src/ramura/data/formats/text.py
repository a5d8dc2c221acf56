"""Plain text. It does not say where words end, so only a model can read it: see ``passages``."""

from collections.abc import Iterable

from ramura.data.formats.base import Format, Parsed
from ramura.data.sentence import Sentence
from ramura.data.text.lines import Line
from ramura.data.text.passages import passages
from ramura.support.errors import UsageError


def read(lines: Iterable[Line], file: str) -> Parsed:
    raise UsageError(
        f"{file}: raw text has no words until a model finds them: use `ramura predict --from "
        "text`. For a sentence a line with spaces between its words, use --from tokens"
    )


def write(sentence: Sentence) -> str:
    return " ".join((sentence.text or " ".join(sentence.words)).split()) + "\n"


FORMAT = Format("text", ".txt", read, write, recognise=lambda head: False, read_text=passages)
