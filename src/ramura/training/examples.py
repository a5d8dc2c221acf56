"""Training sentences as pieces and indices, and their variations and order in each epoch."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Any, NamedTuple

import numpy as np

from ramura.data.sentence import Sentence
from ramura.data.subwords.splitter import Word, WordPieces
from ramura.tasks.base.task import MAX_TRAINING_WORDS, Augmentation

# Lengths are blurred by this share before sorting, so that batches differ from epoch to epoch.
_BLUR = 0.05


class Example(NamedTuple):
    sentence: Sentence
    pieces: WordPieces
    targets: list[Any]
    """One for each word task."""


def trainable_parts(sentence: Sentence) -> Iterator[Sentence]:
    """The sentence, or if it is too long, parts of it with only the labels of their words."""
    if len(sentence.words) <= MAX_TRAINING_WORDS:
        yield sentence
        return
    for start in range(0, len(sentence.words), MAX_TRAINING_WORDS):
        part = slice(start, start + MAX_TRAINING_WORDS)
        layers = {name: values[part] for name, values in sentence.word_layers().items()}
        bare = Sentence(sentence.words[part], treebank=sentence.treebank)
        yield bare.annotated(layers, tags={name: layers[name] for name in sentence.tags})


def augmented(
    examples: Sequence[Example],
    augmentations: Mapping[str | None, Sequence[Augmentation]],
    encode: Callable[[Sentence], Example],
    *,
    word_dropout: float,
    mask: int,
    random: Random,
) -> list[Example]:
    """The tasks change some sentences, and then some words' subwords are replaced by ``mask``.

    Each treebank has its own ``augmentations``, under its name.
    """
    found = []
    for example in examples:
        draw, treebank = random.random(), example.sentence.treebank
        for share, change, _ in augmentations[treebank]:
            if draw < share:
                example = encode(replace(change(example.sentence, random), treebank=treebank))
        if word_dropout:
            pieces = [
                _masked(w, mask) if random.random() < word_dropout else w for w in example.pieces
            ]
            example = example._replace(pieces=pieces)
        found.append(example)
    return found


def _masked(word: Word, mask: int) -> Word:
    """A masked word keeps its text, so the model has to use its letters."""
    masked = Word([mask] * len(word))
    masked.text = word.text
    return masked


def epoch_batches(
    sizes: Sequence[int], *, batch_size: int, even: bool, seed: int, epoch: int
) -> list[list[int]]:
    """Batches of like length, in an order that depends only on the seed and the epoch.

    ``even`` keeps the number of batches, but shares the pieces equally among them, so that a batch
    of short sentences does not get a whole step for a few words.
    """
    generator = np.random.default_rng([seed, epoch])
    lengths = np.array(sizes)
    blurred = lengths * generator.uniform(1 - _BLUR, 1 + _BLUR, len(lengths))
    order = np.argsort(blurred, kind="stable")
    count = -(-len(order) // batch_size)
    borders = np.arange(1, count) * batch_size
    if even:
        totals = np.cumsum(lengths[order])
        borders = np.searchsorted(totals, np.arange(1, count) * totals[-1] / count) + 1
        # No batch may be empty, though one sentence can outweigh a batch's share.
        borders = np.minimum(borders, len(order) - np.arange(count - 1, 0, -1))
        ranks = np.arange(1, count)
        borders = np.maximum.accumulate(borders - ranks) + ranks
    batches = np.split(order, borders)
    return [batches[index].tolist() for index in generator.permutation(count)]
