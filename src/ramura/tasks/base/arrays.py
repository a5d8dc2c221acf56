"""Reductions of scores, which are numpy arrays on the host and torch tensors on a GPU.

They run where the scores are, so that only their small results leave a GPU.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Scores = Any
"""A numpy array, or a torch tensor on a GPU."""


@lru_cache(maxsize=16)
def word_slots(lengths: tuple[int, ...]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each word of a batch, its sentence and its slot. They are shared: do not change them."""
    sizes = np.array(lengths, np.int64)
    sentences = np.repeat(np.arange(len(sizes)), sizes)
    return sentences, np.arange(len(sentences)) + 1 - (np.cumsum(sizes) - sizes)[sentences]


def is_on_host(scores: Scores) -> bool:
    return isinstance(scores, np.ndarray)


def on_host(scores: Scores) -> NDArray[Any]:
    return scores if is_on_host(scores) else scores.cpu().numpy()


def joined(parts: Sequence[Scores]) -> Scores:
    """Vectors end to end."""
    if is_on_host(parts[0]):
        return np.concatenate(parts)
    whole = parts[0].new_empty(sum(map(len, parts)))
    for place, part in zip(whole.split(list(map(len, parts))), parts, strict=True):
        place.copy_(part)
    return whole


def best_of_rows(scores: Scores) -> tuple[Scores, Scores]:
    """Each row's highest score, and its column. Both stay on the device."""
    if not is_on_host(scores):
        return scores.max(-1)
    columns = scores.argmax(-1)
    return scores[np.arange(len(scores)), columns], columns


def top_of_rows(scores: Scores, count: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each row's ``count`` highest scores and their columns, in no order, on the host."""
    count = min(count, scores.shape[1])
    if not is_on_host(scores):
        values, columns = scores.topk(count)
        return on_host(values), on_host(columns)
    columns = np.argpartition(scores, -count, axis=1)[:, -count:]
    return np.take_along_axis(scores, columns, 1), columns


def log_totals(scores: Scores) -> Scores:
    """Each row's log-sum-exp, on the device."""
    if not is_on_host(scores):
        return scores.logsumexp(-1)
    peaks = scores.max(-1)
    return peaks + np.log(np.exp(scores - peaks[..., None]).sum(-1))


def probabilities_of(columns: NDArray[Any], scores: Scores, temperature: float) -> NDArray[Any]:
    """The softmax probability of one column of each row, on the host. Column -1 has none."""
    scaled = scores / temperature
    logarithms = on_host(scaled[np.arange(len(columns)), columns] - log_totals(scaled))
    return np.where(columns < 0, 0.0, np.exp(logarithms))
