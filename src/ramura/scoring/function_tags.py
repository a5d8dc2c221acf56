"""Scoring function tags, such as the ``-SBJ`` of ``NP-SBJ``, which a scheme otherwise cuts off."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from ramura.data.schemes.scheme import Scheme, cut
from ramura.data.sentence import Sentence
from ramura.data.tree import Bracket, Tree
from ramura.support.results import Table
from ramura.tasks.base.alignment import Alignment, Side
from ramura.tasks.base.convention import Convention
from ramura.tasks.base.metric import Metric, Record, label_table
from ramura.tasks.base.metric_counts import by_frequency, by_label, total


def _functions(label: str, marks: str) -> list[str]:
    """In alphabetical order, and without indices: ``NP-TMP-SBJ-2`` has ``SBJ`` and ``TMP``."""
    ending = label[len(cut(label, marks)) :]
    parts = re.split(f"[{re.escape(marks)}]", ending) if ending else ()
    return sorted(part for part in parts if part and not part.isdecimal())


def clean_keeping_functions(raw: Sentence, scheme: Scheme) -> Sentence:
    """As ``scheme.clean``, but the phrases keep their function tags."""
    sentence, marks = scheme.keep_real_words(raw), scheme.cut_labels_at
    if sentence.tree is None:
        return scheme.clean(raw)
    brackets = tuple(
        Bracket(marks[0].join([label, *_functions(whole, marks)]), start, end)
        for whole, start, end in sentence.tree.brackets
        if (label := scheme.clean_label(whole)) is not None
    )
    return replace(scheme.clean(raw), tree=Tree(brackets, sentence.tree.wrapper), confidence=None)


class FunctionTagMetric(Metric):
    """As Blaheta and Charniak count them: on the brackets that are right but for these tags."""

    key = "function_tags"

    def __init__(self, convention: Convention) -> None:
        super().__init__(convention)
        self._counts = Counter[str](), Counter[str](), Counter[str]()

    def _marked(self, side: Side) -> dict[Bracket, Counter[str]]:
        marks, found = self.convention.function_marks, dict[Bracket, Counter[str]]()
        for first, sentence in side.numbered():
            for label, start, end in sentence.tree.brackets if sentence.tree else ():
                span = side.places[first + start][0], side.places[first + end - 1][1]
                bare = Bracket(cut(label, marks), *span)
                found.setdefault(bare, Counter()).update(_functions(label, marks))
        return found

    def add(self, aligned: Alignment) -> None:
        if self.convention.function_marks:
            gold, predicted = self._marked(aligned.gold), self._marked(aligned.predicted)
            for bracket in gold.keys() & predicted.keys():
                sides = gold[bracket] & predicted[bracket], gold[bracket], predicted[bracket]
                for counts, found in zip(self._counts, sides, strict=True):
                    counts.update(found)

    def result(self) -> dict[str, Any] | None:
        scores = by_label(*self._counts)
        return (
            total(scores.values()).to_dict() | {"by_tag": by_frequency(scores)} if scores else None
        )

    @classmethod
    def headlines(cls, record: Record) -> dict[str, float]:
        return {"function_tag_f1": record["f1"]}

    @classmethod
    def rows(cls, record: Record) -> dict[str, float]:
        counts = {"matched": "matched", "in gold": "gold", "predicted": "predicted"}
        rows = {f"function tags {name}": record[key] for name, key in counts.items()}
        return {"function tag F1": record["f1"], **rows}

    @classmethod
    def tables(cls, record: Record) -> dict[str, Table]:
        return {"function_tags": label_table("function tag", record["by_tag"])}
