"""A bidirectional LSTM over words."""

import torch
from torch import Tensor, nn


class BiLstm(nn.Module):
    """Takes (sentences, slots, width). If ``residual``, its states are added to that input.

    Packed sequences miss the fused CPU kernel, so the backward direction is a forward LSTM over
    each sentence reversed. Padding then comes last in both directions and affects no word.
    """

    def __init__(
        self, *, width: int, inner: int, layers: int, dropout: nn.Dropout, residual: bool
    ) -> None:
        """``inner`` is the width of the two directions' states together."""
        super().__init__()
        inputs = [width, *[inner] * (layers - 1)]
        self.forwards, self.backwards = (
            nn.ModuleList(nn.LSTM(given, size, batch_first=True) for given in inputs)
            for size in (inner // 2, inner - inner // 2)
        )
        self.widen = nn.Linear(inner, width, bias=False) if residual and inner < width else None
        self.dropout, self.residual = dropout, residual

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
        if self.widen is not None:
            states = self.widen(states)
        return words + states if self.residual else states
