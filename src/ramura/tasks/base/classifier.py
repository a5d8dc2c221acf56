"""A head for tasks that choose a label for each word."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from ramura.tasks.base.head import Encoded, Head, label_divergence
from ramura.tasks.base.task import IGNORED


class Classifier(nn.Module):
    """From (words, width) to (words, labels). With ``hidden`` at 0, it is one linear layer."""

    def __init__(self, width: int, hidden: int, labels: int) -> None:
        super().__init__()
        self.hidden = nn.Sequential()
        if hidden:
            self.hidden.extend([nn.Linear(width, hidden), nn.LayerNorm(hidden), nn.ReLU()])
        self.output = nn.Linear(hidden or width, labels)

    def forward(self, words: Tensor) -> Tensor:
        return self.output(self.hidden(words))


class WordClassifiers(Head):
    """A classifier for each named column. A target has each column's label for each word."""

    loss_per_word = True

    def __init__(self, width: int, hidden: int, sizes: Mapping[str, int], weight: float) -> None:
        """``sizes`` has the number of labels in each column."""
        super().__init__()
        self.columns, self.loss_weight = list(sizes), weight
        for number, size in enumerate(sizes.values()):
            self.add_module(str(number), Classifier(width, hidden, size))

    def forward(self, vectors: Tensor) -> dict[str, Tensor]:
        return {name: one(vectors) for name, one in zip(self.columns, self.children(), strict=True)}

    def batch_logits(self, encoded: Encoded) -> list[Tensor]:
        return list(self(encoded.words).values())

    def loss(self, encoded: Encoded, targets: Sequence[list[list[int]]]) -> dict[str, Tensor]:
        total: Any = 0
        for column, logits in enumerate(self.batch_logits(encoded)):
            gold = torch.tensor([tag for one in targets for tag in one[column]]).to(logits.device)
            total += cross_entropy(logits.float(), gold, ignore_index=IGNORED, reduction="sum")
        return {"labels": self.loss_weight * total}

    def divergence(
        self, student: Sequence[Tensor], teacher: Sequence[Tensor], lengths: list[int]
    ) -> dict[str, Tensor]:
        total = torch.stack(list(map(label_divergence, student, teacher))).sum()
        return {"labels": self.loss_weight * total}
