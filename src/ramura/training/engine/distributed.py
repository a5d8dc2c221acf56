"""The processes that ``torchrun`` or ``accelerate launch`` started to train one model.

Every rank takes part in every step. Only rank 0 evaluates, saves checkpoints and logs. Without a
launcher there is one rank, and this module does not import torch.
"""

import logging
import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeVar

from ramura.support.errors import RamuraError

if TYPE_CHECKING:
    from torch import Tensor

Item = TypeVar("Item")


def world_size() -> int:
    launched = all(name in os.environ for name in ("RANK", "WORLD_SIZE", "MASTER_ADDR"))
    return int(os.environ["WORLD_SIZE"]) if launched else 1


def rank() -> int:
    return int(os.environ["RANK"]) if world_size() > 1 else 0


def is_main_process() -> bool:
    return rank() == 0


def initialize() -> None:
    """Join the process group, if a launcher started this process."""
    if world_size() == 1:
        return
    import torch
    from torch import distributed

    on_gpu = torch.cuda.is_available()
    if on_gpu:
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
    if not distributed.is_initialized():
        # The other ranks wait while rank 0 evaluates or saves, however long that takes.
        distributed.init_process_group("nccl" if on_gpu else "gloo", timeout=timedelta(days=1))
    if not is_main_process():
        logging.getLogger("ramura").setLevel(logging.ERROR)


def shard(items: Sequence[Item]) -> Sequence[Item]:
    """This rank's share of a batch. It is empty if the batch has too few items."""
    return items[rank() :: world_size()]


def on_main_process(work: Callable[[], Item]) -> Item:
    """Run ``work`` on rank 0. Every rank returns its result, or raises its ``RamuraError``."""
    if world_size() == 1:
        return work()
    from torch import distributed

    outcome: list[Any] = [None, None]
    if is_main_process():
        try:
            outcome[0] = work()
        except RamuraError as error:
            outcome[1] = error
    distributed.broadcast_object_list(outcome)
    if outcome[1]:
        raise outcome[1]
    return outcome[0]


def any_process(flag: bool) -> bool:
    """Whether ``flag`` is true on any rank. It waits until every rank has called it."""
    if world_size() == 1:
        return flag
    from torch import distributed

    flags = [False] * world_size()
    distributed.all_gather_object(flags, flag)
    return any(flags)


def all_reduce_gradients(parameters: Sequence["Tensor"], loss: float) -> float:
    """Replace each gradient with its sum over all ranks, and return the sum of their losses.

    A parameter that no rank used keeps no gradient, as it would in one process.
    """
    if world_size() == 1:
        return loss
    import torch
    from torch import distributed

    counts = parameters[0].new_tensor([*(p.grad is not None for p in parameters), loss])
    distributed.all_reduce(counts)
    used = [p for p, count in zip(parameters, counts[:-1].tolist(), strict=True) if count]
    if used:
        flat = torch.cat(
            [(torch.zeros_like(p) if p.grad is None else p.grad).ravel() for p in used]
        )
        distributed.all_reduce(flat)
        for parameter, part in zip(used, flat.split([p.numel() for p in used]), strict=True):
            parameter.grad = part.view_as(parameter)
    return float(counts[-1])
