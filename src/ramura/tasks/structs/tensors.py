"""The chart for torch tensors, worked out on the device where they are."""

import logging
from functools import cache
from types import ModuleType

import torch
from torch import Tensor

from ramura.tasks.structs import batched, cpu
from ramura.tasks.structs.layout import SpanLayout

log = logging.getLogger(__name__)


@cache
def implementation(device: torch.device) -> ModuleType:
    """Triton's kernels if they can run on the device, and else the torch version."""
    if device.type != "cuda":
        return batched
    try:
        from ramura.tasks.structs import kernels

        layout, scores = SpanLayout.of([2]), torch.zeros(3, device=device)
        kernels.cky(scores, layout)
        kernels.inside_outside(scores, layout)
    except torch.OutOfMemoryError:
        raise
    except Exception as error:  # Triton can be absent, lack a C compiler, or not know the card.
        log.info("Triton does not run here, so the chart uses torch: %.200s", error)
        return batched
    return kernels


def cky(scores: Tensor, layout: SpanLayout) -> Tensor:
    """The packed indices of each sentence's best binary tree: 2n - 1 spans, parents first."""
    scores = scores.detach()
    if scores.is_cpu:
        return torch.from_numpy(cpu.cky(scores.double().numpy(), layout.lengths))
    return implementation(scores.device).cky(scores, layout)


def cost_augmented_cky(scores: Tensor, gold: Tensor, layout: SpanLayout) -> tuple[Tensor, Tensor]:
    """The spans and labels of the best trees, once each label that is not ``gold`` has gained 1.

    ``scores`` has the shape (spans, labels).
    """
    scores = scores.detach()
    labels = implementation(scores.device).best_labels(scores, gold)
    chosen = cky(scores.gather(1, labels[:, None])[:, 0] + (labels != gold), layout)
    return chosen, labels[chosen]


def inside_outside(scores: Tensor, layout: SpanLayout) -> tuple[Tensor, Tensor]:
    """Each sentence's log partition, and each span's probability of being labelled."""
    scores = scores.detach()
    if scores.is_cpu:
        partitions, marginals = cpu.inside_outside(scores.double().numpy(), layout.lengths)
        return torch.from_numpy(partitions).to(scores), torch.from_numpy(marginals).to(scores)
    return implementation(scores.device).inside_outside(scores, layout)
