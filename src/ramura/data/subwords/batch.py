"""Length-sorted batches, as the arrays that an encoder takes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ramura.data.subwords.letters import FEATURES, letter_buckets
from ramura.data.subwords.splitter import PieceSettings, WordPieces
from ramura.data.subwords.windows import windows

Pooling = Literal["first", "last", "mean"]
Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Batch:
    """Rows of pieces, and the weighted sum that makes a vector for each word from them.

    Words lie in a grid of ``len(lengths)`` by ``max(lengths) + 2``: each sentence stands between
    a start and a stop slot, which the encoder's own special pieces fill. Term k of the sum adds
    ``weights[k]`` times the piece at flat position ``sources[k]`` to flat slot ``targets[k]``.
    """

    ids: Integers
    mask: Integers
    word_starts: NDArray[np.bool_]
    """Shaped like ``ids``: the pieces that begin a word or a window, and the special ones."""
    sources: Integers
    targets: Integers
    weights: NDArray[np.float32]
    lengths: list[int]
    sentences: Sequence[WordPieces]

    def word_slots(self) -> NDArray[np.bool_]:
        """Which slots of the grid hold a word: (sentences, slots)."""
        slots = np.arange(max(self.lengths) + 2)
        return (slots >= 1) & (slots <= np.array(self.lengths)[:, None])

    def letters(self) -> Integers:
        """The buckets of each slot's letter features: (sentences, slots, features)."""
        slots = self.word_slots()
        buckets = np.zeros((*slots.shape, FEATURES), np.int64)
        texts = (word.text for words in self.sentences for word in words)
        buckets[slots] = letter_buckets(texts)
        return buckets


def piece_count(sentence: WordPieces, settings: PieceSettings) -> int:
    return sum(map(len, sentence)) + len(settings.opening) + len(settings.closing)


def under_budget(indices: Iterable[int], sizes: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Group the ``indices`` of sentences with similar ``sizes``, in pieces.

    A group has at most ``budget`` pieces, padding included, unless it is a single sentence.
    """
    group: list[int] = []
    for index in sorted(indices, key=sizes.__getitem__):
        if group and (len(group) + 1) * sizes[index] > budget:
            yield group
            group = []
        group.append(index)
    if group:
        yield group


def make_batch(sentences: Sequence[WordPieces], settings: PieceSettings, pooling: Pooling) -> Batch:
    words = list(chain.from_iterable(sentences))
    pieces = np.fromiter(chain.from_iterable(words), np.int64)
    word_sizes = np.fromiter(map(len, words), np.int64, len(words))
    lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
    first_words, first_pieces = _start_offsets(lengths), _start_offsets(word_sizes)
    counts = np.add.reduceat(word_sizes, first_words)
    ids, mask, word_starts, places = _lay_out(pieces, first_pieces, counts, settings)

    start_slots = np.arange(len(lengths)) * (lengths.max() + 2)
    slots = np.arange(len(words)) + np.repeat(start_slots + 1 - first_words, lengths)
    if pooling == "mean":
        terms = [(places, np.repeat(slots, word_sizes), np.repeat(1 / word_sizes, word_sizes))]
    else:
        own = first_pieces if pooling == "first" else first_pieces + word_sizes - 1
        terms = [(places[own], slots, np.ones(len(words)))]
    firsts, ones = first_pieces[first_words], np.ones(len(lengths))
    if settings.opening:
        terms.insert(0, (places[firsts] - len(settings.opening), start_slots, ones))
    if settings.closing:
        terms.append((places[firsts + counts - 1] + 1, start_slots + lengths + 1, ones))
    sources, targets, weights = map(np.concatenate, zip(*terms, strict=True))
    weights = weights.astype(np.float32)
    return Batch(ids, mask, word_starts, sources, targets, weights, lengths.tolist(), sentences)


def _start_offsets(sizes: Integers) -> Integers:
    return np.cumsum(sizes) - sizes


def _lay_out(
    pieces: Integers, first_pieces: Integers, counts: Integers, settings: PieceSettings
) -> tuple[Integers, Integers, NDArray[np.bool_], Integers]:
    """``Batch``'s arrays with a row for each window, and the flat position of each piece."""
    opening, closing = settings.opening, settings.closing
    room = settings.window - len(opening) - len(closing)
    framed = [windows(count, room) for count in counts.tolist()]
    shifts = np.repeat(_start_offsets(counts), list(map(len, framed)))
    bounds = np.fromiter(chain.from_iterable(chain.from_iterable(framed)), np.int64)
    starts, ends, keep_starts, keep_ends = bounds.reshape(-1, 4).T + shifts
    sizes = (ends - starts)[:, None]
    columns = np.arange(-len(opening), sizes.max() + len(closing))
    ids = np.where(
        columns < sizes, pieces.take(starts[:, None] + columns, mode="clip"), settings.padding
    )
    ids[:, : len(opening)] = opening
    rows = np.arange(len(ids))
    ids[rows[:, None], len(opening) + sizes + np.arange(len(closing))] = closing
    row_shifts = rows * len(columns) + len(opening) - starts
    places = np.arange(len(pieces)) + np.repeat(row_shifts, keep_ends - keep_starts)
    mask, begins_word = columns < sizes + len(closing), np.zeros(len(pieces), bool)
    begins_word[first_pieces] = True
    continues = ~begins_word.take(starts[:, None] + columns, mode="clip")
    word_starts = mask & ~(continues & (columns > 0) & (columns < sizes))
    return ids, mask.astype(np.int64), word_starts, places
