"""The settings of the training loop."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ramura.support.settings import Amount, Count, Positive, Settings, Share


class Optimization(Settings):
    """What the training loop needs, whatever it trains. See ``docs/training.md`` for each key."""

    epochs: Positive = 10
    patience: Count = 5
    keep: Literal["best", "last"] = "best"
    seed: Annotated[int, Field(ge=0, lt=2**63, strict=True)] = 1
    sub_batch_pieces: Positive = 1500
    cpu_bfloat16: bool = False

    schedule: Literal["linear", "exponential", "plateau"] = "linear"
    warmup_share: Share = 0.0
    warmup_steps: Count = 0
    decay: Annotated[float, Field(gt=0, le=1)] = 0.9
    decay_patience: Positive = 2
    weight_decay: Amount = 0.0
    beta2: Share = 0.999
    clip_norm: Amount = 0.0

    checkpoint_seconds: Amount = 120.0

    def defaults(self) -> dict[str, Any]:
        """What a saved run had for the settings that it does not name.

        So a new setting's default must be the behaviour from before it.
        """
        fields = type(self).model_fields.items()
        return {key: field.default for key, field in fields if not field.is_required()}


# Settings that a resumed run may change.
ADJUSTABLE = {"epochs", "patience", "checkpoint_seconds", "sub_batch_pieces", "cpu_bfloat16"}
