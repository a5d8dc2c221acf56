"""Training sentences as pieces and indices, and their order in each epoch."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ramura.document.sentence import Sentence
from ramura.model.annotation import Annotation
from ramura.model.tag_head import UNTAGGED
from ramura.storage.metadata import Inventory
from ramura.subwords.splitter import Splitter, WordPieces
from ramura.training.data import MAX_TRAINING_WORDS
from ramura.training.functions import gold_functions

log = logging.getLogger(__name__)

# Lengths are blurred by this share before sorting, so that batches differ from epoch to epoch.
_BLUR = 0.05


@dataclass(frozen=True)
class Example:
    words: Sequence[str]
    pieces: WordPieces
    gold: Annotation


def make_examples(
    sentences: Sequence[Sentence], splitter: Splitter, inventory: Inventory
) -> list[Example]:
    """A sentence too long to parse is cut into parts that teach tags alone.

    A tree with a label that the inventory lacks, which only a student meets, is left out too.
    """
    columns = {
        name: {tag: index for index, tag in enumerate(tags)}
        for name, tags in inventory.tags.items()
    }
    chains = {chain: index for index, chain in enumerate(inventory.chains or ())}
    functions = {one: index for index, one in enumerate(inventory.functions)}
    examples, unknown = [], 0
    for sentence in sentences:
        pieces = splitter.split(sentence.words)
        tags = [
            [known.get(tag, UNTAGGED) for tag in sentence.tags[name]]
            if name in sentence.tags
            else [UNTAGGED] * len(pieces)
            for name, known in columns.items()
        ]
        spans, marks = None, []
        if chains and sentence.tree and len(pieces) <= MAX_TRAINING_WORDS:
            found = sentence.tree.chains()
            if all(chain in chains for chain in found.values()):
                spans = [(*span, chains[chain]) for span, chain in found.items()]
                marks = gold_functions(sentence, functions)
            else:
                unknown += 1
        for start in range(0, len(pieces), MAX_TRAINING_WORDS):
            part = slice(start, start + MAX_TRAINING_WORDS)
            gold = Annotation([column[part] for column in tags], spans, functions=marks)
            examples.append(Example(sentence.words[part], pieces[part], gold))
    if unknown:
        log.warning("left out %d gold trees with a label that the teacher lacks", unknown)
    return examples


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
