"""Every gold word with its training frequency and whether it was tagged rightly."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ramura.document.sentence import Sentence, is_tagged
from ramura.errors import RamuraError
from ramura.schemes.scheme import Scheme, WordClass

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
    """How often each word type stands in the training data."""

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
    """The words that have a gold tag. The gold tag alone decides class and category."""
    words = []
    for truth, answer in zip(gold, predicted, strict=True):
        if column not in truth.tags:
            continue
        rows = truth.words, scheme.class_tags(truth), truth.tags[column], answer.column(column)
        for form, class_tag, tag, guess in zip(*rows, strict=True):
            if is_tagged(column, tag):
                key = lexicon.type_of(form)
                kind = scheme.word_class(class_tag), scheme.category(class_tag)
                words.append(Word(form, key, lexicon.counts[key], *kind, tag, guess))
    return words


def class_counts(sentences: Iterable[Sentence], scheme: Scheme) -> dict[str, int]:
    tags = Counter(tag for one in sentences if one.tags for tag in scheme.class_tags(one))
    counts = dict.fromkeys(CLASSES["content_and_functional"] + CLASSES["punctuation"], 0)
    for tag, count in tags.items():
        counts[scheme.word_class(tag)] += count
    return {str(name): count for name, count in counts.items()}


def frequency_bands(words: Sequence[Word]) -> dict[str, dict[str, dict[str, Any]]]:
    """For each word class and band: count, correct, and accuracy, which is ``None`` of nothing."""
    cells = Counter((word.word_class, min(word.frequency, 2), word.correct) for word in words)
    bands: dict[str, dict[str, dict[str, Any]]] = {name: {} for name in CLASSES}
    for name, members in CLASSES.items():
        for band, holds in BANDS.items():
            inside = [key for key in cells if key[0] in members and holds(key[1])]
            count = sum(cells[key] for key in inside)
            correct = sum(cells[key] for key in inside if key[2])
            accuracy = 100 * correct / count if count else None
            bands[name][band] = {"count": count, "correct": correct, "accuracy": accuracy}
    return bands


def tag_confusions(words: Sequence[Word], limit: int) -> list[dict[str, Any]]:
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
