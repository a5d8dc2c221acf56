"""The plain text that a teacher will annotate: checked, and without the sentences of dev."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass

from ramura.data.formats.reader import Reader
from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.data.text.passages import Passage
from ramura.support.errors import InputError
from ramura.training.data import Treebank
from ramura.treebanks.repeats import text_key

log = logging.getLogger(__name__)

# Text that runs on for this many characters with no end of a sentence is not prose.
MAX_SENTENCE_CHARACTERS = 10_000
_SENTENCE_END = re.compile(r"([.!?…][\"'”’»)\]]*\s+|[。！？؟।][”’」』）]*\s*)")

Item = Sentence | Passage


class DevFilter:
    """``sentence in filter`` tells whether dev has it, however it is divided into words."""

    def __init__(self, dev: Iterable[Sentence], scheme: Scheme) -> None:
        self._scheme, self._keys = scheme, {text_key(one, scheme) for one in dev}

    def __contains__(self, item: Sentence | str) -> bool:
        sentence = Sentence(tuple(item.split())) if isinstance(item, str) else item
        return text_key(sentence, self._scheme) in self._keys


@dataclass(frozen=True)
class PlainText:
    items: list[Item]
    """Passages of raw text, and sentences that came divided into words."""
    files: list[str]

    def as_sentences(self) -> list[Sentence]:
        """For a digest of the text. A passage stands as a sentence of one word."""
        return [Sentence((i.text,) if isinstance(i, Passage) else i.words) for i in self.items]


def characters(item: Item) -> int:
    return len(item.text if isinstance(item, Passage) else " ".join(item.words))


def read_text(reader: Reader, treebank: Treebank, *, skip_invalid: bool) -> PlainText:
    """Read all of the text now, so that a fault in it does not wait for the teacher's training."""
    dev, kept, left_out = DevFilter(treebank.dev, treebank.scheme), [], 0
    for item in reader.with_text("auto"):
        parts: list[Item]
        if isinstance(item, Passage):
            texts = _rough_sentences(item.text)
            texts = [item.text] if texts[1:] and item.text in dev else texts
            parts = [item._replace(text=text) for text in texts]
        else:
            item = treebank.scheme.clean(item)
            parts = [Sentence(item.words, multiwords=item.multiwords)] if item.words else []
        if any(characters(part) > MAX_SENTENCE_CHARACTERS for part in parts):
            error = item.source.error(
                f"over {MAX_SENTENCE_CHARACTERS:,} characters with no end of a sentence are too "
                "long to learn from; put a sentence on each line, or add --skip-invalid"
            )
            if not skip_invalid:
                raise error
            log.warning("%s (skipped)", error)
            continue
        new = [one for one in parts if (one.text if isinstance(one, Passage) else one) not in dev]
        left_out += len(parts) - len(new)
        if new and isinstance(item, Passage):
            new = [item._replace(text="".join(one.text or "" for one in new))]
        kept += new
    if not kept:
        cause = "all of this text is in dev" if left_out else "there is no text to learn from"
        raise InputError(reader.name, None, cause)
    size = f"{sum(map(characters, kept)):,}"
    log.info("%s characters of text; of its sentences, left out %d that dev has", size, left_out)
    return PlainText(kept, reader.files)


def _rough_sentences(text: str) -> list[str]:
    """The text, cut after each mark that may end a sentence."""
    pieces = [*_SENTENCE_END.split(text), ""]
    return [own for own in map(str.__add__, pieces[::2], pieces[1::2]) if own.strip()]
