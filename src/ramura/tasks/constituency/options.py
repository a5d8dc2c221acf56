"""The parser's recipe keys. ``docs/training.md`` explains each."""

from typing import Annotated, Literal

from pydantic import Field

from ramura.support.settings import Amount, Settings, Share

SpanLoss = Literal["margin", "cross_entropy", "treecrf"]


class ConstituencyOptions(Settings):
    parse: bool = True
    span_head: Literal["endpoints", "contents", "difference"] = "contents"
    span_dropout: Share = 0.2
    # On dev, the three span losses are within a point of each other, with TreeCRF ahead.
    span_loss: SpanLoss = "treecrf"
    function_loss_weight: Amount = 0.5
    phrase_swaps: Annotated[float, Field(ge=0, le=1)] = 0.5
