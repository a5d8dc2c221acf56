"""Choosing the sentences that a run is scored on. No model has been trained on any of them."""

import logging
from collections.abc import Callable, Sequence
from random import Random
from typing import TYPE_CHECKING

from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.model.storage import store
from ramura.model.storage.ensemble import Member
from ramura.model.storage.trained_on import TrainedOn
from ramura.support.errors import InputError, UsageError
from ramura.training.recipe import Recipe
from ramura.treebanks.repeats import text_key
from ramura.treebanks.split import Parts, hold_out

if TYPE_CHECKING:
    from ramura.training.data import Treebank

log = logging.getLogger(__name__)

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


def fill_dev_sets(treebanks: Sequence["Treebank"], recipe: Recipe, seen: Seen) -> None:
    """Each treebank with no dev file holds out sentences that no model is or was trained on."""
    any_dev, short = any(own.dev for own in treebanks), ""
    for own in treebanks:
        if own.dev or len(own.train) < 2 or (any_dev and recipe.pool_treebanks):
            continue
        known = [seen(one, own.scheme) for one in own.train]
        own.train, own.dev = _hold_out_unseen(own.train, known, recipe.seed)
        own.held_out = True
        how = "a seeded tenth"
        if any(known):
            how = f"and none of the {sum(known)} that the earlier model was trained on"
            short = "the earlier model was trained on all these sentences, so none can test it"
        log.info("no --dev for %s: holding out %d sentences, %s", own.name, len(own.dev), how)
    if not any(own.dev for own in treebanks):
        cause = f"{short or 'one sentence is too few to hold any out'}; add more, or give --dev"
        raise InputError(treebanks[0].train[0].source.file, None, cause)
    if len(treebanks) > 1 and not recipe.pool_treebanks:
        _drop_held_out_texts(treebanks)


def _drop_held_out_texts(treebanks: Sequence["Treebank"]) -> None:
    held = {o.name: {text_key(one, o.scheme) for one in o.dev} for o in treebanks if o.held_out}
    for own in treebanks:
        barred = set().union(*(keys for name, keys in held.items() if name != own.name))
        kept = [one for one in own.train if text_key(one, own.scheme) not in barred]
        if 0 < len(kept) < len(own.train):
            count = len(own.train) - len(kept)
            log.info("%s leaves out %d sentences that another treebank holds out", own.name, count)
            own.train = kept


def warn_of_overlap(treebanks: Sequence["Treebank"], models: Sequence[Member]) -> None:
    """A few sentences recur in any treebank, but none should be shared with another's dev."""
    trained = {
        own.train[0].source.file: TrainedOn.of((one, own.scheme) for one in own.train)
        for own in treebanks
    }
    trained |= {f"the data of {model.folder}": model.metadata.trained_on for model in models}
    files = [own.train[0].source.file for own in treebanks]
    for tested, file in zip(treebanks, files, strict=True):
        for other, known in trained.items():
            shared = sum(known.holds(one, tested.scheme) for one in tested.dev)
            if shared > (0 if other != file and other in files else len(tested.dev) / 20):
                log.warning(
                    "%d of %d dev sentences are also training sentences, so dev scores will be too "
                    "high: %s shares them with %s",
                    *(shared, len(tested.dev), tested.dev[0].source.file, other),
                )


def _hold_out_unseen(sentences: list[Sentence], seen: Sequence[bool], seed: int) -> Parts:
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
