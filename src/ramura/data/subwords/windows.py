"""Overlapping windows over a sequence that is too long to take at once."""

from itertools import pairwise
from typing import NamedTuple


class Window(NamedTuple):
    """Read ``start`` to ``end``; keep the results for ``keep_start`` to ``keep_end``."""

    start: int
    end: int
    keep_start: int
    keep_end: int


def windows(length: int, size: int, *, overlap: int | None = None) -> list[Window]:
    """Windows of ``size`` over ``length`` items, which overlap by half unless ``overlap`` is given.

    Each item's result is kept from the window in which it is most central.
    """
    if length <= size:
        return [Window(0, length, 0, length)]
    stride = max(1, size // 2) if overlap is None else size - overlap
    starts = [*range(0, length - size, stride), length - size]
    borders = [0, *((left + size + right) // 2 for left, right in pairwise(starts)), length]
    return [
        Window(start, start + size, *kept)
        for start, kept in zip(starts, pairwise(borders), strict=True)
    ]
