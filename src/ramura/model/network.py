"""The one model: an encoder, optional layers over its words, and a head for each task."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from ramura.encoders.pooling import encode_words
from ramura.model.annotation import Annotation
from ramura.model.attention import PartitionedAttention
from ramura.model.functions import function_loss
from ramura.model.gap_head import GapHead
from ramura.model.letters import LetterVectors
from ramura.model.lstm import ResidualLstm
from ramura.model.span_head import SpanHead, gold_columns
from ramura.model.span_losses import SPAN_LOSSES, SpanLoss
from ramura.model.tag_head import TagHead
from ramura.storage.metadata import Architecture, Inventory
from ramura.structs.layout import SpanLayout
from ramura.subwords.batch import Batch

# Not cuDNN's, which builds a plan for each new shape: nearly every batch has one.
ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Losses(NamedTuple):
    """Each is a sum over the batch."""

    tags: Tensor
    spans: Tensor
    functions: Tensor


class Heads(nn.Module):
    """All that Ramura adds to an encoder."""

    def __init__(self, width: int, shape: Architecture, inventory: Inventory) -> None:
        super().__init__()
        self.letters = LetterVectors(shape.letter_width, width) if shape.letter_width else None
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
        chains, functions = len(inventory.chains or ()), len(inventory.functions)
        self.spans = SpanHead(width, chains, shape, functions) if chains else None
        self.gaps = GapHead(width, shape) if inventory.segmentation else None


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
        # Worked out on the host, so that no step has to wait for the device.
        slots, lengths = np.arange(max(batch.lengths) + 2), np.array(batch.lengths)[:, None]
        with sdpa_kernel(ATTENTION_KERNELS):
            grid = encode_words(self.encoder, batch, self.device)
            if self.heads.letters is not None:
                grid = grid + self.heads.letters(torch.from_numpy(batch.letters()).to(grid.device))
            if self.heads.context is not None:
                mask = torch.from_numpy(slots < lengths + 2).to(grid.device)
                grid = self.heads.context(grid, mask)
        grid = self.heads.dropout(grid)
        places = torch.from_numpy(np.flatnonzero((slots >= 1) & (slots <= lengths)))
        return grid, grid.flatten(0, 1).index_select(0, places.to(grid.device))

    def tag_heads(self) -> list[TagHead]:
        return [head for head in self.heads.tags if isinstance(head, TagHead)]

    def loss(
        self,
        vectors: tuple[Tensor, Tensor],
        lengths: Sequence[int],
        gold: Sequence[Annotation],
        span_loss: SpanLoss,
    ) -> Losses:
        """From ``forward``'s vectors."""
        grid, words = vectors
        tags = spans = functions = grid.new_zeros((), dtype=torch.float32)
        for column, tagger in enumerate(self.tag_heads()):
            tags = tags + tagger.loss(words, [tag for one in gold for tag in one.tags[column]])
        trees = {row: one.spans for row, one in enumerate(gold) if one.spans is not None}
        if self.heads.spans is not None and trees:
            rows = torch.tensor(list(trees), device=grid.device)
            layout = SpanLayout.of([lengths[row] for row in trees])
            head = self.heads.spans
            posts = head.fenceposts(grid.index_select(0, rows))
            columns = gold_columns(list(trees.values()), layout).to(grid.device)
            spans = SPAN_LOSSES[span_loss](head.chart(posts, layout), columns, layout)
            marks, known = [gold[row].functions for row in trees], self.inventory.functions
            functions = function_loss(head, posts, marks, known)
        return Losses(tags, spans, functions)

    @torch.inference_mode()
    def decode(self, batch: Batch, *, parse: bool = True) -> list[Annotation]:
        grid, words = self(batch)
        head = self.heads.spans if parse else None
        trees = None if head is None else head.decode(grid, batch.lengths)
        columns = [head.decode(words) for head in self.tag_heads()]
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
