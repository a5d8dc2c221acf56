"""The processes that ``torchrun`` or ``accelerate launch`` started to train one model.

All take each step together. The first alone scores dev, keeps files and speaks. A process on its
own is a team of one, and needs no torch here.
"""

import logging
import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeVar

from ramura.errors import RamuraError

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
    if world_size() == 1:
        return
    import torch
    from accelerate import PartialState

    # The others wait while the leader scores dev or saves, however long that takes.
    PartialState(cpu=not torch.cuda.is_available(), timeout=timedelta(days=1))
    if not is_main_process():
        logging.getLogger("ramura").setLevel(logging.ERROR)


def shard(items: Sequence[Item]) -> Sequence[Item]:
    """This process's part of a batch."""
    return items[rank() :: world_size()]


def on_main_process(work: Callable[[], Item]) -> Item:
    """The leader does the work, and all get its result, or its error."""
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


def any_process(wish: bool) -> bool:
    if world_size() == 1:
        return wish
    from torch import distributed

    wishes = [False] * world_size()
    distributed.all_gather_object(wishes, wish)
    return any(wishes)


def all_reduce_gradients(parameters: Sequence["Tensor"], loss: float) -> float:
    """Replace each gradient with the team's sum, and give the sum of the losses.

    A parameter that no process used keeps no gradient, as it would in one process.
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
