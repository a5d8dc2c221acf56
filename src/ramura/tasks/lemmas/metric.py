"""Lemma accuracy, counted as UD's scorer counts it."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from ramura.data.layers import NO_TAG
from ramura.data.sentence import Sentence
from ramura.tasks.base.alignment import Alignment
from ramura.tasks.base.convention import Convention
from ramura.tasks.base.metric import Measures, Metric, Record, accuracy_rows
from ramura.tasks.base.metric_counts import Accuracy

_LEMMAS = attrgetter("lemmas")


@dataclass
class LemmaAccuracy(Accuracy):
    without_gold_lemma: int = 0
    """Words whose gold lemma is ``_``. Any answer is right for them."""

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"without_gold_lemma": self.without_gold_lemma}


def has_lemmas(sentence: Sentence) -> bool:
    return any(lemma != NO_TAG for lemma in sentence.lemmas or ())


def _gold_lemmas(sentence: Sentence) -> Sequence[str] | None:
    """A sentence with no lemmas is left out, unless it comes from UD, whose scorer counts it."""
    return sentence.lemmas or ((NO_TAG,) * len(sentence.words) if "upos" in sentence.tags else None)


def compared_lemmas(aligned: Alignment) -> tuple[Sequence[str | None], Sequence[str | None]]:
    """Each side's lemmas, with ``_`` on both where gold has it."""
    truths, answers = aligned.gold.values(_gold_lemmas), aligned.predicted.values(_LEMMAS)
    if NO_TAG in truths:
        blank = {word for word, gold in aligned.matches.items() if truths[gold] == NO_TAG}
        answers = [NO_TAG if word in blank else one for word, one in enumerate(answers)]
    return truths, answers


class LemmaMetric(Metric):
    key = "lemmas"

    def __init__(self, convention: Convention) -> None:
        super().__init__(convention)
        self._score = LemmaAccuracy()
        self._predicted = False

    def add(self, aligned: Alignment) -> None:
        if not any(map(_gold_lemmas, aligned.gold.sentences)):
            return
        self._predicted = self._predicted or any(map(has_lemmas, aligned.predicted.sentences))
        truths, answers = compared_lemmas(aligned)
        aligned.add_accuracy(self._score, truths, answers)
        if NO_TAG in truths:
            scored, _ = aligned.scored(truths)
            self._score.without_gold_lemma += sum(truths[word] == NO_TAG for word in scored)

    def result(self) -> LemmaAccuracy | None:
        score = self._score
        return score if self._predicted and score.total > score.without_gold_lemma else None

    def by_sentence(self) -> Measures:
        return {self.key: {"lemma_accuracy": self._score._by_sentence}}

    @classmethod
    def headlines(cls, record: Record) -> dict[str, float]:
        return {"lemma_accuracy": record["accuracy"]}

    @classmethod
    def rows(cls, record: Record) -> dict[str, float]:
        rows = accuracy_rows("lemma", record)
        if record["without_gold_lemma"]:
            rows["no gold lemma (counted right)"] = record["without_gold_lemma"]
        return rows


METRIC = LemmaMetric
