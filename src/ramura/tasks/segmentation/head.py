"""Classifiers for the gaps between atoms, and for the characters of multiword tokens."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, gelu

from ramura.tasks.base.head import Encoded, Head
from ramura.tasks.base.task import IGNORED
from ramura.tasks.segmentation.atoms import EXPAND
from ramura.tasks.segmentation.examples import Target

# Ambiguous contractions are few among the gaps, so each counts for this many.
_EXPANSION_WEIGHT = 3.0
# Saved models hold a row for each bucket, so neither the n-grams nor their hash can change.
_BUCKETS, _HASH_FACTOR, _HASH_MODULUS = 2**14, 1_000_003, 2**31 - 1
_BEFORE, _AFTER = 4, 5
# As for the letter features of words: n-grams are often hidden, and their rows start at 0.
_HIDDEN_SHARE, _GAIN = 0.15, 4.0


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
    """Gives (slots, features, labels) for the gaps after and inside each slot.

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
        return self._tables(self.context(vectors))

    def _tables(self, states: Tensor) -> dict[str, Tensor]:
        sides = torch.cat([states[..., 1:-1, :], states[..., 2:, :]], -1)
        rows = self.output(gelu(self.hidden(sides))).float()
        return {"gaps": rows.view(*rows.shape[:-1], *self.shape)}

    def loss(self, encoded: Encoded, targets: Sequence[Target]) -> dict[str, Tensor]:
        """The windows have one length."""
        size, device = encoded.lengths[0], encoded.grid.device
        shifted = (target.shifted(row * size) for row, target in enumerate(targets))
        joined = map(np.concatenate, zip(*shifted, strict=True))
        gold: Any = Target._make(torch.from_numpy(array).to(device) for array in joined)
        tables = {name: table.flatten(0, 1) for name, table in self(encoded.grid).items()}
        return {name: self.loss_weight * term for name, term in self._terms(tables, gold).items()}

    def _terms(self, tables: Mapping[str, Tensor], gold: Any) -> dict[str, Tensor]:
        logits = (tables["gaps"].index_select(0, gold.gap_slots) * gold.features[..., None]).sum(-2)
        loss = cross_entropy(logits[:, :EXPAND], gold.kinds, ignore_index=IGNORED, reduction="sum")
        if logits.shape[-1] > EXPAND:
            weights = _EXPANSION_WEIGHT * (gold.expansions != IGNORED)
            loss = loss + binary_cross_entropy_with_logits(
                logits[:, EXPAND], gold.expansions.clamp(min=0).float(), weights, reduction="sum"
            )
        return {"gaps": loss}


class EditHead(GapHead):
    """Also scores each edit of each character of some tokens. A slot is one subword."""

    def __init__(self, width: int, hidden: int, features: int, weight: float, edits: int) -> None:
        super().__init__(width, hidden, features, weight, alone=True)
        narrow, wide = max(8, hidden // 8), max(32, hidden // 4)
        self.subwords = nn.Linear(hidden, wide)
        self.ngrams = nn.Embedding(_BUCKETS, narrow)
        nn.init.zeros_(self.ngrams.weight)
        self.dropout = nn.Dropout(_HIDDEN_SHARE)
        self.spelling = nn.Linear((_BEFORE + _AFTER + 1) * narrow, wide)
        self.characters = Convolutions(wide, wide)
        self.edits = nn.Linear(wide, edits)

    def _tables(self, states: Tensor) -> dict[str, Tensor]:
        return super()._tables(states) | {"subwords": self.subwords(states[..., 1:-1, :]).float()}

    def scorers(self) -> list[str]:
        return ["edits"]

    def score(self, name: str, left: Tensor, right: Tensor, tables: Mapping[str, Tensor]) -> Tensor:
        """(characters, edits), from each character's slot and code. A code of 0 ends a token."""
        rows = self.ngrams(_ngram_buckets(left, right))
        rows = rows * self.dropout(torch.full_like(rows[..., :1], _GAIN))
        vectors = self.spelling(rows.flatten(1)) + tables["subwords"].index_select(0, left)
        return self.edits(self.characters(vectors * (right != 0)[:, None])).float()

    def _terms(self, tables: Mapping[str, Tensor], gold: Any) -> dict[str, Tensor]:
        logits = self.score("edits", gold.character_slots, gold.codes, tables)
        edits = cross_entropy(logits, gold.edits, ignore_index=IGNORED, reduction="sum")
        return super()._terms(tables, gold) | {"edits": edits}


def _ngram_buckets(slots: Tensor, codes: Tensor) -> Tensor:
    """(characters, features): the n-grams that end and start with each, and its place."""

    def last(values: Tensor) -> Tensor:
        return torch.cat([values[:1] * 0, values[:-1]])

    def following(values: Tensor) -> Tensor:
        return torch.cat([values[1:], values[:1] * 0])

    in_token = (codes != 0).long()
    hashes, before, after, to_end = [codes], codes, codes, in_token
    for _ in range(_BEFORE - 1):
        before = (last(before) * _HASH_FACTOR + codes) % _HASH_MODULUS * in_token
        hashes.append(before)
    for _ in range(_AFTER - 1):
        after = (following(after) * _HASH_FACTOR + codes) % _HASH_MODULUS * in_token
        to_end = (following(to_end) + 1) * in_token
        hashes.append(after)
    hashes.append(to_end)
    hashes.append(2 * (slots != last(slots)).long() + (slots != following(slots)).long())
    salted = [value * len(hashes) + number for number, value in enumerate(hashes)]
    return torch.stack(salted, 1) * _HASH_FACTOR % _HASH_MODULUS % _BUCKETS
