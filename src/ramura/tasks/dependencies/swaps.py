"""Data augmentation: subtrees of a training sentence give way to like ones from other sentences."""

from collections.abc import Hashable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from ramura.data.dependencies import ROOT, Dependencies
from ramura.data.sentence import Sentence
from ramura.tasks.base.swaps import Splice, rough_size
from ramura.tasks.base.task import MAX_TRAINING_WORDS

# Most subtrees are single words, so one swap would change a sentence too little.
_SWAPS = 4


class Subtree(NamedTuple):
    """The word ``top`` with all its descendants: the words from ``start`` to before ``end``."""

    sentence: Sentence
    arcs: Dependencies
    top: int
    start: int
    end: int


def subtrees(sentence: Sentence) -> Iterator[tuple[Subtree, Hashable]]:
    """Each subtree with no gap, but for punctuation, with what decides which are like it."""
    arcs = sentence.dependencies
    if not arcs or None in arcs.heads:
        return
    heads = [head or ROOT for head in arcs.heads]
    below = [[word] for word in range(len(heads))]
    for word, head in enumerate(heads):
        while head != ROOT:
            below[head - 1].append(word)
            head = heads[head - 1]
    tags, features = sentence.column("upos"), sentence.column("feats")
    for top, words in enumerate(below):
        start, end, head, relation = min(words), max(words) + 1, heads[top], arcs.relations[top]
        if head != ROOT and end - start == len(words) and relation != "punct":
            size = rough_size(len(words))
            place = (relation, tags[head - 1], head <= top, start == 0)
            yield Subtree(sentence, arcs, top, start, end), (place, tags[top], features[top], size)


class SubtreeSwaps:
    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._donors: dict[Hashable, list[Subtree]] = {}
        for sentence in sentences:
            for subtree, kind in subtrees(sentence):
                self._donors.setdefault(kind, []).append(subtree)

    def __call__(self, sentence: Sentence, random: Random) -> Sentence:
        for _ in range(_SWAPS):
            if found := [one for one in subtrees(sentence) if one[1] in self._donors]:
                hole, kind = random.choice(found)
                new = graft(hole, random.choice(self._donors[kind]))
                sentence = new if len(new.words) <= MAX_TRAINING_WORDS else sentence
        return sentence


def graft(hole: Subtree, subtree: Subtree) -> Sentence:
    """The sentence of ``hole`` with ``subtree`` in its place. A constituency tree is dropped."""
    growth = (subtree.end - subtree.start) - (hole.end - hole.start)
    shift = hole.start - subtree.start
    own = [head and head + growth * (head > hole.end) for head in hole.arcs.heads]
    given = [head and head + shift for head in subtree.arcs.heads]
    given[subtree.top] = own[hole.top]
    splice = Splice((hole.start, hole.end), (subtree.start, subtree.end))
    relations = splice.values(hole.arcs.relations, subtree.arcs.relations)
    arcs = Dependencies(splice.values(own, given), relations)
    return splice.sentence(hole.sentence, subtree.sentence, dependencies=arcs)
