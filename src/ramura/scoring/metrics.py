"""The metrics that scoring runs."""

from collections.abc import Sequence

from ramura.tasks.base.metric import Metric
from ramura.tasks.registry import TASKS


def metric_classes() -> Sequence[type[Metric]]:
    """In the order in which their results are printed."""
    return [task.metric for task in TASKS]
