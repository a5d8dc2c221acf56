"""Kitaev and Klein's partitioned self-attention, which Tran et al. (2020) put over the encoder.

Each word's vector has a content half and a position half, held as (sentences, slots, 2, half).
The halves have separate weights everywhere, and meet only in attention logits and layer norms.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from ramura.model.storage.metadata import Architecture
from ramura.tasks.base.dropout import FeatureDropout

POSITIONS = 512
_INPUT_DROPOUT = _ATTENTION_DROPOUT = _RESIDUAL_DROPOUT = 0.2
_RELU_DROPOUT = 0.1


class _PartitionedLinear(nn.Module):
    def __init__(self, inputs: int, outputs: int, *, bound: float | None = None) -> None:
        """Widths are those of both halves together. With ``bound``, there is no bias."""
        super().__init__()
        self.content, self.position = (
            nn.Linear(inputs // 2, outputs // 2, bias=bound is None) for _ in range(2)
        )
        if bound is not None:
            for half in (self.content, self.position):
                nn.init.uniform_(half.weight, -bound, bound)

    def forward(self, halves: Tensor) -> Tensor:
        content, position = halves.unbind(2)
        return torch.stack([self.content(content), self.position(position)], 2)


class _Layer(nn.Module):
    """Self-attention, then a feed-forward layer, each as LayerNorm(x + Sublayer(x))."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        width, inner = shape.attention_width, shape.attention_heads * shape.attention_head_width
        bound = 0.02 * math.sqrt(3)
        self.heads = shape.attention_heads
        self.query_key_value = _PartitionedLinear(width, 3 * inner, bound=bound)
        self.output = _PartitionedLinear(inner, width, bound=bound)
        self.feed_forward = nn.Sequential(
            _PartitionedLinear(width, shape.attention_feed_forward),
            nn.ReLU(),
            FeatureDropout(_RELU_DROPOUT),
            _PartitionedLinear(shape.attention_feed_forward, width),
        )
        self.attention_norm = nn.LayerNorm([2, width // 2])
        self.feed_forward_norm = nn.LayerNorm([2, width // 2])
        self.dropout = FeatureDropout(_RESIDUAL_DROPOUT)

    def attend(self, halves: Tensor, mask: Tensor) -> Tensor:
        # With a head's two halves side by side, one dot product adds their logits.
        projected = self.query_key_value(halves).unflatten(-1, (3, self.heads, -1))
        query, key, value = projected.permute(3, 0, 4, 1, 2, 5).flatten(-2)
        mixed = scaled_dot_product_attention(
            query,
            key,
            value,
            attn_mask=mask[:, None, None, :],
            dropout_p=_ATTENTION_DROPOUT if self.training else 0.0,
        )
        return self.output(mixed.unflatten(-1, (2, -1)).permute(0, 2, 3, 1, 4).flatten(-2))

    def forward(self, halves: Tensor, mask: Tensor) -> Tensor:
        halves = self.attention_norm(halves + self.dropout(self.attend(halves, mask)))
        return self.feed_forward_norm(halves + self.dropout(self.feed_forward(halves)))


class PartitionedAttention(nn.Module):
    """From (sentences, slots, inputs) to (sentences, slots, attention_width).

    The learned positions repeat after ``POSITIONS`` words, so no sentence is too long for them.
    """

    def __init__(self, inputs: int, shape: Architecture) -> None:
        super().__init__()
        half = shape.attention_width // 2
        self.project = nn.Linear(inputs, half, bias=False)
        self.dropout = FeatureDropout(_INPUT_DROPOUT)
        self.positions = nn.Parameter(torch.randn(POSITIONS, half))
        self.input_norm = nn.LayerNorm([2, half])
        self.layers = nn.ModuleList(_Layer(shape) for _ in range(shape.context_layers))

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        content = self.dropout(self.project(words)).float()
        slots = torch.arange(words.shape[1], device=words.device) % POSITIONS
        positions = self.positions.index_select(0, slots).expand_as(content)
        halves = self.input_norm(torch.stack([content, positions], 2))
        for layer in self.layers:
            halves = layer(halves, mask)
        # The span head reads the first half of a vector as forward and the second as backward.
        # Give each direction half of the content and half of the position.
        return halves.unflatten(-1, (2, -1)).transpose(2, 3).flatten(2)
