"""Label scores for every span."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from ramura.tasks.base.head import Encoded, Head
from ramura.tasks.constituency.function_tags import Function
from ramura.tasks.constituency.losses import SPAN_LOSSES, tree_divergence
from ramura.tasks.constituency.options import ConstituencyOptions
from ramura.tasks.structs.layout import LabelledSpan, SpanLayout

# Spans are scored this many at a time: their hidden vectors then fit the processor's cache.
_CHUNK = 2048
# Past this many spans, training recomputes hidden vectors in the backward pass.
_RECOMPUTE_ABOVE = 100_000
LENGTHS = 32
"""Spans this long, or longer, share a length vector."""
# The tables of ``fenceposts``. Only a ``contents`` head has the last three.
_TABLES = ("starts", "ends", "opening", "closing", "sums")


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


class SpanHead(Head):
    """Scores a span as ``output(activation(norm(ends[j] + starts[i])))``.

    The first layer is linear, so it is applied once for each fencepost and not for each span.
    ``difference`` is the paper's head: a fencepost joins the forward half of the word before it to
    the backward half of the word after it, and a span is the difference of its fenceposts.
    ``endpoints`` gives each end of a span a projection of its own, over both whole words, and
    ``contents`` adds ``Contents`` to that. The empty label has no output: it always scores 0.
    A second output layer scores function tags.
    """

    bearers: Tensor

    def __init__(
        self,
        width: int,
        inner: int,
        chains: int,
        functions: Sequence[Function],
        options: ConstituencyOptions,
    ) -> None:
        super().__init__()
        self.options, self.difference = options, options.span_head == "difference"
        self.project = (
            nn.Linear(width, inner, bias=False)
            if self.difference
            else nn.Linear(2 * width, 2 * inner, bias=False)
        )
        self.bias = nn.Parameter(torch.zeros(inner))
        self.contents = Contents(width, inner) if options.span_head == "contents" else None
        self.norm = nn.LayerNorm(inner)
        self.activation = nn.ReLU() if self.difference else nn.GELU()
        self.dropout = nn.Dropout(options.span_dropout)
        self.output = nn.Linear(inner, chains)
        self.functions = nn.Linear(inner, len(functions)) if functions else None
        numbers = {one.bearer: number for number, one in enumerate(functions)}
        bearers = torch.tensor([numbers[one.bearer] for one in functions])
        self.register_buffer("bearers", bearers, persistent=False)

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

    def forward(self, vectors: Tensor) -> dict[str, Tensor]:
        return dict(zip(_TABLES, self.fenceposts(vectors), strict=False))

    def scorers(self) -> list[str]:
        return ["spans", "functions"] if self.functions else ["spans"]

    def score(self, name: str, left: Tensor, right: Tensor, tables: Mapping[str, Tensor]) -> Tensor:
        layer = self.functions if name == "functions" and self.functions else self.output
        return self._score(layer, left, right, *tables.values())

    def _score(self, layer: nn.Module, left: Tensor, right: Tensor, *posts: Tensor) -> Tensor:
        """One of the two output layers, on spans whose fenceposts are numbered across sentences."""
        starts, ends, *more = (table.flatten(0, -2) for table in posts)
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
                yield checkpoint(self._score, self.output, left, right, *posts, use_reentrant=False)
            else:
                yield self._score(self.output, left, right, *posts)

    def chart(self, posts: Sequence[Tensor], layout: SpanLayout) -> Tensor:
        """Packed scores (spans, 1 + chains), the empty label first."""
        return nn.functional.pad(torch.cat(list(self._chunks(posts, layout))), (1, 0))

    def loss(self, encoded: Encoded, targets: Sequence[Any]) -> dict[str, Tensor]:
        rows = [row for row, target in enumerate(targets) if target]
        if not rows:
            return {}
        grid, layout = encoded.grid, SpanLayout.of([encoded.lengths[row] for row in rows])
        posts = self.fenceposts(grid.index_select(0, torch.tensor(rows, device=grid.device)))
        spans, functions = zip(*(targets[row] for row in rows), strict=True)
        gold = _gold_columns(spans, layout).to(grid.device)
        loss = SPAN_LOSSES[self.options.span_loss](self.chart(posts, layout), gold, layout)
        return {"spans": loss, **self._function_loss(posts, functions)}

    def _function_loss(
        self, posts: Sequence[Tensor], gold: Sequence[Sequence[LabelledSpan]]
    ) -> dict[str, Tensor]:
        """Cross-entropy among the endings that each gold label or tag can take."""
        width = posts[0].shape[1]
        items = [
            (row * width + start, row * width + end, index)
            for row, spans in enumerate(gold)
            for start, end, index in spans
        ]
        if self.functions is None or not items:
            return {}
        left, right, target = torch.tensor(items, device=posts[0].device).T
        scores = self._score(self.functions, left, right, *posts)
        scores = scores.masked_fill(self.bearers[target][:, None] != self.bearers, -torch.inf)
        loss = nn.functional.cross_entropy(scores, target, reduction="sum")
        return {"functions": self.options.function_loss_weight * loss}

    def batch_logits(self, encoded: Encoded) -> list[Tensor]:
        return [self.chart(self.fenceposts(encoded.grid), SpanLayout.of(encoded.lengths))]

    def divergence(
        self, student: Sequence[Tensor], teacher: Sequence[Tensor], lengths: list[int]
    ) -> dict[str, Tensor]:
        return {"spans": tree_divergence(student[0], teacher[0], SpanLayout.of(lengths))}


def _gold_columns(trees: Sequence[list[LabelledSpan]], layout: SpanLayout) -> Tensor:
    """For each packed span, the column of its gold label among the head's scores."""
    columns = np.zeros(len(layout.start), dtype=np.int64)
    for sentence, spans in enumerate(trees):
        for start, end, chain in spans:
            columns[layout.index(sentence, start, end)] = chain + 1
    return torch.from_numpy(columns)
