"""Resampling units, such as sentences or word types, whose counts add up."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_CELLS_AT_ONCE = 2_000_000


def resampled_totals(counts: ArrayLike, *, samples: int, seed: int) -> NDArray[np.float64]:
    """From (units, ...) to (samples, ...): the totals of units drawn with replacement."""
    array = np.asarray(counts, dtype=np.float64)
    units, flat = len(array), array.reshape(len(array), -1)
    generator = np.random.default_rng(seed)
    block = max(1, _CELLS_AT_ONCE // units)
    totals = []
    for done in range(0, samples, block):
        rows = min(block, samples - done)
        drawn = generator.integers(units, size=(rows, units)) + units * np.arange(rows)[:, None]
        times = np.bincount(drawn.ravel(), minlength=rows * units).reshape(rows, units)
        totals.append(times.astype(np.float64) @ flat)
    return np.concatenate(totals).reshape(samples, *array.shape[1:])


def percentile_interval(values: ArrayLike) -> tuple[float, float]:
    low, high = np.percentile(np.asarray(values), [2.5, 97.5])
    return float(low), float(high)
