"""Putting function tags, such as the ``-SBJ`` of ``NP-SBJ``, on a predicted tree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ramura.chart.layout import LabelledSpan
from ramura.corpus.sentence import Sentence
from ramura.corpus.tree import Bracket, Tree
from ramura.folder.metadata import Inventory
from ramura.runtime.logits import SpanScorer

NEEDS_FUNCTIONS = (
    "this model has not learnt function tags. It needs trees that have them, a scheme that cuts "
    "them from labels, and a function_loss_weight above 0"
)


class FunctionTagger:
    """A label or tag gets the best of the endings that it had in training."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._choices: dict[str, list[int]] = {}
        for index, (label, _) in enumerate(inventory.functions):
            self._choices.setdefault(label, []).append(index)

    def choose(
        self, scorer: SpanScorer, tree: Sequence[LabelledSpan], tags: Sequence[Sequence[int]]
    ) -> list[LabelledSpan]:
        """From indices into the inventory, those of the function tags."""
        items = [item for item in self._items(tree, tags) if item.label in self._choices]
        if not items:
            return []
        starts, ends = np.array([item[1:] for item in items], np.int64).T.copy()
        return [
            (item.start, item.end, max(self._choices[item.label], key=scores.__getitem__))
            for item, scores in zip(items, scorer(starts, ends), strict=True)
        ]

    def _items(
        self, tree: Sequence[LabelledSpan], tags: Sequence[Sequence[int]]
    ) -> Iterator[Bracket]:
        yield from Tree.of_chains(tree, self._inventory.chains or ()).brackets
        for (column, names), indices in zip(self._inventory.tags.items(), tags, strict=True):
            if column == "xpos":
                yield from (Bracket(names[tag], at, at + 1) for at, tag in enumerate(indices))

    def mark(self, sentence: Sentence, chosen: Sequence[LabelledSpan]) -> Sentence:
        if not chosen or sentence.tree is None:
            return sentence
        known = self._inventory.functions
        marked = {(known[at][0], start, end): "".join(known[at]) for start, end, at in chosen}
        brackets = (b._replace(label=marked.get(b, b.label)) for b in sentence.tree.brackets)
        tags = dict(sentence.tags)
        if "xpos" in self._inventory.tags:
            words = enumerate(tags["xpos"])
            tags["xpos"] = tuple(marked.get((tag, at, at + 1), tag) for at, tag in words)
        return replace(sentence, tags=tags, tree=replace(sentence.tree, brackets=tuple(brackets)))
