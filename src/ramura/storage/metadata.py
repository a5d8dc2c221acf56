"""What ``ramura.json`` says about a model."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ramura.schemes.scheme import Scheme, TagLevel
from ramura.settings import Positive, Settings, Share
from ramura.tasks.constituency.function_tags import Function

FORMAT_VERSION = 1


class Architecture(Settings):
    """The layers over the encoder. See ``docs/training.md`` for each key."""

    pooling: Literal["first", "last", "mean"] = "mean"
    letter_width: Annotated[int, Field(ge=0, le=256, strict=True)] = 0
    context: Literal["none", "lstm", "attention"] = "lstm"
    context_layers: Annotated[int, Field(ge=1, le=8, strict=True)] = 2
    attention_width: Positive = 1024
    attention_heads: Positive = 8
    attention_head_width: Positive = 64
    attention_feed_forward: Positive = 2048
    tag_head: Literal["linear", "mlp"] = "linear"
    span_head: Literal["endpoints", "contents", "difference"] = "endpoints"
    head_width: Positive = 256
    dropout: Share = 0.1
    span_dropout: Share = 0.0

    @model_validator(mode="after")
    def _halves_are_whole(self) -> Self:
        if self.attention_width % 4 or self.attention_head_width % 2:
            raise ValueError("attention_width must divide by 4, and attention_head_width by 2")
        if self.attention_feed_forward % 2:
            raise ValueError("attention_feed_forward must divide by 2")
        return self


class Segmentation(Settings):
    """What a treebank's text has shown, beside what the gap head learns. All is in lower case."""

    spaced_words: bool
    proclitics: tuple[str, ...]
    enclitics: tuple[str, ...]
    contractions: Mapping[str, tuple[str, ...]]
    """Tokens that stand for words which are not their parts."""
    abbreviations: tuple[str, ...] = ()
    """Words that end in a full stop, and never ended a sentence."""


class Inventory(Settings):
    """What a model can predict, in the order of its outputs."""

    tags: Mapping[str, tuple[str, ...]]
    chains: tuple[tuple[str, ...], ...] | None
    """The unary chains of labels, outermost first; ``None`` for a model that only tags."""
    segmentation: Segmentation | None = None
    functions: tuple[Function, ...] = ()
    """Labels and tags that take function tags, with each ending that they were seen with."""


class Temperatures(Settings):
    """What scores are divided by, before they are read as probabilities."""

    tags: Mapping[str, Annotated[float, Field(gt=0)]] = {}
    spans: Annotated[float, Field(gt=0)] = 1.0
    bracket_odds: tuple[float, float] = (1.0, 0.0)
    """The slope and shift that are then applied to the log odds of each bracket."""
    tree_odds: tuple[float, float] = (1.0, 0.0)


class Fingerprint(Settings):
    size: int
    crc32: int


class Export(Settings):
    """How an ONNX model was made from a trained one."""

    int8: bool
    trimmed: bool


class Metadata(Settings):
    format_version: int = FORMAT_VERSION
    ramura_version: str
    run: str
    """A digest of the recipe, scheme and data that trained the model."""
    encoder: str
    architecture: Architecture
    inventory: Inventory
    scheme: Scheme
    tag_level: TagLevel
    pieces: Mapping[str, Any]
    best_epoch: int
    dev_scores: Mapping[str, Any]
    temperatures: Temperatures = Temperatures()
    export: Export | None = None
    files: Mapping[str, Fingerprint] = {}
