"""A classifier for one tag column."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from ramura.storage.metadata import Architecture

UNTAGGED = -100


class TagHead(nn.Module):
    """From (words, width) to (words, tags)."""

    def __init__(self, width: int, tags: int, shape: Architecture) -> None:
        super().__init__()
        self.hidden = nn.Sequential()
        if shape.tag_head == "mlp":
            inner = shape.head_width
            self.hidden.extend([nn.Linear(width, inner), nn.LayerNorm(inner), nn.ReLU()])
            width = inner
        self.output = nn.Linear(width, tags)

    def forward(self, words: Tensor) -> Tensor:
        return self.output(self.hidden(words))

    def loss(self, words: Tensor, gold: list[int]) -> Tensor:
        """Cross-entropy, summed over the words that have a tag."""
        target = torch.tensor(gold, device=words.device)
        return cross_entropy(self(words).float(), target, ignore_index=UNTAGGED, reduction="sum")

    def decode(self, words: Tensor) -> list[int]:
        return self(words).argmax(-1).tolist()
