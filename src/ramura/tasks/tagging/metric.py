"""The accuracy of each tag column."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from operator import methodcaller
from typing import Any

from ramura.data.layers import FEATURES, NO_TAG, is_filled
from ramura.data.sentence import Sentence
from ramura.tasks.base.alignment import Alignment
from ramura.tasks.base.convention import Convention
from ramura.tasks.base.metric import Measures, Metric, Record, accuracy_rows
from ramura.tasks.base.metric_counts import Accuracy, percent

# The features that UD's scorer compares. It ignores all others, and layers such as Number[psor].
_UNIVERSAL = frozenset(
    "Abbr Animacy Aspect Case Definite Degree Evident Foreign Gender Mood NumType Number Person "  # noqa: SIM905
    "Polarity Polite Poss PronType Reflex Tense VerbForm Voice".split()
)


@lru_cache(maxsize=1 << 14)
def universal_features(features: str | None) -> str:
    """The features as UD's scorer compares them: the universal ones, sorted, or else ``_``."""
    kept = (one for one in (features or "").split("|") if one.partition("=")[0] in _UNIVERSAL)
    return "|".join(sorted(kept)) or NO_TAG


@lru_cache(maxsize=1 << 14)
def sorted_features(features: str) -> str:
    return "|".join(sorted(features.split("|")))


@dataclass
class FeatureAccuracy(Accuracy):
    """Of the universal features."""

    all_correct: int = 0
    """Words whose other features are right too."""

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"all_features": percent(self.all_correct, self.total)}


class TagMetric(Metric):
    key = "tags"

    def __init__(self, convention: Convention) -> None:
        super().__init__(convention)
        self._scores: dict[str, Accuracy] = defaultdict(Accuracy)
        self._universal = FeatureAccuracy()
        self._gold_has_universal = False
        self._gold_columns: set[str] = set()
        self._predicted_columns: set[str] = set()

    def add(self, aligned: Alignment) -> None:
        gold, predicted, raw = aligned.gold, aligned.predicted, aligned.raw
        columns: dict[str, object] = {}
        for sentence in gold.sentences:
            columns |= sentence.tags
            _note_filled(self._gold_columns, sentence)
        for sentence in predicted.sentences:
            if raw:
                self._predicted_columns.update(sentence.tags)
            _note_filled(self._predicted_columns, sentence)
        if raw and "upos" in columns:
            columns = dict.fromkeys(("upos", "xpos", FEATURES)) | columns
        for column in columns:
            truths = gold.values(partial(_gold_tags, column, raw))
            answers = predicted.values(methodcaller("column", column))
            if column != FEATURES:
                form = self.convention.tag if self.convention.file else None
                aligned.add_accuracy(self._scores[column], truths, answers, form)
                continue
            aligned.add_accuracy(self._scores[column], truths, answers, sorted_features)
            aligned.add_accuracy(self._universal, truths, answers, universal_features)
            if not self._gold_has_universal:
                self._gold_has_universal = any(universal_features(one) != NO_TAG for one in truths)

    def result(self) -> dict[str, Accuracy] | None:
        shared = self._gold_columns & self._predicted_columns
        scores = {column: score for column, score in self._scores.items() if column in shared}
        # Features in another notation have no universal part, which would always be right.
        if FEATURES in scores and self._gold_has_universal:
            self._universal.all_correct = scores[FEATURES].correct
            scores[FEATURES] = self._universal
        return scores or None

    def by_sentence(self) -> Measures:
        scores = self.result() or {}
        return {name: {f"{name}_accuracy": score._by_sentence} for name, score in scores.items()}

    @classmethod
    def headlines(cls, record: Record) -> dict[str, float]:
        return {f"{column}_accuracy": score["accuracy"] for column, score in record.items()}

    @classmethod
    def rows(cls, record: Record) -> dict[str, float]:
        rows: dict[str, float] = {}
        for column, score in record.items():
            rows |= accuracy_rows(column, score)
            if score.get("all_features", score["accuracy"]) != score["accuracy"]:
                rows[f"{column} accuracy, non-universal too"] = score["all_features"]
        return rows


def _gold_tags(column: str, raw: bool, sentence: Sentence) -> Sequence[str | None] | None:
    """``None`` for a word that is not scored. UD's scorer takes ``_`` as a tag like any other."""
    if raw and "upos" in sentence.tags:
        return sentence.column(column)
    tags = sentence.tags.get(column, ())
    return (
        [None if tag == NO_TAG else tag for tag in tags]
        if column != FEATURES and NO_TAG in tags
        else tags
    )


def _note_filled(columns: set[str], sentence: Sentence) -> None:
    """Add the tag columns that hold something other than ``_``."""
    if not columns.issuperset(sentence.tags):
        columns.update(name for name, tags in sentence.tags.items() if is_filled(tags))


METRIC = TagMetric
