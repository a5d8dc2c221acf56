"""Where a run stands."""

import json
from dataclasses import dataclass, field
from typing import Any

from ramura.training.engine.settings import Optimization


@dataclass
class State:
    """With the weights and the optimizer, all that is needed to go on.

    There is no random state: each step seeds itself from the recipe's seed and its own number.
    """

    epoch: int = 0
    """Epochs finished."""
    batch: int = 0
    """Batches finished in the present epoch."""
    step: int = 0
    loss: float = 0.0
    seconds: float = 0.0
    best_score: float = -1.0
    stalled: int = 0
    """Epochs since that score."""
    best_epoch: int = 0
    """The epoch that is kept: under ``keep = "last"``, the latest."""
    best_scores: dict[str, Any] = field(default_factory=dict)
    decays: int = 0
    history: list[dict[str, Any]] = field(default_factory=list)

    def metrics(self) -> str:
        return "".join(json.dumps(row) + "\n" for row in self.history)

    def finished(self, recipe: Optimization) -> bool:
        return 0 < recipe.patience <= self.stalled or self.epoch >= recipe.epochs


def rate_factor(recipe: Optimization, state: State, steps_per_epoch: int) -> float:
    """What the learning rates are multiplied by for the next step."""
    total = recipe.epochs * steps_per_epoch
    warmup = max(recipe.warmup_steps, round(recipe.warmup_share * total))
    if state.step < warmup:
        return (state.step + 1) / warmup
    if recipe.schedule == "linear":
        return (total - state.step) / max(1, total - warmup)
    return recipe.decay ** (state.epoch if recipe.schedule == "exponential" else state.decays)
