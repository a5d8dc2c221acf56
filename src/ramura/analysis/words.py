"""Layers with a value for each word: accuracy by the word's training frequency, and confusions."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

from ramura.analysis.answers import answers
from ramura.data.schemes.scheme import Scheme, WordClass
from ramura.data.sentence import Sentence
from ramura.support.errors import RamuraError

MIN_WORDS = 10
"""A group of fewer words gets no estimate."""
CLASSES: dict[str, tuple[WordClass, ...]] = {
    "content": ("content",),
    "functional": ("functional",),
    "punctuation": ("punctuation",),
    "content_and_functional": ("content", "functional"),
}
BANDS: dict[str, Callable[[int], bool]] = {
    "0": lambda frequency: frequency == 0,
    "1": lambda frequency: frequency == 1,
    ">1": lambda frequency: frequency > 1,
    ">0": lambda frequency: frequency > 0,
    "all": lambda frequency: True,
}


class Word(NamedTuple):
    """A gold word, with its gold and predicted value in one layer."""

    form: str
    type: str
    frequency: int
    word_class: WordClass
    category: str
    gold: str
    predicted: str

    @property
    def correct(self) -> bool:
        return self.gold == self.predicted


class Lexicon:
    """How often each word type occurs in the training data."""

    def __init__(self, words: Mapping[str, int], scheme: Scheme, keep_case: bool) -> None:
        self._scheme, self._keep_case = scheme, keep_case
        self._counts: Counter[str] = Counter()
        for word, count in words.items():
            self._counts[self._type(word)] += count

    def _type(self, word: str) -> str:
        plain = self._scheme.spelling.plain(word)
        return plain if self._keep_case else plain.lower()

    def frequency(self, word: str) -> int:
        return self._counts[self._type(word)]

    def words(self, pairs: Iterable[tuple[Sentence, Sentence]], layer: str) -> list[Word]:
        """The words with a gold value in ``layer``. The gold tag decides class and category."""
        words, scheme = [], self._scheme
        for gold, predicted in pairs:
            class_tags = scheme.class_tags(gold)
            for one in answers(gold, predicted, layer):
                form, tag = gold.words[one.position], class_tags[one.position]
                key, kind = self._type(form), (scheme.word_class(tag), scheme.category(tag))
                words.append(Word(form, key, self._counts[key], *kind, one.gold, one.predicted))
        return words


@dataclass(frozen=True)
class Band:
    count: int
    correct: int
    accuracy: float | None


@dataclass(frozen=True)
class BandWithBaseline(Band):
    copying: float | None
    """The accuracy of giving each word as its own value."""


@dataclass(frozen=True)
class Confusion:
    gold: str
    predicted: str
    count: int


@dataclass(frozen=True)
class WordConfusion(Confusion):
    unseen: int
    examples: list[str]


@dataclass(frozen=True)
class WordFindings:
    """For a word layer that is not a tag column."""

    bands: dict[str, BandWithBaseline]
    confusions: list[WordConfusion]
    unseen_confusions: list[WordConfusion]


def choose_column(shared: Iterable[str], scheme: Scheme, asked: str | None) -> str | None:
    """The column asked for, or else the scheme's, or else the first that both sides have."""
    columns = list(shared)
    if asked and asked not in columns:
        have = ", ".join(columns) or "none"
        raise RamuraError(
            f"gold and predictions do not both have '{asked}' tags; they share {have}"
        )
    return asked or (scheme.class_column if scheme.class_column in columns else [*columns, None][0])


def class_counts(sentences: Iterable[Sentence], scheme: Scheme) -> dict[str, int]:
    tags = Counter(tag for one in sentences if one.tags for tag in scheme.class_tags(one))
    counts = dict.fromkeys(get_args(WordClass), 0)
    for tag, count in tags.items():
        counts[scheme.word_class(tag)] += count
    return counts


def _bands(outcomes: Iterable[tuple[int, bool]]) -> dict[str, Band]:
    """From each word's frequency, and whether it is right."""
    cells, bands = Counter(outcomes), {}
    for name, holds in BANDS.items():
        inside = {cell: count for cell, count in cells.items() if holds(cell[0])}
        count, correct = sum(inside.values()), sum(n for (_, right), n in inside.items() if right)
        bands[name] = Band(count, correct, 100 * correct / count if count else None)
    return bands


def bands_by_class(words: Sequence[Word]) -> dict[str, dict[str, Band]]:
    return {
        name: _bands((word.frequency, word.correct) for word in words if word.word_class in members)
        for name, members in CLASSES.items()
    }


def confusions(words: Iterable[Word], limit: int) -> list[WordConfusion]:
    """The commonest pairs of a gold value and a wrong one, each with its commonest words."""
    wrong: dict[tuple[str, str], list[Word]] = {}
    for word in words:
        if not word.correct:
            wrong.setdefault((word.gold, word.predicted), []).append(word)
    found = []
    for pair, cases in sorted(wrong.items(), key=lambda item: -len(item[1]))[:limit]:
        unseen = sum(word.frequency == 0 for word in cases)
        examples = [form for form, _ in Counter(word.form for word in cases).most_common(3)]
        found.append(WordConfusion(*pair, len(cases), unseen, examples))
    return found


def word_findings(words: Sequence[Word], limit: int) -> WordFindings:
    copied = _bands((word.frequency, word.form == word.gold) for word in words)
    bands = {
        name: BandWithBaseline(**vars(band), copying=copied[name].accuracy)
        for name, band in _bands((word.frequency, word.correct) for word in words).items()
    }
    unseen = (word for word in words if not word.frequency)
    return WordFindings(bands, confusions(words, limit), confusions(unseen, limit))
