"""A classifier for the gaps between atoms: inside a word, between words, or between sentences."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from ramura.tasks.base.head import Encoded, Head
from ramura.tasks.segmentation.atoms import GAP_FEATURES, GAP_KINDS


class GapHead(Head):
    """Gives (atoms, features, kinds) for the gap after each atom.

    A gap's logits are the sum of the rows of the features that it has, so no back end needs to
    see the text.
    """

    def __init__(self, width: int, hidden: int, weight: float) -> None:
        super().__init__()
        self.loss_weight = weight
        self.hidden = nn.Linear(2 * width, hidden)
        self.output = nn.Linear(hidden, GAP_FEATURES * len(GAP_KINDS))

    def forward(self, vectors: Tensor) -> dict[str, Tensor]:
        """Takes a batch of windows too."""
        sides = torch.cat([vectors[..., 1:-1, :], vectors[..., 2:, :]], -1)
        rows = self.output(nn.functional.gelu(self.hidden(sides))).float()
        return {"gaps": rows.unflatten(-1, (GAP_FEATURES, -1))}

    def loss(self, encoded: Encoded, targets: Sequence[Any]) -> dict[str, Tensor]:
        """The windows have one length. A target has the features and the kind of each gap."""
        arrays = map(np.stack, zip(*targets, strict=True))
        features, gold = (torch.from_numpy(array).to(encoded.grid.device) for array in arrays)
        logits = (self(encoded.grid)["gaps"] * features[..., None]).sum(-2)
        loss = cross_entropy(logits[:, :-1].flatten(0, 1), gold[:, :-1].flatten(), reduction="sum")
        return {"gaps": self.loss_weight * loss}
