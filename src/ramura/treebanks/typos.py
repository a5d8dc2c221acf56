"""Labels so rare, and so like a common one, that they may be slips."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

RARE = 3
_TIMES_COMMONER = 20


def likely_typos(counts: Counter[str]) -> Iterator[tuple[str, str]]:
    """Pairs of a rare name and the common one that it most resembles."""
    ranked = counts.most_common()
    common = [(name, count) for name, count in ranked if count >= _TIMES_COMMONER]
    for rare, count in ranked:
        if count <= RARE:
            alike = [
                name
                for name, times in common
                if times >= _TIMES_COMMONER * count and _resembles(rare.upper(), name.upper())
            ]
            if alike:
                yield rare, max(alike, key=lambda name: SequenceMatcher(None, rare, name).ratio())


def _resembles(rare: str, common: str) -> bool:
    """One slip of the hand apart, or the common name with a function tag run into it."""
    if len(common) < 2:
        return rare == common
    if rare.startswith(common):
        return True
    if len(rare) == len(common):
        differing = sum(mine != theirs for mine, theirs in zip(rare, common, strict=True))
        return len(rare) > 2 and (
            differing == 1 or (differing == 2 and sorted(rare) == sorted(common))
        )
    short, long = sorted((rare, common), key=len)
    return any(long[:at] + long[at + 1 :] == short for at in range(len(long)))
