"""The result of scoring."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any

from ramura.scoring import tables
from ramura.scoring.other_layers import metric_classes
from ramura.support.results import Result, Table
from ramura.tasks.base.metric_counts import Accuracy, Counts, LabelScore

if TYPE_CHECKING:
    from ramura.tasks.constituency.metric import BracketScore


@dataclass(eq=False)
class Scores(Result):
    """Scores over many sentences. Every rate is a percentage.

    Each metric's result is an attribute, named as in ``to_dict``: ``brackets``, ``tags``,
    ``lemmas`` (as in ``lemmas.accuracy``) and ``dependencies`` (as in ``dependencies.las.f1``).
    It is ``None`` (``tags`` is empty) unless both sides have that annotation.
    """

    convention: str
    """How the scores were counted, in words."""
    sentences: int = 0
    """The number of gold sentences."""
    brackets: "BracketScore | None" = None
    """The scores of constituency trees, such as ``f1``, ``precision`` and ``recall``."""
    tags: dict[str, Accuracy] = field(default_factory=dict)
    """For each tag column, its ``accuracy``, ``correct`` and ``total``."""
    cutoff: int | None = None
    """Under EVALB parameters, their ``CUTOFF_LEN``."""
    within_cutoff: "Scores | None" = None
    """Under EVALB parameters, the same scores for sentences of at most ``cutoff`` words."""
    segmentation: dict[str, LabelScore] | None = None
    """From raw text, the scores of ``words``, ``sentences``, ``tokens``, ``multiword_tokens``."""
    _: KW_ONLY
    other_layers: dict[str, Any] = field(default_factory=dict)
    """The score of each of the sentences' ``other_layers``. By the layer's kind, it is like that
    of a tag column, of ``brackets`` or of ``dependencies``."""
    failed: int = 0
    """Sentences with no usable prediction. They count as misses."""
    skipped: int | None = None
    """From the command ``evaluate``: the gold sentences that ``--skip-invalid`` left out."""
    copied: tuple[str, ...] = ()
    """Layers that are not scored, because ``predict`` copied them from its input."""
    evalb: "Scores | None" = None
    """Under EVALB parameters, if EVALB would skip some sentences: the scores of the others."""
    trained_on: int = 0
    """From ``evaluate``: how many of the gold sentences are in the model's training data."""
    unseen: "Scores | None" = None
    """If some but not all of them are: the scores of the others."""
    by_sentence: dict[str, list[Counts]] = field(default_factory=dict, repr=False)
    """For each headline figure, such as ``f1`` or ``las``, the matched, gold and predicted
    counts of each gold sentence. The figure is the F1 of their sums."""
    _measures: dict[str, list[str]] = field(default_factory=dict, repr=False)
    """For each layer that was scored, its keys in ``by_sentence``."""

    def __getattr__(self, name: str) -> Any:
        if any(metric.key == name for metric in metric_classes()):
            return None
        raise AttributeError(f"'Scores' object has no attribute {name!r}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scores) and self.to_dict() == other.to_dict()

    def _headlines(self) -> dict[str, float]:
        return tables.headlines(self.to_dict())

    def to_dict(self) -> dict[str, Any]:
        """The JSON that ``ramura score --json`` prints."""
        record = {"convention": self.convention, "sentences": self.sentences}
        record |= {"failed": self.failed, "brackets": None, "tags": {}}
        for metric in metric_classes():
            if (result := getattr(self, metric.key)) not in (None, {}):
                record[metric.key] = metric.to_json(result)
        if self.skipped is not None:
            record["skipped"] = self.skipped
        if self.copied:
            record["copied"] = list(self.copied)
        if self.within_cutoff:
            record |= {"cutoff": self.cutoff, "within_cutoff": self.within_cutoff.to_dict()}
        if self.trained_on:
            record |= {
                "trained_on": self.trained_on,
                "unseen": self.unseen and self.unseen.to_dict(),
            }
        if self.evalb:
            record["evalb"] = self.evalb.to_dict()
        return record

    @property
    def tables(self) -> dict[str, Table]:
        """The printed tables by name. ``pandas.DataFrame`` takes each as it is.

        There is always ``summary``; trees add ``labels``, and dependencies add ``relations``.
        """
        return tables.tables(self.to_dict())

    def _blocks(self) -> Iterable[str | Table]:
        return tables.blocks(self.to_dict())
