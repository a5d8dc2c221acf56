"""Each gold word with its training frequency, and accuracy by that frequency."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ramura.analysis.answers import answers
from ramura.data.schemes.scheme import Scheme, WordClass
from ramura.data.sentence import Sentence
from ramura.support.errors import RamuraError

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


@dataclass(frozen=True)
class Lexicon:
    """How often each word type occurs in the training data."""

    counts: Counter[str]
    type_of: Callable[[str], str]

    @classmethod
    def of(cls, words: Mapping[str, int], scheme: Scheme, *, fold_case: bool) -> "Lexicon":
        def type_of(word: str) -> str:
            plain = scheme.spelling.plain(word)
            return plain.lower() if fold_case else plain

        counts: Counter[str] = Counter()
        for word, count in words.items():
            counts[type_of(word)] += count
        return cls(counts, type_of)

    def frequency(self, word: str) -> int:
        return self.counts[self.type_of(word)]


class Word(NamedTuple):
    """A gold word, with its gold and predicted tag or lemma."""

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


def choose_column(shared: Iterable[str], scheme: Scheme, asked: str | None) -> str | None:
    """The column asked for, or else the scheme's, or else the first that both sides have."""
    columns = list(shared)
    if asked and asked not in columns:
        have = ", ".join(columns) or "none"
        raise RamuraError(
            f"gold and predictions do not both have '{asked}' tags; they share {have}"
        )
    return asked or (scheme.class_column if scheme.class_column in columns else [*columns, None][0])


def tagged_words(
    gold: Sequence[Sentence],
    predicted: Sequence[Sentence],
    *,
    column: str,
    scheme: Scheme,
    lexicon: Lexicon,
) -> list[Word]:
    """The words that have a gold value in ``column``, which may also be ``LEMMAS``.

    The gold tag alone decides a word's class and category.
    """
    words = []
    for truth, guess in zip(gold, predicted, strict=True):
        class_tags = scheme.class_tags(truth)
        for answer in answers(truth, guess, column):
            form, tag = truth.words[answer.position], class_tags[answer.position]
            key, kind = lexicon.type_of(form), (scheme.word_class(tag), scheme.category(tag))
            words.append(Word(form, key, lexicon.counts[key], *kind, answer.gold, answer.predicted))
    return words


def class_counts(sentences: Iterable[Sentence], scheme: Scheme) -> dict[str, int]:
    tags = Counter(tag for one in sentences if one.tags for tag in scheme.class_tags(one))
    counts = dict.fromkeys(CLASSES["content_and_functional"] + CLASSES["punctuation"], 0)
    for tag, count in tags.items():
        counts[scheme.word_class(tag)] += count
    return {str(name): count for name, count in counts.items()}


def accuracy(correct: int, count: int) -> dict[str, Any]:
    return {
        "count": count,
        "correct": correct,
        "accuracy": 100 * correct / count if count else None,
    }


def frequency_bands(words: Sequence[Word]) -> dict[str, dict[str, dict[str, Any]]]:
    """The accuracy for each word class and band of frequencies; ``None`` if it has no words."""
    cells = Counter((word.word_class, min(word.frequency, 2), word.correct) for word in words)
    bands: dict[str, dict[str, dict[str, Any]]] = {name: {} for name in CLASSES}
    for name, members in CLASSES.items():
        for band, holds in BANDS.items():
            inside = [key for key in cells if key[0] in members and holds(key[1])]
            count = sum(cells[key] for key in inside)
            correct = sum(cells[key] for key in inside if key[2])
            bands[name][band] = accuracy(correct, count)
    return bands


def confusions(words: Sequence[Word], limit: int) -> list[dict[str, Any]]:
    """The commonest pairs of a gold value and a wrong one, each with its commonest words."""
    wrong: dict[tuple[str, str], list[Word]] = {}
    for word in words:
        if not word.correct:
            wrong.setdefault((word.gold, word.predicted), []).append(word)
    return [
        {
            "gold": gold,
            "predicted": predicted,
            "count": len(cases),
            "unseen": sum(word.frequency == 0 for word in cases),
            "examples": [form for form, _ in Counter(word.form for word in cases).most_common(3)],
        }
        for (gold, predicted), cases in sorted(wrong.items(), key=lambda x: -len(x[1]))[:limit]
    ]
