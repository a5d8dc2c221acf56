"""A dependency tree, numbered as CoNLL-U numbers it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ramura.support.errors import RamuraError

ROOT = 0


@dataclass(frozen=True, slots=True)
class Dependencies:
    """Each word's head and its relation to that head.

    Attributes:
        heads: For each word, the number of its head, counted from 1. It is 0 for the root, and
            ``None`` for a word that is not annotated.
        relations: For each word, its relation, or ``_`` if it is not annotated.
    """

    heads: tuple[int | None, ...]
    relations: tuple[str, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "heads", tuple(self.heads))
        object.__setattr__(self, "relations", tuple(self.relations))
        if len(self.heads) != len(self.relations):
            raise RamuraError(f"{len(self.relations)} relations for {len(self.heads)} heads")


def tree_fault(heads: Sequence[int | None]) -> tuple[int, str] | None:
    """The number of the first word that keeps the heads from being part of a tree, and why."""
    root = None
    for word, head in enumerate(heads, 1):
        if head is not None and not ROOT <= head <= len(heads):
            return word, f"the head {head} is out of range: the sentence has {len(heads)} words"
        if head == ROOT:
            if root:
                return word, f"words {root} and {word} are both roots"
            root = word
    first_reached_from = [0] * (len(heads) + 1)
    for start in range(1, len(heads) + 1):
        at: int | None = start
        while at and not first_reached_from[at]:
            first_reached_from[at] = start
            at = heads[at - 1]
        if at and first_reached_from[at] == start:
            return at, f"the heads form a cycle through word {at}"
    return None
