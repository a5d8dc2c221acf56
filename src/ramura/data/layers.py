"""The three kinds of annotation, and a model's confidence in each.

A layer is a value for each word, labelled spans (a ``Tree``), or labelled arcs (``Dependencies``).
"""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field

from ramura.data.dependencies import Dependencies
from ramura.data.tree import Tree

WordLayer = tuple[str, ...]
Layer = WordLayer | Tree | Dependencies
Probabilities = tuple[float, ...]

NO_TAG = "_"
FEATURES = "feats"
TREE, LEMMAS, DEPENDENCIES = "tree", "lemmas", "dependencies"
# The layers that users read as fields of ``Sentence``, each with its field of ``Confidence``.
NAMED_LAYERS = {TREE: "brackets", LEMMAS: "lemmas", DEPENDENCIES: "arcs"}


def is_tagged(column: str, tag: str) -> bool:
    """``_`` means not annotated, except in ``feats``, where it means no features."""
    return tag != NO_TAG or column == FEATURES


def is_filled(layer: Layer | None) -> bool:
    """Whether a layer holds any annotation, and not only blanks."""
    if isinstance(layer, Dependencies):
        return any(head is not None for head in layer.heads)
    return isinstance(layer, Tree) or any(value != NO_TAG for value in layer or ())


@dataclass(frozen=True, slots=True)
class Confidence:
    """Probabilities, from 0 to 1, that a model's answers are right."""

    sentence: float
    """That the whole tree is right. With no tree, that all the arcs are, or else all the tags."""
    tags: Mapping[str, Probabilities]
    """For each tag column, a probability for each word."""
    brackets: Probabilities = ()
    """One for each of the tree's brackets, in their order."""
    _: KW_ONLY
    lemmas: Probabilities = ()
    """One for each word."""
    arcs: Probabilities = ()
    """For each word, that both its head and its relation are right."""
    other_layers: Mapping[str, Probabilities] = field(default_factory=dict)
    """For the sentence's ``other_layers``: one for each word, span or arc."""

    @classmethod
    def of_layers(
        cls,
        sentence: float,
        tags: Mapping[str, Probabilities],
        layers: Mapping[str, Probabilities],
    ) -> "Confidence":
        """From the probabilities of the tag columns, and those of all other ``layers`` by name."""
        named = {NAMED_LAYERS[name]: own for name, own in layers.items() if name in NAMED_LAYERS}
        others = {name: own for name, own in layers.items() if name not in NAMED_LAYERS}
        return cls(sentence, tags, **named, other_layers=others)

    def by_layer(self) -> dict[str, Probabilities]:
        """Each layer's probabilities, named as in ``Sentence.layers``. Some may have none."""
        named = {layer: getattr(self, name) for layer, name in NAMED_LAYERS.items()}
        return {
            name: own for name, own in {**self.tags, **named, **self.other_layers}.items() if own
        }
