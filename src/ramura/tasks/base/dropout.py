"""Two kinds of dropout."""

import torch
from torch import Tensor, nn


class QuickDropout(nn.Dropout):
    """Dropout that cuts four 16-bit draws from each random number.

    On a CPU, torch's own draws one number for each element, on one thread.
    """

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or not 0 < self.p < 1 or input.device.type != "cpu":
            return super().forward(input)
        bits = torch.empty((input.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: input.numel()].view(input.shape)
        kept = draws >= int(self.p * 2**16) - 2**15
        return input * kept.to(input.dtype).mul_(1 / (1 - self.p))


def use_quick_dropout(network: nn.Module) -> None:
    for module in list(network.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, name, QuickDropout(child.p))


class FeatureDropout(nn.Dropout):
    """Drops the same features at every word of a sentence. Takes (sentences, words, ...)."""

    def forward(self, input: Tensor) -> Tensor:
        return input * super().forward(torch.ones_like(input[:, :1])) if self.training else input
