"""Scores over many sentences. Every rate is a percentage."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ramura.scoring.compare import SentenceCounts


def percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0.0


@dataclass
class LabelScore:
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


@dataclass
class BracketScore(LabelScore):
    by_label: dict[str, LabelScore] = field(default_factory=dict)
    _exact: int = 0
    _crossings: Counter[int] = field(default_factory=Counter)

    def _add(self, counts: SentenceCounts) -> None:
        for name in ("matched", "gold", "predicted"):
            brackets = getattr(counts, name)
            setattr(self, name, getattr(self, name) + brackets.total())
            for bracket, count in brackets.items():
                score = self.by_label.setdefault(bracket.label, LabelScore())
                setattr(score, name, getattr(score, name) + count)
        self._exact += counts.gold == counts.predicted
        self._crossings[counts.crossing] += 1

    @property
    def exact_match(self) -> float:
        return percent(self._exact, self._crossings.total())

    @property
    def crossing(self) -> int:
        """Predicted brackets that cross a gold one."""
        return sum(crossing * count for crossing, count in self._crossings.items())

    def to_dict(self) -> dict[str, Any]:
        trees = self._crossings.total()
        labels = sorted(self.by_label, key=lambda label: (-self.by_label[label].gold, label))
        return {
            **super().to_dict(),
            "exact_match": self.exact_match,
            "crossing": self.crossing,
            "average_crossing": self.crossing / trees if trees else 0.0,
            "no_crossing": percent(self._crossings[0], trees),
            "two_or_less_crossing": percent(sum(self._crossings[n] for n in range(3)), trees),
            "by_label": {label: self.by_label[label].to_dict() for label in labels},
        }


@dataclass
class TagScore:
    correct: int = 0
    total: int = 0
    predicted: int | None = None
    """From raw text, how many words were tagged. A word cut wrongly has a wrong tag."""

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


@dataclass
class Scores:
    """``brackets`` is ``None`` unless both sides have trees; ``tags`` has the shared columns."""

    convention: str
    sentences: int = 0
    brackets: BracketScore | None = None
    tags: dict[str, TagScore] = field(default_factory=dict)
    cutoff: int | None = None
    within_cutoff: "Scores | None" = None
    """Under EVALB parameters, the same scores for sentences of at most ``cutoff`` words."""
    segmentation: dict[str, LabelScore] | None = None
    """From raw text, the scores of ``words`` and of ``sentences``."""

    def _add(self, counts: SentenceCounts, *, has_tree: bool) -> None:
        self.sentences += 1
        if has_tree:
            self.brackets = self.brackets or BracketScore()
            self.brackets._add(counts)
        for column, (correct, total) in counts.tags.items():
            score = self.tags.setdefault(column, TagScore())
            score.correct += correct
            score.total += total
        if self.within_cutoff and counts.length <= (self.cutoff or 0):
            self.within_cutoff._add(counts, has_tree=has_tree)

    def _restrict(self, columns: set[str], *, trees: bool) -> None:
        self.tags = {name: score for name, score in self.tags.items() if name in columns}
        self.brackets = self.brackets if trees else None
        if self.within_cutoff:
            self.within_cutoff._restrict(columns, trees=trees)

    def _headlines(self) -> dict[str, float]:
        figures = {"f1": self.brackets.f1} if self.brackets else {}
        return figures | {f"{name}_accuracy": score.accuracy for name, score in self.tags.items()}

    def to_dict(self) -> dict[str, Any]:
        result = {
            "convention": self.convention,
            "sentences": self.sentences,
            "brackets": self.brackets.to_dict() if self.brackets else None,
            "tags": {column: score.to_dict() for column, score in self.tags.items()},
        }
        if self.segmentation:
            result["segmentation"] = {name: s.to_dict() for name, s in self.segmentation.items()}
        if self.within_cutoff:
            result |= {"cutoff": self.cutoff, "within_cutoff": self.within_cutoff.to_dict()}
        return result
