"""Labels, tags, features and relations that may be typos of others."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from difflib import SequenceMatcher
from functools import cache
from itertools import pairwise, takewhile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from ramura.data.dependencies import Dependencies
from ramura.data.layers import FEATURES, LEMMAS, NO_TAG, Layer
from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.data.tree import Tree
from ramura.support.errors import Source
from ramura.support.settings import read_toml

_RARE = 3
_MOST_REPEATS = 50
_TIMES_COMMONER = 20
_TIMES_COMMONER_FOR_A_SLIP = 4
# A larger set spells out features, as MULTEXT-East's does, so its names differ by a letter.
# There a name is suspect only if two of its letters stand together in no other name.
_LARGEST_PLAIN_SET = 100
_POSITIONAL_LENGTH = 6
# A treebank is taken to follow UD if this share of its tags, or of its relations, are UD's.
_UNIVERSAL_SHARE = 0.9


class Typo(NamedTuple):
    """A layer's whole value, and what it may have been meant to be."""

    layer: str
    value: str
    meant: str


def values_of(layer: Layer) -> tuple[str, ...]:
    """The label of each bracket, the relation of each word, or the value of each word."""
    if isinstance(layer, Tree):
        return tuple(one.label for one in layer.brackets)
    return layer.relations if isinstance(layer, Dependencies) else layer


class Inventory:
    """Counts the values of each layer, and keeps the places of those that could be typos."""

    def __init__(self) -> None:
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.places: dict[tuple[str, str], list[Source]] = defaultdict(list)
        self._arcs: set[str] = set()

    def add(self, sentence: Sentence, source: Source) -> None:
        self._arcs.update(sentence.arc_layers())
        for name, layer in sentence.annotation().items():
            counts, values = self.counts[name], values_of(layer)
            counts.update(values)
            for value in values if name != LEMMAS else ():
                if counts[value] <= _MOST_REPEATS:
                    self.places[name, value].append(source)

    def typos(self, scheme: Scheme) -> Iterator[Typo]:
        # Lemmas, and tags that a scheme cuts into categories, differ by a letter on purpose.
        unchecked = {LEMMAS, scheme.class_column if scheme.category_length else None}
        for layer in [name for name in self.counts if name not in unchecked]:
            counts = self.counts[layer].copy()
            del counts[NO_TAG]
            if layer == FEATURES:
                found = _in_features(counts)
            elif layer in self._arcs:
                found = _in_relations(counts)
            else:
                found = _in_tags(counts)
            for value, meant in found.items():
                if counts[value] <= _MOST_REPEATS:
                    yield Typo(layer, value, meant)


@cache
def _universal() -> dict[str, list[str]]:
    """UD's names under ``upos``, ``relation`` and ``features``, and each feature's values."""
    table = read_toml(Path(__file__).with_name("universal.toml"))
    features = table.pop("features")
    return {key: text.split() for key, text in (table | features).items()} | {
        "features": [*features]
    }


def _in_closed_set(counts: Counter[str], known: Collection[str]) -> dict[str, str]:
    """If nearly all names are ``known``, one that is like a known name is a typo."""
    share = sum(counts[name] for name in known) / max(counts.total(), 1)
    found = dict(likely_typos(counts, known if share > 0.5 else ()))
    return _misspelt(counts, known) | found if share >= _UNIVERSAL_SHARE else found


def _misspelt(counts: Counter[str], known: Collection[str]) -> dict[str, str]:
    """The names that resemble a known name, and are rare or less common than it."""
    found = {}
    for name in (name for name in counts if name not in known):
        alike = [one for one in known if _resembles(name.upper(), one.upper(), with_suffix=False)]
        if alike and counts[name] <= max(_RARE, *(counts[one] for one in alike)):
            found[name] = _closest(name, alike, counts)
    return found


def _in_tags(counts: Counter[str]) -> dict[str, str]:
    """Long tags spell out features by position, so another letter in one place is no typo."""
    found = _in_closed_set(counts, _universal()["upos"])
    if counts and median(map(len, counts)) >= _POSITIONAL_LENGTH:
        return {a: b for a, b in found.items() if len(a) != len(b) or sorted(a) == sorted(b)}
    return found


def _in_relations(counts: Counter[str]) -> dict[str, str]:
    """The relation and its subtype are each checked."""
    parts = {whole: whole.partition(":") for whole in counts}
    relations, subtypes = Counter[str](), Counter[str]()
    for whole, (relation, _, subtype) in parts.items():
        relations[relation] += counts[whole]
        subtypes[subtype] += counts[whole]
    del subtypes[""]
    mended, endings = (
        _in_closed_set(relations, _universal()["relation"]),
        dict(likely_typos(subtypes)),
    )
    meant = {w: mended.get(r, r) + colon + endings.get(s, s) for w, (r, colon, s) in parts.items()}
    return {whole: one for whole, one in meant.items() if one != whole}


def _in_features(counts: Counter[str]) -> dict[str, str]:
    """Each feature's name is checked among the names, and its value among that feature's."""
    parts = {whole: [one.partition("=") for one in whole.split("|")] for whole in counts}
    values: dict[str, Counter[str]] = defaultdict(Counter)
    for whole, features in parts.items():
        for name, _, value in features:
            values[name].update(dict.fromkeys(value.split(","), counts[whole]))
    names = Counter({name: own.total() for name, own in values.items()})
    known = _universal()
    mended = _in_closed_set(names, known["features"])
    spelt = {}
    for name, own in values.items():
        usual = known[name] if name in known["features"] else ()
        slips = {a: b for a, b in _misspelt(own, usual).items() if own[b] or _is_slip(a, b)}
        spelt[name] = slips | dict(likely_typos(own, usual))

    def mend(name: str, equals: str, value: str) -> str:
        return (
            mended.get(name, name)
            + equals
            + ",".join(spelt[name].get(v, v) for v in value.split(","))
        )

    meant = {whole: "|".join(mend(*one) for one in features) for whole, features in parts.items()}
    return {whole: one for whole, one in meant.items() if one != whole}


def likely_typos(counts: Counter[str], known: Collection[str] = ()) -> Iterator[tuple[str, str]]:
    """Pairs of a rare name and the common one that it most resembles.

    A rare name is taken to be intended if it is ``known``, or is formed as other names are.
    """
    ranked = counts.most_common()
    usual = {name for name, count in ranked if count >= _TIMES_COMMONER}
    pair_counts = Counter(pair for name in counts for pair in set(pairwise(name)))
    is_large = len(counts) > _LARGEST_PLAIN_SET
    common = [pair for pair in ranked if pair[1] >= _TIMES_COMMONER_FOR_A_SLIP]
    for rare, count in ranked:
        if count > _RARE or rare in known:
            continue
        if is_large and all(pair_counts[pair] > 1 for pair in pairwise(rare)):
            continue
        alike = [
            name
            for name, times in common
            if times >= _TIMES_COMMONER_FOR_A_SLIP * count
            and _resembles(rare.upper(), name.upper(), with_suffix=not is_large)
            and (times >= _TIMES_COMMONER * count or (not is_large and _is_slip(rare, name)))
        ]
        if alike and not any(_is_regular(rare, name, usual) for name in alike):
            yield rare, _closest(rare, alike, counts)


def _closest(name: str, alike: list[str], counts: Mapping[str, int]) -> str:
    def likeness(other: str) -> tuple[bool, float, int]:
        return (
            sorted(name) == sorted(other),
            SequenceMatcher(None, name, other).ratio(),
            counts[other],
        )

    return max(alike, key=likeness)


def _is_slip(rare: str, common: str) -> bool:
    """For names that resemble each other: whether they have the same letters, in any case."""
    return len(common) > 2 and set(rare.upper()) == set(common.upper())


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
