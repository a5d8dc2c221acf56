"""One model, or several that can answer together."""

import os
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from ramura.errors import InputError, UsageError
from ramura.storage import store
from ramura.storage.hub import model_folder
from ramura.storage.metadata import Metadata, Temperatures

ModelName = str | os.PathLike[str]


class Member(NamedTuple):
    folder: Path
    metadata: Metadata


def read_members(models: ModelName | Sequence[ModelName]) -> list[Member]:
    """They may differ in encoder and heads, but not in what they predict."""
    names = [models] if isinstance(models, str | os.PathLike) else models
    if not names:
        raise UsageError("give at least one model")
    first, *others = (Member(path, store.read_metadata(path)) for path in map(model_folder, names))
    for other in others:
        if _answers(other.metadata) != _answers(first.metadata):
            cause = (
                f"its tags or labels are not those of {first.folder}. The models of an ensemble "
                "must be trained on the same files, with the same --dev and scheme"
            )
            raise InputError(str(other.folder), None, cause)
    return [first, *others]


def _answers(metadata: Metadata) -> object:
    return list(metadata.inventory.tags.items()), metadata.inventory.chains, metadata.tag_level


def mean_temperatures(members: Sequence[Member]) -> Temperatures:
    known = [member.metadata.temperatures for member in members]
    return Temperatures(
        tags={name: mean(one.tags.get(name, 1) for one in known) for name in known[0].tags},
        spans=mean(one.spans for one in known),
        bracket_odds=_mean_pair([one.bracket_odds for one in known]),
        tree_odds=_mean_pair([one.tree_odds for one in known]),
    )


def _mean_pair(pairs: Sequence[tuple[float, float]]) -> tuple[float, float]:
    return mean(first for first, _ in pairs), mean(second for _, second in pairs)
