"""A classifier for the gaps between atoms: inside a word, between words, or between sentences."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from ramura.storage.metadata import Architecture
from ramura.tasks.segmentation.atoms import GAP_FEATURES, GAP_KINDS


class GapHead(nn.Module):
    """From (windows, slots, width) to (windows, slots - 2, features, kinds), a gap after each atom.

    A gap's scores are the sum of the rows of the features that it has, so no back end needs to
    see the text.
    """

    def __init__(self, width: int, shape: Architecture) -> None:
        super().__init__()
        self.hidden = nn.Linear(2 * width, shape.head_width)
        self.output = nn.Linear(shape.head_width, GAP_FEATURES * len(GAP_KINDS))

    def forward(self, atoms: Tensor) -> Tensor:
        hidden = nn.functional.gelu(self.hidden(torch.cat([atoms[:, 1:-1], atoms[:, 2:]], -1)))
        return self.output(hidden).float().unflatten(-1, (GAP_FEATURES, -1))

    def loss(self, atoms: Tensor, features: Tensor, gold: Tensor) -> Tensor:
        """Cross-entropy, summed over the gaps inside windows of one length."""
        scores = (self(atoms) * features[..., None]).sum(-2)
        return cross_entropy(scores[:, :-1].flatten(0, 1), gold[:, :-1].flatten(), reduction="sum")
