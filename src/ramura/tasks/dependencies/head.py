"""Biaffine scores for arcs and their relations, after Dozat and Manning (2017)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, gelu

from ramura.tasks.base.dropout import FeatureDropout
from ramura.tasks.base.head import Encoded, Head, label_divergence
from ramura.tasks.base.task import IGNORED

# Arcs this long, or longer, share a bias for each direction.
_LONGEST = 16
_DROPOUT = 0.2
_IMPOSSIBLE = -1e4


class ArcHead(Head):
    """A sentence's start slot stands for the root, so a word's slot is its CoNLL-U number."""

    loss_per_word = True

    def __init__(
        self, width: int, hidden: int, relations: int, weight: float, feature_dropout: float
    ) -> None:
        super().__init__()
        self.loss_weight, self.scale = weight, hidden**-0.5
        self.project = nn.Linear(width, 4 * hidden)
        self.dropout = FeatureDropout(feature_dropout) if feature_dropout else nn.Dropout(_DROPOUT)
        self.biaffine = nn.Linear(hidden, hidden)
        self.distances = nn.Parameter(torch.zeros(2 * _LONGEST + 1))
        self.output = nn.Linear(3 * hidden, relations)

    def forward(self, vectors: Tensor) -> dict[str, Tensor]:
        """``arcs`` is (sentences, dependents, heads). The other two are for relations."""
        dependent, head, *for_relations = self.dropout(gelu(self.project(vectors))).chunk(4, -1)
        arcs = (self.biaffine(dependent) @ head.transpose(-1, -2)).float() * self.scale
        slots = torch.arange(vectors.shape[-2], device=vectors.device)
        distances = (slots - slots[:, None]).clamp(-_LONGEST, _LONGEST) + _LONGEST
        arcs = arcs + nn.functional.embedding(distances, self.distances[:, None])[..., 0]
        return {"arcs": arcs, "dependents": for_relations[0], "heads": for_relations[1]}

    def scorers(self) -> list[str]:
        return ["relations"]

    def score(self, name: str, left: Tensor, right: Tensor, tables: Mapping[str, Tensor]) -> Tensor:
        """The relation of each dependent in ``left`` to its head in ``right``."""
        dependent = tables["dependents"].flatten(0, -2).index_select(0, left)
        head = tables["heads"].flatten(0, -2).index_select(0, right)
        return self.output(torch.cat([dependent * head, dependent, head], -1)).float()

    def _word_arcs(self, arcs: Tensor, lengths: list[int]) -> tuple[Tensor, Tensor]:
        """Each word's slot in the flattened batch, and its logits for the possible heads."""
        slots, ends = np.arange(arcs.shape[1]), np.array(lengths)[:, None]
        sentences, words = np.nonzero((slots >= 1) & (slots <= ends))
        barred = torch.from_numpy((slots > ends[sentences]) | (slots == words[:, None]))
        places = torch.from_numpy(sentences * len(slots) + words).to(arcs.device)
        rows = arcs.flatten(0, 1).index_select(0, places)
        return places, rows.masked_fill(barred.to(arcs.device), _IMPOSSIBLE)

    def loss(self, encoded: Encoded, targets: Sequence[Any]) -> dict[str, Tensor]:
        """A target has a head and a relation for each word."""
        if not any(targets):
            return {}
        tables, sizes = self(encoded.grid), zip(targets, encoded.lengths, strict=True)
        places, arcs = self._word_arcs(tables["arcs"], encoded.lengths)
        gold = [pair for own, length in sizes for pair in own or [(IGNORED, IGNORED)] * length]
        heads, relations = torch.tensor(gold).to(arcs.device).T
        head_places = places - places % encoded.grid.shape[1] + heads.clamp(min=0)
        labels = self.score("relations", places, head_places, tables)
        terms = {"arcs": (arcs, heads), "relations": (labels, relations)}
        return {
            name: self.loss_weight * cross_entropy(*pair, ignore_index=IGNORED, reduction="sum")
            for name, pair in terms.items()
        }

    def batch_logits(self, encoded: Encoded) -> list[Tensor]:
        return [self._word_arcs(self(encoded.grid)["arcs"], encoded.lengths)[1]]

    def divergence(
        self, student: Sequence[Tensor], teacher: Sequence[Tensor], lengths: list[int]
    ) -> dict[str, Tensor]:
        return {"arcs": self.loss_weight * label_divergence(student[0], teacher[0])}
