"""Dividing a treebank. Every part keeps the sentences' order."""

import random
from collections.abc import Sequence

from ramura.data.sentence import Sentence
from ramura.support.errors import RamuraError

Parts = tuple[list[Sentence], list[Sentence]]


def _shuffled(count: int, seed: int) -> list[int]:
    # random() is the one stream that Python keeps the same from version to version.
    generator = random.Random(seed)
    return sorted(range(count), key=lambda _: generator.random())


def _apart(sentences: Sequence[Sentence], chosen: Sequence[int]) -> Parts:
    taken = set(chosen)
    rest = [sentence for index, sentence in enumerate(sentences) if index not in taken]
    return rest, [sentences[index] for index in sorted(taken)]


def _require(sentences: Sequence[Sentence], least: int) -> None:
    if len(sentences) < least:
        raise RamuraError(f"this split needs {least} sentences, and there are {len(sentences)}")


def hold_out(sentences: Sequence[Sentence], *, seed: int, count: int | None = None) -> Parts:
    """The rest, and a seeded sample: a tenth unless ``count`` is given."""
    count = count or max(1, len(sentences) // 10)
    _require(sentences, count + 1)
    return _apart(sentences, _shuffled(len(sentences), seed)[:count])


def divide(
    sentences: Sequence[Sentence], *, tail: int | None, fold_count: int | None, seed: int
) -> dict[str, list[Sentence]]:
    """Named parts: the tail as dev, folds for cross-validation, or else 80/10/10 at random."""
    if tail:
        _require(sentences, tail + 1)
        return {"train": list(sentences[:-tail]), "dev": list(sentences[-tail:])}
    parts: dict[str, list[Sentence]] = {}
    if fold_count:
        _require(sentences, fold_count)
        order = _shuffled(len(sentences), seed)
        for fold in range(fold_count):
            rest, test = _apart(sentences, order[fold::fold_count])
            parts |= {f"fold-{fold + 1}/train": rest, f"fold-{fold + 1}/test": test}
        return parts
    _require(sentences, 3)
    rest, test = hold_out(sentences, seed=seed)
    train, dev = hold_out(rest, seed=seed + 1, count=len(test))
    return {"train": train, "dev": dev, "test": test}
