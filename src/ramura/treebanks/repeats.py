"""Sentences that occur more than once: within a file, or in several, as a leak from test data."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.support.errors import Source

# Above this, each file is paired only with the first, so that the pairs grow linearly.
MAX_FILES_IN_ALL_PAIRS = 10


@dataclass(frozen=True)
class SharedSentences:
    """The sentences that two files have in common.

    Attributes:
        files: The two files.
        lines: For each shared sentence, where it first occurs in each file.
    """

    files: tuple[str, str]
    lines: list[tuple[Source, Source]]


def text_key(sentence: Sentence, scheme: Scheme) -> bytes:
    letters = bare_text(sentence, scheme).encode(errors="surrogatepass")
    return hashlib.blake2b(letters, digest_size=12).digest()


def bare_text(sentence: Sentence, scheme: Scheme) -> str:
    """The text, whatever its case, its spelling variants and its word boundaries."""
    tokens = list(sentence.words)
    for form, start, end in reversed(sentence.multiwords):
        tokens[start:end] = [form]
    text = "".join(map(scheme.spelling.plain, tokens)).replace("_", "").casefold()
    return "".join(text.split())


def find_repeats(
    occurrences: Iterable[list[Source]],
) -> tuple[list[list[Source]], list[SharedSentences]]:
    """From the places of each text, the repeats within a file and those between files."""
    duplicates = []
    shared: dict[tuple[str, str], list[tuple[Source, Source]]] = {}
    for sources in occurrences:
        by_file: dict[str, list[Source]] = {}
        for source in sources:
            by_file.setdefault(source.file, []).append(source)
        duplicates += [lines for lines in by_file.values() if len(lines) > 1]
        firsts = [lines[0] for lines in by_file.values()]
        pairs: Iterable[tuple[Source, Source]] = combinations(firsts, 2)
        if len(firsts) > MAX_FILES_IN_ALL_PAIRS:
            pairs = ((firsts[0], other) for other in firsts[1:])
        for one, other in pairs:
            shared.setdefault((one.file, other.file), []).append((one, other))
    return duplicates, [SharedSentences(files, lines) for files, lines in shared.items()]
