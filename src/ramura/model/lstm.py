"""A residual bidirectional LSTM over words."""

import torch
from torch import Tensor, nn


class ResidualLstm(nn.Module):
    """Adds a BiLSTM's states to its input, shape (sentences, slots, width).

    Packed sequences miss the fused CPU kernel, so the backward direction is a forward LSTM over
    each sentence reversed. Padding then comes last in both directions and affects no word.
    """

    def __init__(self, *, width: int, inner: int, layers: int, dropout: float) -> None:
        """``inner`` is the width of the two directions' states together."""
        super().__init__()
        inputs = [width, *[inner] * (layers - 1)]
        self.forwards, self.backwards = (
            nn.ModuleList(nn.LSTM(given, size, batch_first=True) for given in inputs)
            for size in (inner // 2, inner - inner // 2)
        )
        self.widen = nn.Linear(inner, width, bias=False) if inner < width else None
        self.dropout = nn.Dropout(dropout)

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        slots = torch.arange(words.shape[1], device=words.device)
        mirror = torch.where(mask, mask.sum(1, keepdim=True) - 1 - slots, slots)[..., None]

        def reverse(states: Tensor) -> Tensor:
            return states.gather(1, mirror.expand_as(states))

        states = words
        # Mixed precision would run cuDNN's LSTM in float16, even where no loss scaling is on.
        with torch.autocast(words.device.type, enabled=False):
            for forward, backward in zip(self.forwards, self.backwards, strict=True):
                states = self.dropout(states)
                states = torch.cat([forward(states)[0], reverse(backward(reverse(states))[0])], -1)
        return words + (states if self.widen is None else self.widen(states))
