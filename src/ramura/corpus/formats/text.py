"""Plain text, a sentence on each line. It does not say where words end, so it is output only."""

from collections.abc import Iterable

from ramura.corpus.formats.base import Format, Parsed
from ramura.corpus.lines import Line
from ramura.corpus.sentence import Sentence
from ramura.errors import UsageError


def read(lines: Iterable[Line], file: str) -> Parsed:
    raise UsageError(
        f"{file}: Ramura does not split raw text into words. Put a sentence on each line, with "
        "spaces between its words, and use --from tokens"
    )


def write(sentence: Sentence) -> str:
    return " ".join(" ".join(sentence.words).split()) + "\n"


FORMAT = Format("text", ".txt", read, write)
