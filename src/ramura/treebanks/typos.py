"""Rare labels and tags that may be typos of common ones."""

from collections import Counter
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from itertools import pairwise, takewhile

RARE = 3
_TIMES_COMMONER = 20
# A larger set spells out features, as MULTEXT-East's does, so its names differ by a letter.
# There a name is suspect only if two of its letters stand together in no other name.
_LARGEST_PLAIN_SET = 100


def likely_typos(counts: Counter[str]) -> Iterator[tuple[str, str]]:
    """Pairs of a rare name and the common one that it most resembles.

    A rare name that is formed as the treebank's other names are is taken to be intended.
    """
    ranked = counts.most_common()
    common = {name: count for name, count in ranked if count >= _TIMES_COMMONER}
    pair_counts = Counter(pair for name in counts for pair in set(pairwise(name)))
    is_large = len(counts) > _LARGEST_PLAIN_SET
    for rare, count in ranked:
        if count > RARE or (is_large and all(pair_counts[pair] > 1 for pair in pairwise(rare))):
            continue
        alike = [
            name
            for name, times in common.items()
            if times >= _TIMES_COMMONER * count
            and _resembles(rare.upper(), name.upper(), with_suffix=not is_large)
        ]
        if alike and not any(_is_regular(rare, name, common) for name in alike):
            yield rare, max(alike, key=lambda name: SequenceMatcher(None, rare, name).ratio())


def _is_regular(rare: str, common: str, names: Collection[str]) -> bool:
    """Whether two other names differ in the same way: QVP is to VP as QNP is to NP."""
    start = _same_start(rare, common)
    end = _same_start(rare[start:][::-1], common[start:][::-1])
    old, new = common[start : len(common) - end], rare[start : len(rare) - end]
    for name in names:
        at = start if end else len(name) - len(old)
        changed = name[:at] + new + name[at + len(old) :]
        if at >= 0 and name.startswith(old, at) and changed in names:
            return True
    return False


def _same_start(one: str, other: str) -> int:
    return len(list(takewhile(bool, map(str.__eq__, one, other))))


def _resembles(rare: str, common: str, *, with_suffix: bool) -> bool:
    """One keystroke apart, or the common name with a function tag run into it: NPSBJ."""
    if len(common) < 2:
        return rare == common
    if rare == common or (with_suffix and rare.startswith(common) and rare.isalnum()):
        return True
    if len(rare) == len(common):
        differing = sum(mine != theirs for mine, theirs in zip(rare, common, strict=True))
        return len(rare) > 2 and (
            differing == 1 or (differing == 2 and sorted(rare) == sorted(common))
        )
    short, long = sorted((rare, common), key=len)
    return any(long[:at] + long[at + 1 :] == short for at in range(len(long)))
