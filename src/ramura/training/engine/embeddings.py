"""Training only the embedding rows that a treebank uses."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding


class UsedRows(nn.Module):
    """An embedding table whose only parameter is the rows in use.

    A multilingual vocabulary has 250,000 rows, and a treebank uses a few percent. The others get
    no gradient and no optimizer state, but still serve the words of other text.
    """

    ids: Tensor
    slots: Tensor

    def __init__(self, table: nn.Embedding, used: Iterable[int]) -> None:
        super().__init__()
        self.table = table.requires_grad_(False)
        ids = torch.tensor(sorted(set(used)))
        slots = torch.full((table.num_embeddings,), -1)
        slots[ids] = torch.arange(len(ids))
        self.register_buffer("ids", ids, persistent=False)
        self.register_buffer("slots", slots, persistent=False)
        self.rows = nn.Parameter(table.weight.detach()[ids])

    def forward(self, ids: Tensor) -> Tensor:
        slots = self.slots[ids]
        trained = embedding(slots.clamp(min=0), self.rows)
        return torch.where((slots >= 0)[..., None], trained, self.table(ids))


def train_used_rows(encoder: Any, used: Iterable[int]) -> None:
    """Make the ``used`` rows the only trained part of the encoder's input embeddings.

    A subclass of ``nn.Embedding`` may scale its rows, so such a table is trained whole.
    """
    table = encoder.get_input_embeddings()
    if type(table) is nn.Embedding:
        encoder.set_input_embeddings(UsedRows(table, used))


def restore_table(encoder: Any) -> None:
    """Put the trained rows back into the whole table."""
    partial = encoder.get_input_embeddings()
    if isinstance(partial, UsedRows):
        with torch.no_grad():
            partial.table.weight[partial.ids] = partial.rows
        encoder.set_input_embeddings(partial.table)
