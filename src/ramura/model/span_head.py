"""Label scores for every span, and the best tree under them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from ramura.storage.metadata import Architecture
from ramura.structs.layout import Indices, LabelledSpan, SpanLayout
from ramura.structs.tensors import cky

# Spans are scored this many at a time: their hidden vectors then fit the processor's cache.
_CHUNK = 2048
# Past this many spans, training recomputes hidden vectors in the backward pass.
_RECOMPUTE_ABOVE = 100_000
LENGTHS = 32
"""Spans this long, or longer, share a length vector."""

Scorer = Callable[[Indices, Indices], Any]


class Contents(nn.Module):
    """What the sum of a span's ends leaves out: their product, its words' mean, and its length."""

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.factors = nn.Linear(2 * width, 2 * inner)
        self.first, self.second = nn.Linear(width, inner), nn.Linear(inner, inner)
        self.lengths = nn.Parameter(torch.zeros(LENGTHS, inner))

    def fenceposts(self, before: Tensor, both: Tensor) -> list[Tensor]:
        """Two factors and a running sum, so that no span has to look at each of its words."""
        sums = self.second(nn.functional.gelu(self.first(before))).float().cumsum(1)
        return [*self.factors(both).chunk(2, -1), sums]

    def forward(self, posts: Sequence[Tensor], left: Tensor, right: Tensor) -> Tensor:
        opening, closing, sums = posts
        lengths = right - left
        total = self.lengths.index_select(0, lengths.clamp(max=LENGTHS) - 1)
        total = total.addcmul(opening.index_select(0, left), closing.index_select(0, right))
        inside = sums.index_select(0, right) - sums.index_select(0, left)
        return total.addcmul(inside, 1 / lengths[:, None])


class SpanHead(nn.Module):
    """Scores a span as ``output(activation(norm(ends[j] + starts[i])))``.

    The first layer is linear, so it is applied once for each fencepost and not for each span.
    ``difference`` is the paper's head: a fencepost joins the forward half of the word before it to
    the backward half of the word after it, and a span is the difference of its fenceposts.
    ``endpoints`` gives each end of a span a projection of its own, over both whole words, and
    ``contents`` adds ``Contents`` to that. The empty label has no output: it always scores 0.
    A second output layer scores function tags.
    """

    def __init__(self, width: int, chains: int, shape: Architecture, functions: int = 0) -> None:
        super().__init__()
        self.difference = shape.span_head == "difference"
        inner = shape.head_width
        self.project = (
            nn.Linear(width, inner, bias=False)
            if self.difference
            else nn.Linear(2 * width, 2 * inner, bias=False)
        )
        self.bias = nn.Parameter(torch.zeros(inner))
        self.contents = Contents(width, inner) if shape.span_head == "contents" else None
        self.norm = nn.LayerNorm(inner)
        self.activation = nn.ReLU() if self.difference else nn.GELU()
        self.dropout = nn.Dropout(shape.span_dropout)
        self.output = nn.Linear(inner, chains)
        self.functions = nn.Linear(inner, functions) if functions else None

    def fenceposts(self, words: Tensor) -> list[Tensor]:
        """From (sentences, slots, width) to some tables (sentences, slots - 1, inner)."""
        before, after = words[:, :-1], words[:, 1:]
        if self.difference:
            half = words.shape[-1] // 2
            ends = self.project(torch.cat([before[..., :half], after[..., half:]], -1))
            return [-ends, ends + self.bias]
        both = torch.cat([before, after], -1)
        starts, ends = self.project(both).chunk(2, -1)
        more = self.contents.fenceposts(before, both) if self.contents else []
        return [table.contiguous() for table in (starts, ends + self.bias, *more)]

    def score(self, layer: nn.Module, left: Tensor, right: Tensor, *posts: Tensor) -> Tensor:
        """One of the two output layers, on spans whose fenceposts are numbered across sentences."""
        starts, ends, *more = (table.flatten(0, 1) for table in posts)
        hidden = starts.index_select(0, left) + ends.index_select(0, right)
        if self.contents:
            hidden = hidden + self.contents(more, left, right)
        return layer(self.dropout(self.activation(self.norm(hidden)))).float()

    def _chunks(self, posts: Sequence[Tensor], layout: SpanLayout) -> Iterator[Tensor]:
        first, device = layout.sentence * posts[0].shape[1], posts[0].device
        size = _CHUNK if device.type == "cpu" else _RECOMPUTE_ABOVE
        lefts, rights = (
            torch.from_numpy(first + side).to(device).split(size)
            for side in (layout.start, layout.end)
        )
        recompute = torch.is_grad_enabled() and len(first) > _RECOMPUTE_ABOVE
        for left, right in zip(lefts, rights, strict=True):
            if recompute:
                yield checkpoint(self.score, self.output, left, right, *posts, use_reentrant=False)
            else:
                yield self.score(self.output, left, right, *posts)

    def chart(self, posts: Sequence[Tensor], layout: SpanLayout) -> Tensor:
        """Packed scores (spans, 1 + chains), the empty label first."""
        return nn.functional.pad(torch.cat(list(self._chunks(posts, layout))), (1, 0))

    def forward(self, words: Tensor, layout: SpanLayout) -> Tensor:
        return self.chart(self.fenceposts(words), layout)

    def scorers(self, words: Tensor) -> tuple[Scorer, Scorer | None]:
        """For one sentence (slots, width): arrays of some spans' chain and function scores."""
        posts = self.fenceposts(words[None])

        @torch.inference_mode()
        def score(layer: nn.Module, left: Indices, right: Indices) -> Any:
            sides = (torch.from_numpy(side).to(words.device) for side in (left, right))
            return self.score(layer, *sides, *posts).cpu().numpy()

        functions = partial(score, self.functions) if self.functions else None
        return partial(score, self.output), functions

    def decode(self, words: Tensor, lengths: list[int]) -> list[list[LabelledSpan]]:
        """Each sentence's best tree, parents first. Only a span's best label is ever held."""
        layout = SpanLayout.of(lengths)
        best = words.new_empty(len(layout.start), dtype=torch.float32)
        chains = words.new_empty(len(layout.start), dtype=torch.int64)
        done = 0
        for chunk in self._chunks(self.fenceposts(words), layout):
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
