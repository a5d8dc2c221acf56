"""Label scores for every span, and the best tree under them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from ramura.chart.layout import Indices, LabelledSpan, SpanLayout
from ramura.chart.tensors import cky
from ramura.folder.metadata import Architecture

# Spans are scored this many at a time: their hidden vectors then fit the processor's cache.
_CHUNK = 2048
# Past this many spans, training recomputes hidden vectors in the backward pass.
_RECOMPUTE_ABOVE = 100_000


class SpanHead(nn.Module):
    """Scores a span as ``output(activation(norm(ends[j] + starts[i])))``.

    The first layer is linear, so it is applied once for each fencepost and not for each span.
    ``difference`` is the paper's head: a fencepost joins the forward half of the word before it to
    the backward half of the word after it, and a span is the difference of its fenceposts.
    ``endpoints`` gives each end of a span a projection of its own, over both whole words.
    The empty label has no output: it always scores 0.
    """

    def __init__(self, width: int, chains: int, shape: Architecture) -> None:
        super().__init__()
        self.difference = shape.span_head == "difference"
        inner = shape.head_width
        self.project = (
            nn.Linear(width, inner, bias=False)
            if self.difference
            else nn.Linear(2 * width, 2 * inner, bias=False)
        )
        self.bias = nn.Parameter(torch.zeros(inner))
        self.norm = nn.LayerNorm(inner)
        self.activation = nn.ReLU() if self.difference else nn.GELU()
        self.output = nn.Linear(inner, chains)

    def _fenceposts(self, words: Tensor) -> tuple[Tensor, Tensor]:
        before, after = words[:, :-1], words[:, 1:]
        if self.difference:
            half = words.shape[-1] // 2
            ends = self.project(torch.cat([before[..., :half], after[..., half:]], -1))
            starts = -ends
        else:
            starts, ends = self.project(torch.cat([before, after], -1)).chunk(2, -1)
        return starts.flatten(0, 1).contiguous(), (ends + self.bias).flatten(0, 1)

    def _score(self, starts: Tensor, ends: Tensor, left: Tensor, right: Tensor) -> Tensor:
        hidden = starts.index_select(0, left) + ends.index_select(0, right)
        return self.output(self.activation(self.norm(hidden))).float()

    def _chunks(self, words: Tensor, layout: SpanLayout) -> Iterator[Tensor]:
        starts, ends = self._fenceposts(words)
        first = layout.sentence * (words.shape[1] - 1)
        size = _CHUNK if words.device.type == "cpu" else _RECOMPUTE_ABOVE
        lefts, rights = (
            torch.from_numpy(first + posts).to(words.device).split(size)
            for posts in (layout.start, layout.end)
        )
        recompute = torch.is_grad_enabled() and len(first) > _RECOMPUTE_ABOVE
        for left, right in zip(lefts, rights, strict=True):
            if recompute:
                yield checkpoint(self._score, starts, ends, left, right, use_reentrant=False)
            else:
                yield self._score(starts, ends, left, right)

    def forward(self, words: Tensor, layout: SpanLayout) -> Tensor:
        """From (sentences, slots, width) to packed scores (spans, 1 + chains), the empty first."""
        return nn.functional.pad(torch.cat(list(self._chunks(words, layout))), (1, 0))

    def scorer(self, words: Tensor) -> Callable[[Indices, Indices], Any]:
        """For one sentence (slots, width): from some spans' fenceposts to an array of scores."""
        starts, ends = self._fenceposts(words[None])

        @torch.inference_mode()
        def score(left: Indices, right: Indices) -> Any:
            posts = (torch.from_numpy(side).to(words.device) for side in (left, right))
            return self._score(starts, ends, *posts).cpu().numpy()

        return score

    def decode(self, words: Tensor, lengths: list[int]) -> list[list[LabelledSpan]]:
        """Each sentence's best tree, parents first. Only a span's best label is ever held."""
        layout = SpanLayout.of(lengths)
        best = words.new_empty(len(layout.start), dtype=torch.float32)
        chains = words.new_empty(len(layout.start), dtype=torch.int64)
        done = 0
        for chunk in self._chunks(words, layout):
            best[done : done + len(chunk)], chains[done : done + len(chunk)] = chunk.max(-1)
            done += len(chunk)
        chosen = cky(best.clamp(min=0), layout)
        labels = torch.where(best[chosen] > 0, chains[chosen], -1)
        # Of all the chart, only this leaves the device.
        return layout.by_sentence(*torch.stack([chosen, labels]).cpu().numpy())


def gold_columns(trees: list[list[LabelledSpan]], layout: SpanLayout) -> Tensor:
    """For each packed span, the column of its gold label among the head's scores."""
    columns = np.zeros(len(layout.start), dtype=np.int64)
    for sentence, spans in enumerate(trees):
        for start, end, chain in spans:
            columns[layout.index(sentence, start, end)] = chain + 1
    return torch.from_numpy(columns)
