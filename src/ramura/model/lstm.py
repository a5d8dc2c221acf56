"""A bidirectional LSTM over words."""

import torch
from torch import Tensor, nn

from ramura.tasks.base.dropout import FeatureDropout

_RECURRENT_DROPOUT = 0.33


class BiLstm(nn.Module):
    """Takes (sentences, slots, width), and adds its states to that input.

    A ``variational`` one gives its states alone, and has dropout from each state to the next.

    Packed sequences miss the fused CPU kernel, so the backward direction is a forward LSTM over
    each sentence reversed. Padding then comes last in both directions and affects no word.
    """

    def __init__(
        self, *, width: int, inner: int, layers: int, dropout: nn.Dropout, variational: bool
    ) -> None:
        """``inner`` is the width of the two directions' states together."""
        super().__init__()
        inputs = [width, *[inner] * (layers - 1)]
        self.forwards, self.backwards = (
            nn.ModuleList(nn.LSTM(given, size, batch_first=True) for given in inputs)
            for size in (inner // 2, inner - inner // 2)
        )
        self.dropout, self.residual = dropout, not variational
        narrower = self.residual and inner < width
        self.widen = nn.Linear(inner, width, bias=False) if narrower else None
        self.recurrent_dropout = FeatureDropout(_RECURRENT_DROPOUT) if variational else None

    def _states(self, layer: nn.Module, given: Tensor) -> Tensor:
        if self.recurrent_dropout is None or not self.training:
            return layer(given)[0]
        # The fused kernel has no dropout between states, so their features' weights are dropped.
        weights = self.recurrent_dropout(layer.get_parameter("weight_hh_l0")[None])[0]
        return torch.func.functional_call(layer, {"weight_hh_l0": weights}, given)[0]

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
                ahead = self._states(forward, states)
                states = torch.cat([ahead, reverse(self._states(backward, reverse(states)))], -1)
        if self.widen is not None:
            states = self.widen(states)
        return words + states if self.residual else states
