"""Putting function tags, such as the ``-SBJ`` of ``NP-SBJ``, on a predicted tree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ramura.document.sentence import Sentence
from ramura.document.tree import Tree
from ramura.runtime.logits import SpanScorer
from ramura.storage.metadata import Inventory
from ramura.structs.layout import LabelledSpan

NEEDS_FUNCTIONS = (
    "this model has not learnt function tags. It needs trees that have them, a scheme that cuts "
    "them from labels, and a function_loss_weight above 0"
)


class FunctionTagger:
    """A label or tag gets the best of the endings that it had in training."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._choices: dict[tuple[str, bool], list[int]] = {}
        for index, one in enumerate(inventory.functions):
            self._choices.setdefault(one.bearer, []).append(index)

    def choose(
        self, scorer: SpanScorer, tree: Sequence[LabelledSpan], tags: Sequence[Sequence[int]]
    ) -> list[LabelledSpan]:
        """From indices into the inventory, those of the function tags."""
        items = [item for item in self._items(tree, tags) if item[2] in self._choices]
        if not items:
            return []
        starts, ends = np.array([item[:2] for item in items], np.int64).T.copy()
        return [
            (start, end, max(self._choices[key], key=scores.__getitem__))
            for (start, end, key), scores in zip(items, scorer(starts, ends), strict=True)
        ]

    def _items(
        self, tree: Sequence[LabelledSpan], tags: Sequence[Sequence[int]]
    ) -> Iterator[tuple[int, int, tuple[str, bool]]]:
        for label, start, end in Tree.of_chains(tree, self._inventory.chains or ()).brackets:
            yield start, end, (label, False)
        for (column, names), indices in zip(self._inventory.tags.items(), tags, strict=True):
            if column == "xpos":
                yield from ((at, at + 1, (names[tag], True)) for at, tag in enumerate(indices))

    def mark(self, sentence: Sentence, chosen: Sequence[LabelledSpan]) -> Sentence:
        if not chosen or sentence.tree is None:
            return sentence
        words, labels = list(sentence.column("xpos")), {}
        for start, end, index in chosen:
            label, ending, on_word = self._inventory.functions[index]
            if on_word:
                words[start] = label + ending
            else:
                labels[label, start, end] = label + ending
        brackets = tuple(b._replace(label=labels.get(b, b.label)) for b in sentence.tree.brackets)
        tags = {**sentence.tags, "xpos": tuple(words)} if "xpos" in sentence.tags else sentence.tags
        return replace(sentence, tags=tags, tree=replace(sentence.tree, brackets=brackets))
