"""Hashed features of a word's letters: its suffixes, prefixes and shape."""

from array import array
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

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


def letter_buckets(texts: Iterable[str]) -> NDArray[np.uint16]:
    """The bucket of each feature: (words, features). Bucket 0 is left for slots with no word."""
    return np.frombuffer(b"".join(map(_packed_buckets, texts)), np.uint16).reshape(-1, FEATURES)


@lru_cache(maxsize=50_000)
def _packed_buckets(text: str) -> bytes:
    """Joining bytes is several times quicker than making an array from Python's numbers."""
    features = enumerate(letter_features(text))
    buckets = [1 + crc32(feature.encode(), place) % (BUCKETS - 1) for place, feature in features]
    return array("H", buckets).tobytes()
