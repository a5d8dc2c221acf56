"""The metrics that scoring runs."""

from collections.abc import Sequence

from ramura.tasks.base.metric import Metric
from ramura.tasks.constituency.metric import BracketMetric
from ramura.tasks.dependencies.metric import DependencyMetric
from ramura.tasks.lemmas.metric import LemmaMetric
from ramura.tasks.segmentation.metric import SegmentationMetric
from ramura.tasks.tagging.metric import TagMetric


def metric_classes() -> Sequence[type[Metric]]:
    """In the order in which their results are printed."""
    return SegmentationMetric, BracketMetric, TagMetric, LemmaMetric, DependencyMetric
