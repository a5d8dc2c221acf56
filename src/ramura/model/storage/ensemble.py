"""One model, or several that can answer together."""

import os
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from ramura.model.storage import store
from ramura.model.storage.hub import model_folder
from ramura.model.storage.metadata import Metadata
from ramura.support.errors import InputError, UsageError
from ramura.tasks.base.task import Tasks

ModelName = str | os.PathLike[str]


class Member(NamedTuple):
    folder: Path
    metadata: Metadata


def read_members(
    models: ModelName | Sequence[ModelName], treebank: str | None = None
) -> list[Member]:
    """They may differ in encoder and heads, but not in what they predict."""
    names = [models] if isinstance(models, str | os.PathLike) else models
    if not names:
        raise UsageError("give at least one model")
    first, *others = (
        Member(path, store.read_metadata(path).answering_as(treebank))
        for path in map(model_folder, names)
    )
    for other in others:
        if _answers(other.metadata) != _answers(first.metadata):
            cause = (
                f"its tags or labels are not those of {first.folder}. The models of an ensemble "
                "must be trained on the same files, with the same --dev and scheme"
            )
            raise InputError(str(other.folder), None, cause)
    return [first, *others]


def _answers(metadata: Metadata) -> object:
    return {task.name: task.labels() for task in metadata.tasks.annotators}, metadata.tag_level


def shared_tasks(members: Sequence[Member]) -> Tasks:
    """The first model's tasks, with all the models' calibrations and their mean."""
    tasks = Tasks(members[0].metadata.tasks)
    for task in tasks.annotators if members[1:] else ():
        each = tuple(member.metadata.tasks[task.name].calibration for member in members)
        means = {key: mean(one[key] for one in each if key in one) for key in task.calibration}
        tasks[task.name] = task.model_copy(update={"calibration": means, "ensemble": each})
    return tasks
