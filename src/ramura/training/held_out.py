"""Choosing the sentences that a run is scored on. No model has been trained on any of them."""

from collections.abc import Callable, Sequence
from random import Random

from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.model.storage import store
from ramura.model.storage.ensemble import Member
from ramura.support.errors import UsageError
from ramura.treebanks.repeats import text_key
from ramura.treebanks.split import Parts, hold_out

Seen = Callable[[Sentence, Scheme], bool]


def seen_by(models: Sequence[Member]) -> Seen:
    """A test for the sentences that any of these models may have been trained on.

    A model without hashes may have been trained on any sentence whose words it has all counted.
    """
    known = [model.metadata.trained_on for model in models]
    counted = [
        store.word_counts(one.folder) for one in models if not one.metadata.trained_on.complete
    ]

    def seen(sentence: Sentence, scheme: Scheme) -> bool:
        return any(one.holds(sentence, scheme) for one in known) or any(
            all(word in counts for word in sentence.words) for counts in counted
        )

    return seen


def hold_out_unseen(sentences: list[Sentence], seen: Sequence[bool], seed: int) -> Parts:
    """The rest, and a seeded tenth. That has no ``seen`` sentence, and at most half the others."""
    new = [one for one, known in zip(sentences, seen, strict=True) if not known]
    if new[1:]:
        count = max(1, min(len(sentences) // 10, len(new) // 2))
        new = hold_out(new, seed=seed, count=count)[1]
    chosen = set(map(id, new))
    return [one for one in sentences if id(one) not in chosen], new


def fold_numbers(
    treebanks: Sequence[tuple[Sequence[Sentence], Scheme]], count: int, seed: int, seen: Seen
) -> list[list[int | None]]:
    """The fold that tests each cleaned sentence, or ``None`` if it is ``seen``.

    Each treebank is dealt out evenly, and sentences with the same text go to the same fold.
    """
    folds: dict[bytes, int] = {}
    found = []
    for sentences, scheme in treebanks:
        keys = [None if seen(one, scheme) else text_key(one, scheme) for one in sentences]
        new = sorted({key for key in keys if key and key not in folds})
        for key in Random(seed).sample(new, len(new)):
            folds[key] = len(folds) % count
        found.append([folds[key] if key else None for key in keys])
    if not 2 <= count <= len(folds):
        raise UsageError(
            f"--folds must be from 2 to the number of different sentences that no earlier model "
            f"was trained on, which is {len(folds)}"
        )
    return found
