"""The loss for function tags, such as the ``-SBJ`` of ``NP-SBJ``."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ramura.model.span_head import SpanHead
from ramura.structs.layout import LabelledSpan
from ramura.tasks.constituency.function_tags import Function


def function_loss(
    head: SpanHead,
    posts: Sequence[Tensor],
    gold: Sequence[Sequence[LabelledSpan]],
    functions: Sequence[Function],
) -> Tensor:
    """Cross-entropy among the endings that each gold label or tag can take, summed."""
    width, device = posts[0].shape[1], posts[0].device
    items = [
        (row * width + start, row * width + end, index)
        for row, spans in enumerate(gold)
        for start, end, index in spans
    ]
    if head.functions is None or not items:
        return posts[0].new_zeros((), dtype=torch.float32)
    left, right, target = torch.tensor(items, device=device).T
    numbers = {one.bearer: number for number, one in enumerate(functions)}
    groups = torch.tensor([numbers[one.bearer] for one in functions], device=device)
    scores = head.score(head.functions, left, right, *posts)
    scores = scores.masked_fill(groups[target][:, None] != groups, -torch.inf)
    return cross_entropy(scores, target, reduction="sum")
