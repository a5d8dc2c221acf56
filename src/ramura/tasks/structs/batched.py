"""CKY and inside-outside in torch, for any device: a step for each width of span.

Tables have the shape (sentences, width, start) or (sentences, width, end). The left parts of a
span's splits are then a slice of the first, and the right parts a reversed slice of the second.
"""

import torch
from torch import Tensor
from torch.nn.functional import one_hot, softplus

from ramura.tasks.structs.layout import SpanLayout


class _Padded:
    """Moves values between the packed order and tables by start."""

    def __init__(self, layout: SpanLayout, device: torch.device) -> None:
        self.size = int(layout.lengths.max()) + 1
        places = (layout.sentence * self.size + layout.end - layout.start) * self.size
        self._places = torch.from_numpy(places + layout.start).to(device)
        self.lengths = torch.from_numpy(layout.lengths).to(device)
        self.rows = torch.arange(len(self.lengths), device=device)

    def table(self, packed: Tensor) -> Tensor:
        flat = packed.new_zeros(len(self.rows) * self.size**2)
        return flat.index_copy_(0, self._places, packed).view(-1, self.size, self.size)

    def packed(self, table: Tensor) -> Tensor:
        return table.flatten()[self._places]


def _splits(by_start: Tensor, by_end: Tensor, width: int) -> Tensor:
    """Left part plus right part, of shape (sentences, width of the left part - 1, start)."""
    return by_start[:, 1:width, :-width] + by_end[:, 1:width, width:].flip(1)


def best_labels(scores: Tensor, gold: Tensor) -> Tensor:
    """Each span's best label, once every label but the gold one has gained 1."""
    return (scores + (1 - one_hot(gold, scores.shape[1]))).argmax(-1)


def cky(scores: Tensor, layout: SpanLayout) -> Tensor:
    padded = _Padded(layout, scores.device)
    by_start = padded.table(scores)
    by_end = by_start.roll(1, 2)  # Correct for width 1; the loop fills in the other widths.
    left_widths = torch.ones_like(by_start, dtype=torch.int64)
    for width in range(2, padded.size):
        best, split = _splits(by_start, by_end, width).max(1)
        left_widths[:, width, :-width] = split + 1
        by_start[:, width, :-width] += best
        by_end[:, width, width:] = by_start[:, width, :-width]

    # Parents come first, so a left child is next after its parent, and a right child comes after
    # the 2w - 1 spans under a left child of width w. Words send their children to a spare column.
    spare = 2 * padded.size - 3
    starts = padded.rows.new_zeros(len(padded.rows), spare + 1)
    widths = torch.zeros_like(starts)
    widths[:, 0] = padded.lengths
    for node in range(spare):
        start, width_here = starts[:, node].clone(), widths[:, node].clone()
        left = left_widths[padded.rows, width_here, start]
        for step, child_start, child_width in (
            (1, start, left),
            (2 * left, start + left, width_here - left),
        ):
            place = torch.where(width_here > 1, node + step, spare)
            starts[padded.rows, place], widths[padded.rows, place] = child_start, child_width
    starts, widths = starts[:, :spare], widths[:, :spare]
    offsets = torch.from_numpy(layout.offsets[:-1]).to(scores.device)
    before = starts * padded.lengths[:, None] - starts * (starts - 1) // 2
    return (offsets[:, None] + before + widths - 1)[widths > 0]


def inside_outside(scores: Tensor, layout: SpanLayout) -> tuple[Tensor, Tensor]:
    padded = _Padded(layout, scores.device)
    own = padded.table(scores)
    bare, child = torch.zeros_like(own), softplus(own)
    either_by_end = child.roll(1, 2)
    for width in range(2, padded.size):
        inside = _splits(child, either_by_end, width).logsumexp(1)
        bare[:, width, :-width] = inside
        child[:, width, :-width] = inside + own[:, width, :-width]
        either_by_end[:, width, width:] = inside + softplus(own[:, width, :-width])
    whole = (padded.rows, padded.lengths, padded.lengths)

    # The outside pass: the probability that a tree uses each entry of the two tables.
    uses_child, uses_either_by_end, marginals = (torch.zeros_like(own) for _ in range(3))
    uses_either_by_end[whole] = 1.0
    for width in range(padded.size - 1, 0, -1):
        as_child, as_either = uses_child[:, width, :-width], uses_either_by_end[:, width, width:]
        labelled = own[:, width, :-width].sigmoid()
        marginals[:, width, :-width] = as_either * labelled + (
            as_child if width > 1 else as_child * labelled
        )
        shares = (_splits(child, either_by_end, width) - bare[:, width, None, :-width]).exp()
        uses = (as_child + as_either)[:, None] * shares
        uses_child[:, 1:width, :-width] += uses
        uses_either_by_end[:, 1:width, width:] += uses.flip(1)
    return either_by_end[whole], padded.packed(marginals)
