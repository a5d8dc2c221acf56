"""What ``ramura.json`` says about a model."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainSerializer, PlainValidator, model_validator

from ramura.data.schemes.scheme import Scheme, TagLevel
from ramura.model.storage.trained_on import TrainedOn
from ramura.support.errors import UsageError
from ramura.support.settings import Count, Positive, Settings, Share
from ramura.tasks.base.task import Tasks
from ramura.tasks.registry import read_tasks

FORMAT_VERSION = 3


class Architecture(Settings):
    """The layers that all tasks share. See ``docs/training.md`` for each key."""

    pooling: Literal["first", "last", "mean"] = "mean"
    pool_after_layer: Count = 0
    # Letter features add about 3 points on unseen Romanian words.
    letter_width: Annotated[int, Field(ge=0, le=256, strict=True)] = 32
    context: Literal["none", "lstm", "variational_lstm", "attention"] = "lstm"
    context_layers: Annotated[int, Field(ge=1, le=8, strict=True)] = 2
    lstm_width: Annotated[int, Field(ge=0, multiple_of=2, strict=True)] = 0
    attention_width: Positive = 1024
    attention_heads: Positive = 8
    attention_head_width: Positive = 64
    attention_feed_forward: Positive = 2048
    head_width: Positive = 256
    dropout: Share = 0.15

    @model_validator(mode="after")
    def _halves_are_whole(self) -> Self:
        if self.attention_width % 4 or self.attention_head_width % 2:
            raise ValueError("attention_width must divide by 4, and attention_head_width by 2")
        if self.attention_feed_forward % 2:
            raise ValueError("attention_feed_forward must divide by 2")
        return self


class Fingerprint(Settings):
    size: int
    crc32: int


class HeadGraphs(Settings):
    """The names of a task's outputs in its graph, in order, and of its scorers' own graphs."""

    outputs: tuple[str, ...]
    scorers: tuple[str, ...] = ()
    holds_shared_layers: bool = True
    """If so, the graph takes one sentence at a time, and there is no graph of the shared layers."""


class Export(Settings):
    """How an ONNX model was made from a trained one."""

    int8: bool
    trimmed: bool
    heads: Mapping[str, HeadGraphs]
    encoder_cuts: tuple[int, ...] | None = None
    """The layers after which packed graphs end, but the last. ``None`` if they are not packed."""
    """By each task's ``key``."""


def _task_records(tasks: Tasks) -> dict[str, Any]:
    return {name: task.model_dump(mode="json") for name, task in tasks.items()}


class LearntTreebank(Settings):
    """All that decides how a model answers as one of its treebanks."""

    treebank: str
    number: int = 0
    """Its place among the model's treebanks. The main one has 0."""
    scheme: Scheme
    tasks: Annotated[Tasks, PlainValidator(read_tasks), PlainSerializer(_task_records)]
    dev_scores: Mapping[str, Any]


class Metadata(LearntTreebank):
    """A model, as it answers for one treebank. In a saved file, that is the main one."""

    format_version: int = FORMAT_VERSION
    ramura_version: str
    run: str
    """A digest of the recipe, scheme and data that trained the model."""
    encoder: str
    architecture: Architecture
    tag_level: TagLevel
    pieces: Mapping[str, Any]
    best_epoch: int
    other_treebanks: tuple[LearntTreebank, ...] = ()
    trained_on: TrainedOn = TrainedOn()
    export: Export | None = None
    files: Mapping[str, Fingerprint] = {}

    def treebanks(self) -> list[LearntTreebank]:
        own = {key: getattr(self, key) for key in LearntTreebank.model_fields}
        return [LearntTreebank.model_construct(**own), *self.other_treebanks]

    def every_task(self) -> Tasks:
        return Tasks.merged(one.tasks for one in self.treebanks())

    def answering_as(self, name: str | None) -> Self:
        """The same model, with the scheme, tasks and dev scores of the treebank ``name``."""
        if name is None:
            return self
        known = {one.treebank: one for one in self.treebanks()}
        if name not in known:
            raise UsageError(f"the model has no treebank '{name}'; it has {', '.join(known)}")
        chosen = known.pop(name)
        return self.model_copy(update={**dict(chosen), "other_treebanks": tuple(known.values())})
