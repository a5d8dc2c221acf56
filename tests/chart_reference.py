"""The two recurrences for one sentence, written to be read. The kernels are tested against them."""

import math
from collections.abc import Iterable, Mapping
from functools import cache

Span = tuple[int, int]


def best_binary_tree(scores: Mapping[Span, float], length: int) -> tuple[float, frozenset[Span]]:
    """CKY: the 2n - 1 spans of the binary tree with the highest total, in O(n³)."""

    @cache
    def best(start: int, end: int) -> tuple[float, frozenset[Span]]:
        splits = ((best(start, split), best(split, end)) for split in range(start + 1, end))
        total, spans = max(
            ((left[0] + right[0], left[1] | right[1]) for left, right in splits),
            key=lambda option: option[0],
            default=(0.0, frozenset()),
        )
        return total + scores[start, end], spans | {(start, end)}

    return best(0, length)


def log_partition(scores: Mapping[Span, float], length: int) -> float:
    """The log of the summed exp(score) of all trees, in O(n³).

    Each tree counts once, however many ways there are to binarise it: a span's content is its
    first child followed by the rest, and a child is a word or a labelled span.
    """

    @cache
    def bare(start: int, end: int) -> float:
        """The span without a label of its own."""
        if end - start == 1:
            return 0.0
        return _log_sum(child(start, mid) + either(mid, end) for mid in range(start + 1, end))

    def either(start: int, end: int) -> float:
        return bare(start, end) + _log_sum([0.0, scores[start, end]])

    def child(start: int, end: int) -> float:
        return either(start, end) if end - start == 1 else bare(start, end) + scores[start, end]

    return either(0, length)


def _log_sum(terms: Iterable[float]) -> float:
    values = list(terms)
    peak = max(values)
    return peak + math.log(sum(math.exp(value - peak) for value in values))
