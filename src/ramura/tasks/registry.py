"""The tasks that Ramura knows. They annotate in this order."""

import os
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from ramura.support.errors import RamuraError, UsageError
from ramura.tasks.base.metric import Metric
from ramura.tasks.base.prediction import Request
from ramura.tasks.base.task import Task, Tasks, WordTask

# Each package has a module `task` that names its class TASK, and a module `metric` that names its
# METRIC. They are imported on first use, so that scoring starts without numpy.
PACKAGES = [
    "ramura.tasks.segmentation",
    "ramura.tasks.tagging",
    "ramura.tasks.constituency",
    "ramura.tasks.lemmas",
    "ramura.tasks.dependencies",
]


def task_classes() -> list[type[Task]]:
    return [import_module(f"{package}.task").TASK for package in PACKAGES]


def metric_classes() -> list[type[Metric]]:
    return [import_module(f"{package}.metric").METRIC for package in PACKAGES]


def read_tasks(records: Mapping[str, Any]) -> Tasks:
    """A model's tasks, from their records in ``ramura.json``."""
    known = {kind.name: kind for kind in task_classes()}
    if unknown := set(records) - set(known):
        raise RamuraError(f"the model has learnt {min(unknown)}. Upgrade Ramura to use it")
    return Tasks({n: kind.model_validate(records[n]) for n, kind in known.items() if n in records})


def with_lexicon(tasks: Tasks, path: str | os.PathLike[str]) -> Tasks:
    """The tasks, with their lemmas overridden by a user's file of forms, tags and lemmas."""
    known: Any = tasks
    if "lemmas" not in known:
        raise UsageError("a lexicon overrides lemmas, and this model has not learnt any")
    columns = known["tagging"].tags.values() if "tagging" in known else ()
    return Tasks({**tasks, "lemmas": known["lemmas"].with_lexicon(path, set().union(*columns))})


def check_request(tasks: Tasks, request: Request) -> None:
    """Raise ``UsageError`` if a model with these tasks cannot give what is asked."""
    kind: Any
    for kind in task_classes():
        if issubclass(kind, WordTask):
            kind.check(tasks.get(kind.name), request)
