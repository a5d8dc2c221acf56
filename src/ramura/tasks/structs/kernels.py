"""CKY and inside-outside as Triton kernels: one launch for a whole batch.

A program takes a sentence and goes through the widths of span in turn, with a barrier after each.
Within a width it works on tiles of starts by splits, so no sentence is too long for it. Tables are
packed like the scores, and lie in global memory.
"""

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

from ramura.tasks.structs.layout import SpanLayout

TILE = 32
_ROWS = 16


@triton.jit
def _at(length: tl.tensor, start: tl.tensor, end: tl.tensor) -> tl.tensor:
    return start * length - start * (start - 1) // 2 + end - start - 1


@triton.jit
def _softplus(value: tl.tensor) -> tl.tensor:
    return tl.maximum(value, 0.0) + tl.log(1.0 + tl.exp(-tl.abs(value)))


@triton.jit
def _parts(
    length: tl.tensor, width: tl.tensor, starts: tl.tensor, done: tl.tensor, tile: tl.constexpr
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    """For a tile of splits: where their left and right parts lie, and which splits exist."""
    start, left_width = starts[:, None], done + 1 + tl.arange(0, tile)[None, :]
    split, end = start + left_width, start + width
    return _at(length, start, split), _at(length, split, end), (end <= length) & (split < end)


@triton.jit
def best_labels_kernel(
    scores: tl.tensor,
    gold: tl.tensor,
    best: tl.tensor,
    spans: tl.tensor,
    labels: tl.tensor,
    rows: tl.constexpr,
    columns: tl.constexpr,
) -> None:
    span = tl.program_id(0).to(tl.int64) * rows + tl.arange(0, rows)
    label = tl.arange(0, columns)[None, :]
    real = (span < spans)[:, None] & (label < labels)
    values = tl.load(scores + span[:, None] * labels + label, real, other=float("-inf"))
    right = tl.load(gold + span, span < spans, other=0)[:, None]
    chosen = tl.argmax(values + tl.where(label == right, 0.0, 1.0), 1)
    tl.store(best + span, tl.minimum(chosen, labels - 1), span < spans)


@triton.jit
def cky_kernel(
    totals: tl.tensor,
    left_widths: tl.tensor,
    lengths: tl.tensor,
    offsets: tl.tensor,
    node_offsets: tl.tensor,
    node_starts: tl.tensor,
    node_ends: tl.tensor,
    chosen: tl.tensor,
    tile: tl.constexpr,
) -> None:
    """``totals`` comes in as the scores, and gains each span's best split."""
    sentence = tl.program_id(0)
    length, offset = tl.load(lengths + sentence), tl.load(offsets + sentence)
    totals += offset
    left_widths += offset
    width = 2
    while width <= length:
        first = 0
        while first + width <= length:
            starts = first + tl.arange(0, tile)
            best = tl.full([tile], float("-inf"), tl.float32)
            best_width = tl.full([tile], 1, tl.int32)
            done = 0
            while done + 1 < width:
                left, right, real = _parts(length, width, starts, done, tile)
                sums = tl.load(totals + left, real, other=float("-inf"))
                sums += tl.load(totals + right, real, other=0.0)
                peak, where = tl.max(sums, 1, return_indices=True)
                best_width = tl.where(peak > best, done + 1 + where, best_width)
                best = tl.where(peak > best, peak, best)
                done += tile
            own, fits = _at(length, starts, starts + width), starts + width <= length
            tl.store(totals + own, best + tl.load(totals + own, fits, other=0.0), fits)
            tl.store(left_widths + own, tl.minimum(best_width, width - 1), fits)
            first += tile
        tl.debug_barrier()
        width += 1

    # Parents come first, so a left child is next after its parent, and a right child comes after
    # the 2w - 1 spans under a left child of width w.
    node, last = tl.load(node_offsets + sentence), tl.load(node_offsets + sentence + 1)
    tl.store(node_starts + node, 0)
    tl.store(node_ends + node, length)
    while node < last:
        tl.debug_barrier()
        start, end = tl.load(node_starts + node), tl.load(node_ends + node)
        tl.store(chosen + node, offset + _at(length, start, end))
        if end - start > 1:
            left_width = tl.load(left_widths + _at(length, start, end))
            tl.store(node_starts + node + 1, start)
            tl.store(node_ends + node + 1, start + left_width)
            tl.store(node_starts + node + 2 * left_width, start + left_width)
            tl.store(node_ends + node + 2 * left_width, end)
        node += 1


@triton.jit
def inside_kernel(
    scores: tl.tensor,
    bare: tl.tensor,
    child: tl.tensor,
    either: tl.tensor,
    lengths: tl.tensor,
    offsets: tl.tensor,
    partitions: tl.tensor,
    tile: tl.constexpr,
) -> None:
    sentence = tl.program_id(0)
    length, offset = tl.load(lengths + sentence), tl.load(offsets + sentence)
    width = 1
    while width <= length:
        first = 0
        while first + width <= length:
            starts = first + tl.arange(0, tile)
            # A running log-sum-exp. Its floor is finite, so that no row subtracts infinities.
            peak, total = tl.full([tile], -1e30, tl.float32), tl.zeros([tile], tl.float32)
            done = 0
            while done + 1 < width:
                left, right, real = _parts(length, width, starts, done, tile)
                sums = tl.load(child + offset + left, real, other=-1e30)
                sums += tl.load(either + offset + right, real, other=0.0)
                higher = tl.maximum(peak, tl.max(sums, 1))
                total = total * tl.exp(peak - higher) + tl.sum(tl.exp(sums - higher[:, None]), 1)
                peak = higher
                done += tile
            own, fits = offset + _at(length, starts, starts + width), starts + width <= length
            score = tl.load(scores + own, fits, other=0.0)
            inside = tl.where(width > 1, peak + tl.log(tl.maximum(total, 1.0)), 0.0)
            tl.store(bare + own, inside, fits)
            tl.store(either + own, inside + _softplus(score), fits)
            tl.store(child + own, tl.where(width > 1, inside + score, _softplus(score)), fits)
            first += tile
        tl.debug_barrier()
        width += 1
    tl.store(partitions + sentence, tl.load(either + offset + length - 1))


@triton.jit
def outside_kernel(
    scores: tl.tensor,
    bare: tl.tensor,
    child: tl.tensor,
    either: tl.tensor,
    lengths: tl.tensor,
    offsets: tl.tensor,
    uses_child: tl.tensor,
    uses_either: tl.tensor,
    marginals: tl.tensor,
    tile: tl.constexpr,
) -> None:
    """No two splits of one width share a left part, or a right part, so no sum needs a lock."""
    sentence = tl.program_id(0)
    length, offset = tl.load(lengths + sentence), tl.load(offsets + sentence)
    tl.store(uses_either + offset + length - 1, 1.0)
    width = length
    while width >= 1:
        tl.debug_barrier()
        first = 0
        while first + width <= length:
            starts = first + tl.arange(0, tile)
            own, fits = offset + _at(length, starts, starts + width), starts + width <= length
            as_child = tl.load(uses_child + own, fits, other=0.0)
            as_either = tl.load(uses_either + own, fits, other=0.0)
            labelled = tl.exp(-_softplus(-tl.load(scores + own, fits, other=0.0)))
            marginal = as_either * labelled + as_child * tl.where(width > 1, 1.0, labelled)
            tl.store(marginals + own, marginal, fits)
            inside = tl.load(bare + own, fits, other=0.0)[:, None]
            done = 0
            while done + 1 < width:
                left, right, real = _parts(length, width, starts, done, tile)
                left, right = offset + left, offset + right
                sums = tl.load(child + left, real, other=-1e30)
                sums += tl.load(either + right, real, other=0.0)
                use = (as_child + as_either)[:, None] * tl.exp(sums - inside)
                tl.store(uses_child + left, use + tl.load(uses_child + left, real), real)
                tl.store(uses_either + right, use + tl.load(uses_either + right, real), real)
                done += tile
            first += tile
        width -= 1


def _sentences(layout: SpanLayout, device: torch.device) -> tuple[Tensor, Tensor]:
    lengths = torch.from_numpy(layout.lengths.astype(np.int32))
    return lengths.to(device), torch.from_numpy(layout.offsets).to(device)


def best_labels(scores: Tensor, gold: Tensor) -> Tensor:
    """Each span's best label, once every label but the gold one has gained 1."""
    (spans, labels), best = scores.shape, torch.empty_like(gold)
    with torch.cuda.device_of(scores):
        best_labels_kernel[(triton.cdiv(spans, _ROWS),)](
            *(scores.float().contiguous(), gold.contiguous(), best, spans, labels),
            rows=_ROWS,
            columns=triton.next_power_of_2(labels),
        )
    return best


def cky(scores: Tensor, layout: SpanLayout) -> Tensor:
    node_offsets = np.cumsum([0, *(2 * layout.lengths - 1)])
    totals = scores.float().nan_to_num().contiguous()  # A copy, which the kernel changes.
    chosen = totals.new_empty(int(node_offsets[-1]), dtype=torch.int64)
    left_widths, starts, ends = (
        torch.empty_like(like, dtype=torch.int32) for like in (totals, chosen, chosen)
    )
    with torch.cuda.device_of(scores):
        cky_kernel[(len(layout.lengths),)](
            *(totals, left_widths, *_sentences(layout, scores.device)),
            *(torch.from_numpy(node_offsets).to(scores.device), starts, ends, chosen),
            tile=TILE,
        )
    return chosen


def inside_outside(scores: Tensor, layout: SpanLayout) -> tuple[Tensor, Tensor]:
    own = scores.float().contiguous()
    bare, child, either, uses_child, uses_either, marginals = own.new_zeros(6, len(own))
    partitions, programs = own.new_empty(len(layout.lengths)), (len(layout.lengths),)
    tables = (own, bare, child, either, *_sentences(layout, scores.device))
    with torch.cuda.device_of(scores):
        inside_kernel[programs](*tables, partitions, tile=TILE)
        outside_kernel[programs](*tables, uses_child, uses_either, marginals, tile=TILE)
    return partitions.to(scores.dtype), marginals.to(scores.dtype)
