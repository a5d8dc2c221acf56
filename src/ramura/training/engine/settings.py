"""The settings of the training loop."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ramura.model.storage import migrations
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
    warmup_share: Share = 0.06
    warmup_steps: Count = 0
    decay: Annotated[float, Field(gt=0, le=1)] = 0.9
    decay_patience: Positive = 2
    weight_decay: Amount = 0.01
    beta2: Share = 0.999
    clip_norm: Amount = 1.0

    checkpoint_seconds: Amount = 120.0

    def identity(self) -> dict[str, Any]:
        """What a resumed run must not change."""
        return self.model_dump(exclude=ADJUSTABLE)

    def earlier_values(self) -> dict[str, Any]:
        """What a saved run had for the settings that it does not name."""
        return migrations.earlier_values(type(self))


# Settings that a resumed run may change.
ADJUSTABLE = {
    "epochs",
    "min_epochs",
    "patience",
    "checkpoint_seconds",
    "sub_batch_pieces",
    "cpu_bfloat16",
}
