"""Hashed features of a word's letters: its suffixes, prefixes and shape."""

from functools import lru_cache
from itertools import groupby
from zlib import crc32

# Saved models hold a row for each bucket, so neither the features nor the hash can change.
BUCKETS = 2**16
_SUFFIXES = (1, 2, 3, 4, 5)
_PREFIXES = (1, 2, 3)
FEATURES = len(_SUFFIXES) + len(_PREFIXES) + 1
_LONGEST_SHAPE = 5


def _kind(character: str) -> str:
    if character.isalpha():
        return "A" if character.isupper() else "a"
    return "0" if character.isdigit() else character


def letter_features(text: str) -> list[str]:
    """A word's suffixes and prefixes in lower case, then its shape: ``Aa-0`` for ``Word-12``."""
    marked = f"<{text.lower()}>"
    shape = "".join(kind for kind, _ in groupby(map(_kind, text)))
    return [
        *(marked[-size - 1 :] for size in _SUFFIXES),
        *(marked[: size + 1] for size in _PREFIXES),
        shape[:_LONGEST_SHAPE],
    ]


@lru_cache(maxsize=50_000)
def letter_buckets(text: str) -> tuple[int, ...]:
    """The bucket of each feature. Bucket 0 is left for slots that hold no word."""
    return tuple(
        1 + crc32(feature.encode(), place) % (BUCKETS - 1)
        for place, feature in enumerate(letter_features(text))
    )
