"""The parser's recipe keys. ``docs/training.md`` explains each."""

from typing import Annotated, Literal

from pydantic import Field

from ramura.support.settings import Amount, Settings, Share

SpanLoss = Literal["margin", "cross_entropy", "treecrf"]


class ConstituencyOptions(Settings):
    parse: bool = True
    span_head: Literal["endpoints", "contents", "difference"] = "endpoints"
    span_dropout: Share = 0.0
    span_loss: SpanLoss = "cross_entropy"
    function_loss_weight: Amount = 0.0
    phrase_swaps: Annotated[float, Field(ge=0, le=1)] = 0.0
