"""What the training words say of a word's lemma: its own readings, and those of words like it."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple
from unicodedata import normalize

from ramura.tasks.lemmas.lexicon import Lexicon, Reading

# Words are compared by this many of their last characters at most.
_LONGEST_ENDING = 10
# Of the scripts of the words with one ending, only so many are tried.
_SCRIPTS_TRIED = 12
# Shorter endings are consulted until less than this probability is left for them.
_LEAST_SHARE = 0.003
# A known word suggests its lemma if it starts with this many of the same characters;
# and with the second number, as strongly as it can.
_SHORTEST_STEM, _LONG_STEM = 3, 8
_LEMMA_ENDING = 3
_LAST_CHARACTER = "\U0010ffff"


class Evidence(NamedTuple):
    """The reasons to give a word one lemma."""

    same_tags: float
    """The log probability of the lemma among words that end alike and have the same tags."""
    any_tags: float
    """The same, whatever their tags."""
    stem: float
    """From 0 to 1, how much of its beginning the word shares with a known form of the lemma."""
    known: float
    """1 if training had the lemma in this word class."""
    ending: float
    """The log probability that a lemma of this word class ends so."""
    unchanged: float
    """1 if the lemma is the word itself."""
    seen: float
    """1 if the word had this lemma in training."""
    seen_with_tags: float
    """The logarithm of one more than the times that it had it with these tags."""


class Analogies:
    """A word's tags are a tuple with one for each of ``columns``. The first is its word class."""

    def __init__(self, lexicon: Lexicon, columns: Sequence[str]) -> None:
        self._lexicon, self._casing = lexicon, lexicon.casing
        self._tags = [
            tuple(dict(own).get(column, "") for column in columns) for own in lexicon.tags
        ]
        self._scripts_at = lru_cache(maxsize=50_000)(self._scripts_of_ending)

    def _letters(self, word: str) -> str:
        return normalize("NFD", self._casing.lower(word))

    def _backwards(self, word: str, tags: tuple[str, ...] | None) -> tuple[str, str]:
        """The two parts of a key that sorts a word next to others with its case and ending."""
        group = "*" if tags is None else "\t".join(tags)
        case = "A" if word[1:].isupper() else "C" if word[:1].isupper() else "a"
        return f"{group}\n{case}", f"{self._letters(word)[::-1]}\n"[:_LONGEST_ENDING]

    @cached_property
    def _by_ending(self) -> tuple[list[str], list[int]]:
        """Sorted keys, and the script of each. A reading is there with its tags and without."""
        found = sorted(
            ("".join(self._backwards(word, tags)), one.script)
            for word, readings in self._lexicon.words.items()
            for one in readings
            for tags in (self._tags[one.tags], None)
        )
        return [key for key, _ in found], [script for _, script in found]

    @cached_property
    def _readings(self) -> dict[str, list[Reading]]:
        """By the word's letters, whatever their case."""
        found: dict[str, list[Reading]] = {}
        for word, readings in self._lexicon.words.items():
            found.setdefault(self._letters(word), []).extend(readings)
        return found

    @cached_property
    def _by_beginning(self) -> list[str]:
        return sorted(self._readings)

    @cached_property
    def _lemmas(self) -> set[tuple[tuple[str, ...], str]]:
        """Each lemma after its word class."""
        readings = (one for own in self._lexicon.words.values() for one in own)
        return {(self._tags[one.tags][:1], one.lemma) for one in readings}

    @cached_property
    def _lemma_endings(self) -> dict[tuple[tuple[str, ...], str], Counter[str]]:
        """For a word class and a lemma's last letters, backwards: what comes before them."""
        found: dict[tuple[tuple[str, ...], str], Counter[str]] = {}
        endings = Counter((kind, _lemma_ending(lemma)) for kind, lemma in self._lemmas)
        for (kind, ending), times in endings.items():
            for size, letter in enumerate(ending):
                found.setdefault((kind, ending[:size]), Counter())[letter] += times
        return found

    def settled(self, word: str, tags: tuple[str, ...]) -> str | None:
        """The word's lemma, if training had the word with these tags and always gave it that."""
        readings = self._lexicon.words.get(word, ())
        lemmas = {one.lemma for one in readings if self._tags[one.tags] == tags}
        return lemmas.pop() if len(lemmas) == 1 else None

    def _scripts_of_ending(self, prefix: str) -> list[tuple[int, int]]:
        keys, scripts = self._by_ending
        own = scripts[bisect_left(keys, prefix) : bisect_left(keys, prefix + _LAST_CHARACTER)]
        return Counter(own).most_common(_SCRIPTS_TRIED)

    def _by_analogy(
        self, word: str, tags: tuple[str, ...] | None, made: dict[int, str | None]
    ) -> dict[str, float]:
        """Each lemma's probability, by Witten-Bell smoothing from the longest ending to none.

        ``made`` remembers the lemma that each script makes of the word.
        """
        (group, ending), keys = self._backwards(word, tags), self._by_ending[0]
        at = bisect_left(keys, group + ending)
        neighbours = keys[max(at - 1, 0) : at + 1]
        longest = max((_shared(key, group + ending) for key in neighbours), default=0)
        found: dict[str, float] = {}
        left = 1.0
        for size in range(longest - len(group), -1, -1):
            counts = []
            for script, times in self._scripts_at(group + ending[:size]):
                if script not in made:
                    made[script] = self._lexicon.scripts[script].apply(word, self._casing)
                if lemma := made[script]:
                    counts.append((lemma, times))
            if counts:
                left /= sum(times + 1 for _, times in counts)
                for lemma, times in counts:
                    found[lemma] = found.get(lemma, 0) + left * times
                if (left := left * len(counts)) < _LEAST_SHARE:
                    break
        return found

    def _by_stem(self, letters: str) -> dict[str, float]:
        """The lemmas of the known words that begin most like this one."""
        at, found = bisect_left(self._by_beginning, letters), dict[str, float]()
        for other in self._by_beginning[max(at - 2, 0) : at + 3]:
            shared = _shared(other, letters)
            for one in (
                self._readings[other] if shared >= _SHORTEST_STEM and other != letters else ()
            ):
                if (beyond := len(normalize("NFD", one.lemma)) - shared) <= 2:
                    strength = min(shared / _LONG_STEM, 1) * (0.6 if beyond > 0 else 1)
                    found[one.lemma] = max(found.get(one.lemma, 0), strength)
        return found

    def _ending(self, kind: tuple[str, ...], lemma: str) -> float:
        total, ending = 0.0, _lemma_ending(lemma)
        for size, letter in enumerate(ending):
            seen = self._lemma_endings.get((kind, ending[:size]))
            # Any letter has a chance of 0.03 where nothing is known.
            share = (seen[letter] + 0.03 * len(seen)) / (seen.total() + len(seen)) if seen else 0.03
            total += math.log(share)
        return total

    def candidates(
        self, word: str, tags: tuple[str, ...], others: Sequence[str]
    ) -> dict[str, Evidence]:
        """The lemmas that the word may have, ``others`` among them."""
        letters, made = self._letters(word), dict[int, str | None]()
        same, any_tags = (self._by_analogy(word, own, made) for own in (tags, None))
        stems, seen = self._by_stem(letters), dict[str, int]()
        for one in self._readings.get(letters, ()):
            times = one.times if self._tags[one.tags] == tags else 0
            seen[one.lemma] = seen.get(one.lemma, 0) + times
        return {
            lemma: Evidence(
                same_tags=math.log(same.get(lemma, 0) + _LEAST_SHARE),
                any_tags=math.log(any_tags.get(lemma, 0) + _LEAST_SHARE),
                stem=stems.get(lemma, 0),
                known=(tags[:1], lemma) in self._lemmas,
                ending=self._ending(tags[:1], lemma),
                unchanged=lemma == word,
                seen=lemma in seen,
                seen_with_tags=math.log1p(seen.get(lemma, 0)),
            )
            for lemma in dict.fromkeys((*seen, *same, *any_tags, *stems, *others, word))
        }


def _shared(one: str, other: str) -> int:
    """How many characters at their start two strings have in common."""
    for at, (own, theirs) in enumerate(zip(one, other, strict=False)):
        if own != theirs:
            return at
    return min(len(one), len(other))


def _lemma_ending(lemma: str) -> str:
    return f"{normalize('NFD', lemma)[::-1]}\n"[:_LEMMA_ENDING]
