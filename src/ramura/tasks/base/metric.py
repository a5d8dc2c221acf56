"""The contract between a task and scoring."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

from ramura.data.layers import NO_TAG
from ramura.data.sentence import Sentence
from ramura.support.results import Table
from ramura.tasks.base.alignment import Alignment
from ramura.tasks.base.convention import Convention
from ramura.tasks.base.metric_counts import Accuracy, BySentence

Record = Mapping[str, Any]
"""The JSON of a result."""
Measures = dict[str, dict[str, BySentence]]
"""For each layer, the counts behind each of its headline figures."""


class Metric(ABC):
    """Adds up one task's counts over aligned sentences. Each scoring makes a new instance.

    ``headlines``, ``rows`` and ``tables`` take the result's JSON, so they serve saved scores too.
    """

    key: ClassVar[str]
    """The attribute of ``Scores``, and the key of its JSON, that holds the result."""

    def __init__(self, convention: Convention) -> None:
        self.convention = convention

    @abstractmethod
    def add(self, aligned: Alignment) -> None:
        """Count some sentences. Either side may lack this task's annotation."""

    @abstractmethod
    def result(self) -> Any:
        """The score, or ``None`` if gold or the predictions never had this task's annotation."""

    def leave_out(self, layers: Collection[str]) -> None:  # noqa: B027
        """Give no measure that leans on these layers of the predictions."""

    def by_sentence(self) -> Measures:
        """Significance tests resample these counts, and the analyses cover these layers."""
        return {}

    @classmethod
    def to_json(cls, result: Any) -> Any:
        """By default, a result has ``to_dict``, is plain data, or is a mapping of such values."""
        if isinstance(result, Mapping):
            return {name: cls.to_json(part) for name, part in result.items()}
        return result.to_dict() if hasattr(result, "to_dict") else result

    @classmethod
    @abstractmethod
    def headlines(cls, record: Record) -> dict[str, float]:
        """The percentages that training logs and that export compares. Higher is better."""

    @classmethod
    def rows(cls, record: Record) -> dict[str, float]:
        """The lines of the printed summary, by name."""
        return {name.replace("_", " "): value for name, value in cls.headlines(record).items()}

    @classmethod
    def tables(cls, record: Record) -> dict[str, Table]:
        """Further tables by name, such as the scores by label."""
        return {}


class WordMetric(Metric):
    """The accuracy of the layer named ``key``, which gives each word one value."""

    def __init__(self, convention: Convention) -> None:
        super().__init__(convention)
        self._score = Accuracy()
        self._predicted = False

    def values(self, sentence: Sentence) -> Sequence[object] | None:
        """A value for each word, with ``None`` for one that is not annotated."""
        return [None if one == NO_TAG else one for one in sentence.word_layers().get(self.key, ())]

    def add(self, aligned: Alignment) -> None:
        answers = aligned.predicted.values(self.values)
        self._predicted |= any(answer is not None for answer in answers)
        aligned.add_accuracy(self._score, aligned.gold.values(self.values), answers)

    def result(self) -> Accuracy | None:
        return self._score if self._predicted and self._score.total else None

    def by_sentence(self) -> Measures:
        return {self.key: {f"{self.key}_accuracy": self._score._by_sentence}}

    @classmethod
    def headlines(cls, record: Record) -> dict[str, float]:
        return {f"{cls.key}_accuracy": record["accuracy"]}

    @classmethod
    def rows(cls, record: Record) -> dict[str, float]:
        return accuracy_rows(cls.key, record)


def accuracy_rows(name: str, record: Record) -> dict[str, float]:
    """The printed lines for the JSON of an ``Accuracy``."""
    f1 = {f"{name} F1": record["f1"]} if "f1" in record else {}
    return {f"{name} accuracy": record["accuracy"], **f1}


def label_table(heading: str, by_label: Record) -> Table:
    """A row for the JSON of each ``LabelScore``, with its name under ``heading``."""
    keys = ("gold", "predicted", "precision", "recall", "f1")
    rows = [(name, *(score[key] for key in keys)) for name, score in by_label.items()]
    return Table("", (heading, *keys[:-1], "F1"), rows)
