"""The tasks that Ramura knows. They annotate in this order."""

from collections.abc import Mapping
from typing import Any

from ramura.errors import RamuraError
from ramura.tasks.base.prediction import Request
from ramura.tasks.base.task import Task, Tasks, WordTask
from ramura.tasks.constituency.task import Constituency
from ramura.tasks.dependencies.task import DependencyParsing
from ramura.tasks.lemmas.task import Lemmatization
from ramura.tasks.segmentation.task import Segmentation
from ramura.tasks.tagging.task import Tagging

TASKS: list[type[Task]] = [
    Segmentation,
    Tagging,
    Constituency,
    Lemmatization,
    DependencyParsing,
]


def read_tasks(records: Mapping[str, Any]) -> Tasks:
    """A model's tasks, from their records in ``ramura.json``."""
    known = {kind.name: kind for kind in TASKS}
    if unknown := set(records) - set(known):
        raise RamuraError(f"the model has learnt {min(unknown)}. Upgrade Ramura to use it")
    return Tasks({n: kind.model_validate(records[n]) for n, kind in known.items() if n in records})


def check_request(tasks: Tasks, request: Request) -> None:
    """Raise ``UsageError`` if a model with these tasks cannot give what is asked."""
    kind: Any
    for kind in TASKS:
        if issubclass(kind, WordTask):
            kind.check(tasks.get(kind.name), request)
