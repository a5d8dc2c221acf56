"""A classifier for each tag column."""

from typing import Any

import torch

from ramura.tasks.base.classifier import WordClassifiers
from ramura.tasks.base.head import Encoded


class TagHead(WordClassifiers):
    def predict(self, encoded: Encoded) -> list[tuple[Any, ...]]:
        best = torch.stack([logits.argmax(-1) for logits in self.batch_logits(encoded)]).cpu()
        return [tuple(own.numpy()) for own in best.split(encoded.lengths, 1)]
