"""What a model learns from and answers with, whichever back end runs it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ramura.document.sentence import Confidence
from ramura.structs.layout import LabelledSpan


@dataclass(frozen=True)
class Annotation:
    """A sentence's tags and spans as indices into the inventory. No tree is ``None``."""

    tags: list[list[int]]
    spans: list[LabelledSpan] | None
    confidence: Confidence | None = None
    functions: Sequence[LabelledSpan] = ()
    """For brackets and words, which count as spans of one: an index among the function tags."""
