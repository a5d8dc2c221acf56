"""Data augmentation: each epoch gets its own version of the training sentences."""

from collections.abc import Callable, Sequence
from random import Random

from ramura.data.sentence import Sentence
from ramura.data.subwords.splitter import Word
from ramura.tasks.base.task import Augmentation
from ramura.training.examples import Example


def augmented(
    examples: Sequence[Example],
    augmentations: Sequence[Augmentation],
    encode: Callable[[Sentence], Example],
    *,
    word_dropout: float,
    mask: int,
    random: Random,
) -> list[Example]:
    """The tasks change some sentences, and then some words' subwords are replaced by ``mask``."""
    found = []
    for example in examples:
        draw = random.random()
        for share, change, _ in augmentations:
            if draw < share:
                example = encode(change(example.sentence, random))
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
