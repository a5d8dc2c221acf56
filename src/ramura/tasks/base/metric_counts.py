"""The two kinds of count that metrics keep. Every rate is a percentage."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

Counts = tuple[int, int, int]
"""How many items are matched, in gold, and predicted."""
BySentence = dict[int, Counts]
"""By the index of a gold sentence. A sentence with nothing to count may be absent."""


def percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0.0


@dataclass
class LabelScore:
    """Of items that gold and prediction may have in different numbers, such as brackets."""

    matched: int = 0
    gold: int = 0
    predicted: int = 0

    @property
    def precision(self) -> float:
        return percent(self.matched, self.predicted)

    @property
    def recall(self) -> float:
        return percent(self.matched, self.gold)

    @property
    def f1(self) -> float:
        return percent(2 * self.matched, self.gold + self.predicted)

    def to_dict(self) -> dict[str, Any]:
        names = ("precision", "recall", "f1", "matched", "gold", "predicted")
        return {name: getattr(self, name) for name in names}


def by_label(
    matched: Counter[str], gold: Counter[str], predicted: Counter[str]
) -> dict[str, LabelScore]:
    return {key: LabelScore(matched[key], gold[key], predicted[key]) for key in gold | predicted}


def total(scores: Iterable[LabelScore]) -> LabelScore:
    return LabelScore(
        *map(sum, zip(*((s.matched, s.gold, s.predicted) for s in scores), strict=True))
    )


def by_frequency(scores: Mapping[str, LabelScore]) -> dict[str, Any]:
    """The JSON of each label's score, with the commonest gold label first."""
    labels = sorted(scores, key=lambda label: (-scores[label].gold, label))
    return {label: scores[label].to_dict() for label in labels}


@dataclass
class Accuracy:
    """Of one answer for each gold word, such as a tag."""

    correct: int = 0
    total: int = 0
    predicted: int | None = None
    """From raw text, how many predicted words count. A word cut wrongly has a wrong answer."""
    _by_sentence: BySentence = field(default_factory=dict, compare=False, repr=False)

    @property
    def accuracy(self) -> float:
        return percent(self.correct, self.total)

    @property
    def f1(self) -> float:
        predicted = self.total if self.predicted is None else self.predicted
        return percent(2 * self.correct, self.total + predicted)

    def to_dict(self) -> dict[str, Any]:
        raw = {} if self.predicted is None else {"f1": self.f1, "predicted": self.predicted}
        return {"accuracy": self.accuracy, "correct": self.correct, "total": self.total, **raw}
