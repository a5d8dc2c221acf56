"""The one model: an encoder, optional layers over its words, and a head for each task."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from ramura.folder.metadata import Architecture, Inventory
from ramura.model.attention import PartitionedAttention
from ramura.model.encoder import encode_words
from ramura.model.lstm import ResidualLstm
from ramura.model.span_head import LabelledSpan, SpanHead
from ramura.model.span_losses import SpanLoss
from ramura.model.tag_head import TagHead
from ramura.pieces.batch import Batch


@dataclass(frozen=True)
class Annotation:
    """A sentence's tags and spans as indices into the inventory. No tree is ``None``."""

    tags: list[list[int]]
    spans: list[LabelledSpan] | None


class Heads(nn.Module):
    """All that Ramura adds to an encoder."""

    def __init__(self, width: int, shape: Architecture, inventory: Inventory) -> None:
        super().__init__()
        self.context: nn.Module | None = None
        if shape.context == "lstm":
            self.context = ResidualLstm(
                width=width, layers=shape.context_layers, dropout=shape.dropout
            )
        elif shape.context == "attention":
            self.context = PartitionedAttention(width, shape)
            width = shape.attention_width
        self.dropout = nn.Dropout(shape.dropout)
        self.tags = nn.ModuleList(TagHead(width, len(t), shape) for t in inventory.tags.values())
        self.spans = SpanHead(width, len(inventory.chains), shape) if inventory.chains else None


class Network(nn.Module):
    def __init__(self, encoder: Any, shape: Architecture, inventory: Inventory) -> None:
        super().__init__()
        self.shape = shape
        self.inventory = inventory
        self.encoder = encoder
        self.heads = Heads(encoder.config.hidden_size, shape, inventory)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Vectors in the batch's grid (sentences, slots, width), and for its words alone."""
        grid = encode_words(self.encoder, batch, self.device)
        slots = torch.arange(grid.shape[1], device=grid.device)
        lengths = torch.tensor(batch.lengths, device=grid.device)[:, None]
        if self.heads.context is not None:
            grid = self.heads.context(grid, slots < lengths + 2)
        grid = self.heads.dropout(grid)
        is_word = ((slots >= 1) & (slots <= lengths)).flatten()
        return grid, grid.flatten(0, 1).index_select(0, is_word.nonzero()[:, 0])

    def tag_heads(self) -> list[TagHead]:
        return [head for head in self.heads.tags if isinstance(head, TagHead)]

    def loss(
        self, batch: Batch, gold: Sequence[Annotation], span_loss: SpanLoss
    ) -> tuple[Tensor, Tensor]:
        """The tag loss summed over words and columns, and the span loss summed over trees."""
        grid, words = self(batch)
        tags = spans = grid.new_zeros((), dtype=torch.float32)
        for column, head in enumerate(self.tag_heads()):
            tags = tags + head.loss(words, [tag for one in gold for tag in one.tags[column]])
        trees = {row: one.spans for row, one in enumerate(gold) if one.spans is not None}
        if self.heads.spans is not None and trees:
            rows = torch.tensor(list(trees), device=grid.device)
            lengths = [batch.lengths[row] for row in trees]
            spans = self.heads.spans.loss(
                grid.index_select(0, rows), lengths, list(trees.values()), span_loss
            )
        return tags, spans

    @torch.inference_mode()
    def decode(self, batch: Batch, *, parse: bool = True) -> list[Annotation]:
        grid, words = self(batch)
        columns = [head.decode(words) for head in self.tag_heads()]
        head = self.heads.spans if parse else None
        trees = None if head is None else head.decode(grid, batch.lengths)
        annotations, start = [], 0
        for row, length in enumerate(batch.lengths):
            tags = [column[start : start + length] for column in columns]
            annotations.append(Annotation(tags, None if trees is None else trees[row]))
            start += length
        return annotations

    @torch.inference_mode()
    def word_states(self, batch: Batch) -> list[Any]:
        """For each sentence, an array (words, width) of what the tag heads are given."""
        return [part.cpu().numpy() for part in self(batch)[1].split(batch.lengths)]
