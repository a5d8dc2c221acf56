"""The marks that tell a model's values from those that came with its input."""

from collections.abc import Mapping
from typing import Any

from ramura.data.dependencies import Dependencies
from ramura.data.layers import NO_TAG, Layer
from ramura.data.sentence import Sentence
from ramura.data.tree import Tree


def marks(given: Sentence, predicted: Mapping[str, Layer], *, keep: bool) -> dict[str, Any]:
    """The fields ``copied`` and ``filled`` of a sentence that gets these ``predicted`` layers.

    A layer counts as copied, and so is never scored, if it holds any value of the input.
    """
    before, filled = given.annotation(), dict(given.filled)
    copied = {*(before if given.copied is None else given.copied)} - predicted.keys()
    if keep:
        for name, layer in predicted.items():
            old = before.get(name)
            if _has_values(old):
                copied.add(name)
            for part, indices in _new_values(name, old, layer).items():
                filled[part] = tuple(sorted({*_moved(filled.get(part, ()), old, layer), *indices}))
    elif filled:  # The marks of an earlier run go with the values that are replaced.
        for name, layer in predicted.items():
            filled |= dict.fromkeys(_new_values(name, None, layer), ())
    return {
        "copied": tuple(name for name in before if name in copied),
        "filled": {part: indices for part, indices in filled.items() if indices},
    }


def _has_values(layer: Layer | None) -> bool:
    if isinstance(layer, Dependencies):
        return any(head is not None for head in layer.heads) or _has_values(layer.relations)
    if isinstance(layer, Tree):
        return bool(layer.brackets)
    return any(value != NO_TAG for value in layer or ())


def _new_values(name: str, old: Any, new: Layer) -> dict[str, list[int]]:
    """The indices of the words or brackets that were filled in, named as in ``Sentence.filled``."""
    if isinstance(new, Tree):
        return {name: [at for at, had in enumerate(new.found_in(old or Tree())) if not had]}
    if isinstance(new, Dependencies):
        heads = [at for at in range(len(new.heads)) if not old or old.heads[at] is None]
        return {"heads": heads, **_new_values("relations", old and old.relations, new.relations)}
    return {name: [at for at, value in enumerate(new) if value != (old[at] if old else NO_TAG)]}


def _moved(indices: tuple[int, ...], old: Layer | None, new: Layer) -> tuple[int, ...]:
    """Where the values that an earlier run filled in are now. Only brackets move."""
    if not (isinstance(old, Tree) and isinstance(new, Tree)):
        return indices
    return tuple(new.brackets.index(old.brackets[at]) for at in indices if at < len(old.brackets))
