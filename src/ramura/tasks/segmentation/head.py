"""A classifier for the gaps between atoms: inside a word, between words, or between sentences."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, gelu

from ramura.tasks.base.head import Encoded, Head
from ramura.tasks.base.task import IGNORED
from ramura.tasks.segmentation.atoms import EXPAND

# Ambiguous contractions are few among the gaps, so each counts for this many.
_EXPANSION_WEIGHT = 3.0


class Convolutions(nn.Module):
    """Lets each atom see its neighbours: from (..., slots, width) to (..., slots, hidden)."""

    def __init__(self, width: int, hidden: int, layers: int = 2) -> None:
        super().__init__()
        self.project, self.dropout = nn.Linear(width, hidden), nn.Dropout(0.1)
        self.layers = nn.ModuleList(nn.Linear(3 * hidden, hidden) for _ in range(layers))

    def forward(self, vectors: Tensor) -> Tensor:
        states = self.project(vectors)
        for layer in self.layers:
            before = torch.cat([states[..., :1, :], states[..., :-1, :]], -2)
            after = torch.cat([states[..., 1:, :], states[..., -1:, :]], -2)
            states = states + self.dropout(gelu(layer(torch.cat([before, states, after], -1))))
        return states


class GapHead(Head):
    """Gives (atoms, features, labels) for the gap after each atom.

    A gap's logits are the sum of the rows of the features that it has, so no back end needs to
    see the text. A head that stands ``alone`` on the encoder has its own convolutions, and one more
    label: whether the contraction before the gap stands for several words.
    """

    def __init__(
        self, width: int, hidden: int, features: int, weight: float, *, alone: bool
    ) -> None:
        super().__init__()
        self.loss_weight, self.shape = weight, (features, EXPAND + 1 if alone else EXPAND)
        self.context = Convolutions(width, hidden) if alone else nn.Identity()
        self.hidden = nn.Linear(2 * (hidden if alone else width), hidden)
        self.output = nn.Linear(hidden, features * self.shape[1])

    def forward(self, vectors: Tensor) -> dict[str, Tensor]:
        """Takes a batch of windows too."""
        vectors = self.context(vectors)
        sides = torch.cat([vectors[..., 1:-1, :], vectors[..., 2:, :]], -1)
        rows = self.output(gelu(self.hidden(sides))).float()
        return {"gaps": rows.view(*rows.shape[:-1], *self.shape)}

    def loss(self, encoded: Encoded, targets: Sequence[Any]) -> dict[str, Tensor]:
        """The windows have one length. A target has the arrays of a ``LabelledText``."""
        arrays = map(np.stack, zip(*targets, strict=True))
        features, kinds, expansions = (torch.from_numpy(a).to(encoded.grid.device) for a in arrays)
        logits = (self(encoded.grid)["gaps"] * features[..., None]).sum(-2)
        gaps = logits[:, :-1, :EXPAND].flatten(0, 1)
        loss = cross_entropy(gaps, kinds[:, :-1].flatten(), reduction="sum")
        if logits.shape[-1] > EXPAND:
            weights = _EXPANSION_WEIGHT * (expansions != IGNORED)
            gold = expansions.clamp(min=0).float()
            loss = loss + binary_cross_entropy_with_logits(
                logits[..., EXPAND], gold, weights, reduction="sum"
            )
        return {"gaps": self.loss_weight * loss}
