"""The plain text that a teacher will annotate: checked, and without the sentences of dev."""

import logging
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, groupby

from ramura.data.formats.reader import Reader
from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.data.text.passages import Passage
from ramura.support.errors import InputError
from ramura.training.data import Treebank
from ramura.treebanks.repeats import bare_text, text_key

log = logging.getLogger(__name__)

# Text that runs on for this many characters with no end of a sentence is not prose.
MAX_SENTENCE_CHARACTERS = 10_000
_SENTENCE_END = re.compile(r"([.!?…][\"'”’»)\]]*\s+|[。！？؟।][”’」』）]*\s*)")

# A sentence with fewer letters than this turns up inside others by chance.
_DISTINCTIVE = 20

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


def without(text: PlainText, unwanted: Iterable[Sentence], scheme: Scheme) -> PlainText:
    """The text less every piece that overlaps one of the sentences, wherever that lies."""
    pieces: list[tuple[int, Item]] = []
    for number, item in enumerate(text.items):
        if isinstance(item, Passage):
            pieces += [(number, item._replace(text=one)) for one in _rough_sentences(item.text)]
        else:
            pieces.append((number, item))
    as_words = (Sentence(tuple(i.text.split())) if isinstance(i, Passage) else i for _, i in pieces)
    dropped = _overlapping(
        [bare_text(one, scheme) for one in as_words], {bare_text(one, scheme) for one in unwanted}
    )
    kept: list[Item] = []
    for _, run in groupby((p for at, p in enumerate(pieces) if at not in dropped), lambda p: p[0]):
        first, *others = (item for _, item in run)
        if isinstance(first, Passage):
            first = first._replace(text=first.text + "".join(one.text or "" for one in others))
        kept.append(first)
    if not kept:
        raise InputError(text.files[0] if text.files else "<text>", None, "all of it is left out")
    log.info("left out %d more of its sentences, which hold test data", len(dropped))
    return PlainText(kept, text.files)


def _overlapping(pieces: list[str], unwanted: set[str]) -> set[int]:
    """The pieces that, when all are joined, share a letter with an unwanted text."""
    whole, starts = "".join(pieces), [0, *accumulate(map(len, pieces))]
    by_opening = defaultdict(list)
    for one in unwanted:
        by_opening[one[:_DISTINCTIVE]].append(one)
    found: set[int] = set()
    for first, start in enumerate(starts):  # A short text counts only if it is whole pieces.
        for after in range(first + 1, bisect_left(starts, start + _DISTINCTIVE)):
            if whole[start : starts[after]] in unwanted:
                found.update(range(first, after))
    for at in range(len(whole) - _DISTINCTIVE + 1):
        for one in by_opening.get(whole[at : at + _DISTINCTIVE], ()):
            if whole.startswith(one, at):
                found.update(
                    range(bisect_right(starts, at) - 1, bisect_left(starts, at + len(one)))
                )
    return found


def _rough_sentences(text: str) -> list[str]:
    """The text, cut after each mark that may end a sentence."""
    pieces = [*_SENTENCE_END.split(text), ""]
    return [own for own in map(str.__add__, pieces[::2], pieces[1::2]) if own.strip()]
