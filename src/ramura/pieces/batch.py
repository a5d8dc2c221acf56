"""Length-sorted batches, as the arrays that an encoder takes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ramura.pieces.splitter import PieceSettings, WordPieces
from ramura.pieces.windows import windows

Pooling = Literal["first", "last", "mean"]


@dataclass(frozen=True)
class Batch:
    """Rows of pieces, and the weighted sum that makes a vector for each word from them.

    Words lie in a grid of ``len(lengths)`` by ``max(lengths) + 2``: each sentence stands between
    a start and a stop slot, which the encoder's own special pieces fill. Term k of the sum adds
    ``weights[k]`` times the piece at flat position ``sources[k]`` to flat slot ``targets[k]``.
    """

    ids: NDArray[np.int64]
    mask: NDArray[np.int64]
    sources: NDArray[np.int64]
    targets: NDArray[np.int64]
    weights: NDArray[np.float32]
    lengths: list[int]


def piece_count(sentence: WordPieces, settings: PieceSettings) -> int:
    return sum(map(len, sentence)) + len(settings.opening) + len(settings.closing)


def under_budget(indices: Iterable[int], sizes: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Groups of like size with at most ``budget`` pieces, padding included, or one sentence."""
    group: list[int] = []
    for index in sorted(indices, key=sizes.__getitem__):
        if group and (len(group) + 1) * sizes[index] > budget:
            yield group
            group = []
        group.append(index)
    if group:
        yield group


def make_batch(sentences: Sequence[WordPieces], settings: PieceSettings, pooling: Pooling) -> Batch:
    opening, closing = settings.opening, settings.closing
    room = settings.window - len(opening) - len(closing)
    flat = [[piece for word in sentence for piece in word] for sentence in sentences]
    width = min(room, max(map(len, flat))) + len(opening) + len(closing)
    slots = max(map(len, sentences)) + 2
    rows: list[list[int]] = []
    terms: list[tuple[int, int, float]] = []
    for number, (sentence, pieces) in enumerate(zip(sentences, flat, strict=True)):
        places: list[int] = []
        if opening:
            terms.append((len(rows) * width, number * slots, 1.0))
        for window in windows(len(pieces), room):
            shift = len(rows) * width + len(opening) - window.start
            places += range(window.keep_start + shift, window.keep_end + shift)
            rows.append([*opening, *pieces[window.start : window.end], *closing])
        if closing:
            terms.append((places[-1] + 1, number * slots + len(sentence) + 1, 1.0))
        at = 0
        for slot, word in enumerate(sentence, number * slots + 1):
            own = places[at : at + len(word)]
            own = own if pooling == "mean" else own[:1] if pooling == "first" else own[-1:]
            terms += ((place, slot, 1 / len(own)) for place in own)
            at += len(word)
    ids = np.full((len(rows), width), settings.padding, dtype=np.int64)
    mask = np.zeros_like(ids)
    for number, row in enumerate(rows):
        ids[number, : len(row)] = row
        mask[number, : len(row)] = 1
    sources, targets, weights = zip(*terms, strict=True)
    return Batch(
        ids=ids,
        mask=mask,
        sources=np.array(sources, dtype=np.int64),
        targets=np.array(targets, dtype=np.int64),
        weights=np.array(weights, dtype=np.float32),
        lengths=[len(sentence) for sentence in sentences],
    )
