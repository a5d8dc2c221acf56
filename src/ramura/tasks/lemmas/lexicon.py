"""The words that a model saw in training, each with its tags and lemmas."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple, Self

from ramura.data.subwords.spelling import usual_letters
from ramura.support.settings import Settings
from ramura.tasks.lemmas.scripts import Casing, Script, case_pairs, script_for

Tags = tuple[tuple[str, str], ...]
"""A word's tags, each after its column's name."""
Occurrences = Counter[tuple[str, Tags, str]]
"""How often each word had these tags and this lemma."""


class Reading(NamedTuple):
    """One way in which a word was annotated. ``tags`` and ``script`` index the lexicon's lists."""

    lemma: str
    times: int = 1
    tags: int = 0
    script: int = 0


class Lexicon(Settings):
    """Everything is sorted, so that nothing shows the order of the training text."""

    words: Mapping[str, tuple[Reading, ...]]
    tags: tuple[Tags, ...] = ((),)
    scripts: tuple[Script, ...] = ()
    case_pairs: Mapping[str, str] = {}

    @classmethod
    def of(cls, seen: Occurrences) -> Self:
        pairs = case_pairs({(word, lemma) for word, _, lemma in seen})
        casing = Casing(pairs)
        script_of = {(word, lemma): script_for(word, lemma, casing) for word, _, lemma in seen}
        tags, scripts = sorted({own for _, own, _ in seen}), sorted(set(script_of.values()))
        tag_at, script_at = ({one: at for at, one in enumerate(own)} for own in (tags, scripts))
        words: dict[str, tuple[Reading, ...]] = {}
        for word, own, lemma in sorted(seen, key=lambda key: (key[0], -seen[key], key)):
            script = script_at[script_of[word, lemma]]
            reading = Reading(lemma, seen[word, own, lemma], tag_at[own], script)
            words[word] = (*words.get(word, ()), reading)
        return cls(words=words, tags=tuple(tags), scripts=tuple(scripts), case_pairs=pairs)

    def occurrences(self) -> Occurrences:
        return Counter(
            {
                (word, self.tags[one.tags], one.lemma): one.times
                for word, readings in self.words.items()
                for one in readings
            }
        )

    def respelt(self, word: str) -> tuple[str, dict[int, int]]:
        """The word in the letters that training used, as ``ț`` for ``ţ``.

        The table is for ``str.translate``, and gives its lemma the word's own letters back.
        """
        usual = word.translate(self._usual_letters)
        if usual == word or word in self.words:
            return word, {}
        return usual, {new: old for old, new in self._usual_letters.items()}

    @cached_property
    def _usual_letters(self) -> dict[int, int]:
        return {ord(old): ord(new) for old, new in usual_letters(self.words).items()}

    @cached_property
    def casing(self) -> Casing:
        return Casing(self.case_pairs)
