"""The settings of a pre-training run."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from ramura.support.settings import Count, Positive, Rate, Share
from ramura.training.engine.settings import Optimization

_SHAPE = ("vocabulary", "lowercase", "layers", "width", "heads", "positions")


class PretrainingRecipe(Optimization):
    """See ``docs/training.md`` for each key. The default shape is CoRoLa BERT's."""

    encoder: str | None = None
    vocabulary: Annotated[int, Field(ge=50, strict=True)] = 30_000
    lowercase: bool = False
    layers: Positive = 4
    width: Positive = 256
    heads: Positive = 4
    positions: Annotated[int, Field(ge=8, le=512, strict=True)] = 256

    mask_share: Annotated[float, Field(gt=0, lt=1)] = 0.15
    batch_pieces: Positive = 2048
    rate: Rate = 5e-4
    patience: Count = 0
    beta2: Share = 0.98

    @model_validator(mode="before")
    @classmethod
    def _adapting_keeps_the_shape(cls, values: Any) -> Any:
        if not values.get("encoder"):
            return values
        for key in _SHAPE:
            if key in values:
                raise ValueError(f"'{key}' shapes a new encoder, so it does not go with --encoder")
        return {"rate": 5e-5, **values}

    @model_validator(mode="after")
    def _heads_share_the_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must divide by heads")
        return self
