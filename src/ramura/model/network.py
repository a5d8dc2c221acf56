"""The one model: an encoder, shared layers over its words, and a head for each task."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from ramura.data.subwords.batch import Batch
from ramura.model.attention import PartitionedAttention
from ramura.model.encoders.layers import lowest_layers
from ramura.model.encoders.pooling import encode_words
from ramura.model.encoders.replay import Replay
from ramura.model.letters import LetterVectors
from ramura.model.lstm import BiLstm
from ramura.model.storage.metadata import Architecture
from ramura.tasks.base.dropout import FeatureDropout
from ramura.tasks.base.head import Encoded, Head
from ramura.tasks.base.task import Task, Tasks, numbered

# Not cuDNN's, which builds a plan for each new shape: nearly every batch has one.
ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Heads(nn.Module):
    """All that Ramura adds to an encoder: the shared layers, then each task's head."""

    def __init__(self, width: int, shape: Architecture, tasks: Tasks) -> None:
        super().__init__()
        self.encoder_width = width
        self.letters = LetterVectors(shape.letter_width, width) if shape.letter_width else None
        self.context: nn.Module | None = None
        variational = shape.context == "variational_lstm"
        dropout = (FeatureDropout if variational else nn.Dropout)(shape.dropout)
        lstm = partial(BiLstm, width=width, layers=shape.context_layers, dropout=dropout)
        if shape.context == "lstm":
            self.context = lstm(inner=min(shape.lstm_width or width, width), variational=False)
        elif variational:
            width = shape.lstm_width or width
            self.context = lstm(inner=width, variational=True)
        elif shape.context == "attention":
            self.context = PartitionedAttention(width, shape)
            width = shape.attention_width
        self.width, self.dropout = width, dropout
        for task in tasks.with_heads:
            head = task.make_head(self.width_for(task), shape.head_width)
            self.add_module(numbered(task.head_name, task.variant), head)

    def width_for(self, task: Task) -> int:
        return self.encoder_width if task.encoder_layers else self.width

    def of(self, task: Task) -> Head:
        return getattr(self, numbered(task.head_name, task.variant))


class Network(nn.Module):
    def __init__(self, encoder: Any, shape: Architecture, tasks: Tasks) -> None:
        super().__init__()
        self.shape = shape
        self.encoder = encoder
        self.replay: Replay | None = None
        self.heads = Heads(encoder.config.hidden_size, shape, tasks)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, batch: Batch, layers: int = 0) -> Encoded:
        """The word vectors that heads take. With ``layers``, only so many encoder layers run."""
        # Masks are worked out on the host, so that no step has to wait for the device.
        slots, lengths = np.arange(max(batch.lengths) + 2), np.array(batch.lengths)[:, None]
        with sdpa_kernel(ATTENTION_KERNELS):
            encoder = lowest_layers(self.encoder, layers) if layers else self.encoder
            pool_after = self.shape.pool_after_layer
            grid = encode_words(encoder, batch, self.device, pool_after, self.replay)
            if self.heads.letters is not None and not layers:
                grid = grid + self.heads.letters(torch.from_numpy(batch.letters()).to(grid.device))
            if self.heads.context is not None and not layers:
                mask = torch.from_numpy(slots < lengths + 2).to(grid.device)
                grid = self.heads.context(grid, mask)
        grid = self.heads.dropout(grid)
        places = torch.from_numpy(np.flatnonzero(batch.word_slots()))
        words = grid.flatten(0, 1).index_select(0, places.to(grid.device))
        return Encoded(grid, words, batch.lengths)
