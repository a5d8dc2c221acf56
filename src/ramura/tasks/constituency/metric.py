"""Bracket scores, counted as EVALB counts them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter, itemgetter
from typing import Any

from ramura.data.layers import TREE
from ramura.data.tree import Bracket, Span, unmatched
from ramura.support.results import Table
from ramura.tasks.base.alignment import Alignment, Side
from ramura.tasks.base.convention import Convention
from ramura.tasks.base.metric import Measures, Metric, Record, label_table
from ramura.tasks.base.metric_counts import (
    BySentence,
    LabelScore,
    by_frequency,
    by_label,
    percent,
    total,
)

_TREE = attrgetter(TREE)
_LABEL, _SPAN = itemgetter(0), itemgetter(1, 2)
_ROWS = {
    "F1": "f1",
    "precision": "precision",
    "recall": "recall",
    "exact match": "exact_match",
    "brackets matched": "matched",
    "brackets in gold": "gold",
    "brackets predicted": "predicted",
    "crossing brackets": "crossing",
    "crossing per sentence": "average_crossing",
    "sentences with no crossing": "no_crossing",
}
_ROWS_UNLESS_ZERO = {
    "no predicted tree (misses)": "without_predicted_tree",
    "no gold tree (not counted)": "without_gold_tree",
}


def _brackets(aligned: Alignment, side: Side, convention: Convention) -> list[Sequence[Bracket]]:
    """A side's brackets as they are compared, each under the gold sentence that it starts in."""
    if aligned.plain and convention.file is None:
        return [one.tree.brackets if one.tree else () for one in side.sentences]
    ends, deleted = aligned.sentence_ends(), convention.deleted_labels()
    found: list[list[Bracket]] = [[] for _ in aligned.gold.sentences]
    for first, sentence in side.numbered():
        if (tree := sentence.tree) is None or not sentence.words:
            continue
        brackets = tree.brackets
        if convention.file is not None and tree.wrapper is not None:
            brackets += (Bracket(tree.wrapper, 0, len(sentence.words)),)
        for label, start, end in brackets:
            label = convention.label(label)
            start, end = side.places[first + start][0], side.places[first + end - 1][1]
            if start < end and label not in deleted:
                bracket = Bracket(label if convention.labelled else "*", start, end)
                found[bisect_right(ends, start)].append(bracket)
    return list(found)


def count_crossing(gold: Iterable[Bracket], predicted: Collection[Bracket]) -> int:
    """How many predicted brackets overlap a gold one without either holding the other.

    Gold spans nest, so only the innermost one around each end of a bracket needs checking.
    """
    spans = set(map(_SPAN, gold))
    if spans.issuperset(map(_SPAN, predicted)):
        return 0
    unopened = sorted(spans, key=lambda span: (-span[0], span[1]))
    opened: list[Span] = []
    around: dict[int, Span] = {}
    for point in sorted({point for _, *span in predicted for point in span}):
        while unopened and unopened[-1][0] < point:
            opened.append(unopened.pop())
        while opened and opened[-1][1] <= point:
            opened.pop()
        if opened:
            around[point] = opened[-1]
    return sum(
        (start in around and around[start][1] < end) or (end in around and around[end][0] > start)
        for _, start, end in predicted
    )


@dataclass
class BracketScore(LabelScore):
    by_label: dict[str, LabelScore] = field(default_factory=dict)
    without_predicted_tree: int = 0
    """Sentences with a gold tree and no predicted one. Their gold brackets are misses."""
    without_gold_tree: int = 0
    """Sentences that the bracket scores leave out."""
    _exact: int = 0
    _crossings: Counter[int] = field(default_factory=Counter)

    @property
    def _trees(self) -> int:
        return self._crossings.total() + self.without_predicted_tree

    @property
    def exact_match(self) -> float:
        return percent(self._exact, self._trees)

    @property
    def crossing(self) -> int:
        """Predicted brackets that cross a gold one."""
        return sum(crossing * count for crossing, count in self._crossings.items())

    def to_dict(self) -> dict[str, Any]:
        return {
            **super().to_dict(),
            "exact_match": self.exact_match,
            "crossing": self.crossing,
            "average_crossing": self.crossing / max(self._crossings.total(), 1),
            "no_crossing": percent(self._crossings[0], self._trees),
            "two_or_less_crossing": percent(sum(self._crossings[n] for n in range(3)), self._trees),
            "without_predicted_tree": self.without_predicted_tree,
            "without_gold_tree": self.without_gold_tree,
            "by_label": by_frequency(self.by_label),
        }


class BracketMetric(Metric):
    key = "brackets"

    def __init__(self, convention: Convention) -> None:
        super().__init__(convention)
        self._score = BracketScore()
        self._labels: list[Counter[str]] = [Counter(), Counter(), Counter()]
        self._by_sentence: BySentence = {}
        self._any_parsed = False
        self._all_failed = True

    def add(self, aligned: Alignment) -> None:
        score, sentences = self._score, aligned.gold.sentences
        parsed = any(map(_TREE, aligned.predicted.sentences))
        self._any_parsed |= parsed
        self._all_failed &= aligned.failed
        if not any(map(_TREE, sentences)):
            score.without_gold_tree += len(sentences)
            return
        sides = (
            _brackets(aligned, one, self.convention) for one in (aligned.gold, aligned.predicted)
        )
        for at, (gold, predicted) in enumerate(zip(*sides, strict=True)):
            if not sentences[at].tree:
                score.without_gold_tree += 1
                continue
            missed, added = unmatched(gold, predicted)
            for labels, brackets in zip(self._labels, (gold, missed, added), strict=True):
                if brackets:
                    labels.update(map(_LABEL, brackets))
            counts = len(gold) - len(missed), len(gold), len(predicted)
            self._by_sentence[aligned.index + at] = counts
            if parsed:
                score._exact += not (missed or added)
                score._crossings[count_crossing(gold, added) if added else 0] += 1
            else:
                score.without_predicted_tree += 1

    def result(self) -> BracketScore | None:
        if not (self._score._trees and (self._any_parsed or self._all_failed)):
            return None
        gold, missed, added = self._labels
        labels = by_label(gold - missed, gold, gold - missed + added)
        return replace(self._score, **vars(total(labels.values())), by_label=labels)

    def by_sentence(self) -> Measures:
        return {TREE: {"f1": self._by_sentence}}

    @classmethod
    def headlines(cls, record: Record) -> dict[str, float]:
        return {"f1": record["f1"]}

    @classmethod
    def rows(cls, record: Record) -> dict[str, float]:
        rows = {name: record[key] for name, key in _ROWS_UNLESS_ZERO.items() if record.get(key)}
        return rows | {name: record[key] for name, key in _ROWS.items()}

    @classmethod
    def tables(cls, record: Record) -> dict[str, Table]:
        return {"labels": label_table("label", record["by_label"])}


METRIC = BracketMetric
