"""Running a network with torch, on a CPU or a GPU."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ramura.data.subwords.batch import Batch
from ramura.model.network import Network
from ramura.model.storage.metadata import Metadata
from ramura.model.weights import load_network
from ramura.pipeline.backend import Backend
from ramura.support.errors import UsageError, first_line
from ramura.tasks.base.head import Encoded, Head
from ramura.tasks.base.prediction import Logits, Request
from ramura.tasks.base.task import Task, WordTask


class TorchBackend(Backend):
    def __init__(self, network: Network) -> None:
        self.network = network.eval()
        self.shape = network.shape
        on_cpu = network.device.type == "cpu"
        self.batch_pieces = 1024 if on_cpu else 32_768
        self.buffer_words = 40_000 if on_cpu else 30_000
        # On a CPU, torch's own threads already fill the cores.
        self.workers = 0 if on_cpu else 1
        self._host_heads = network.heads if on_cpu else deepcopy(network.heads).cpu()

    @classmethod
    def load(cls, folder: Path, metadata: Metadata, device: str | None) -> "TorchBackend":
        device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        try:
            chosen = torch.empty(0, device=device).device
        except (RuntimeError, AssertionError, ImportError) as error:
            raise UsageError(f"cannot use the device '{device}': {first_line(error)}") from None
        network = load_network(folder, metadata)
        if chosen.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
            # The heads stay in float32: they are cheap, and close scores decide a tree.
            # So do buffers, such as the frequencies of rotary positions.
            for parameter in network.encoder.parameters():
                parameter.data = parameter.data.bfloat16()
        return cls(network.to(chosen))

    @torch.inference_mode()
    def predict(self, batch: Batch, tasks: Sequence[WordTask], request: Request) -> list[Any]:
        """A head that can predict a whole batch does, unless the request needs its logits."""
        with _quick_thread_switches() if self.workers else nullcontext():
            encoded, by_task = self.network(batch), []
            for task in tasks:
                found = None if any(request) else self.network.heads.of(task).predict(encoded)
                by_task.append(
                    found or [task.decode(one, request) for one in self._logits(task, encoded)]
                )
        return list(zip(*by_task, strict=True))

    @torch.inference_mode()
    def logits(self, batch: Batch, tasks: Sequence[Task]) -> list[list[Logits]]:
        encoded = self.network(batch, tasks[0].encoder_layers)
        by_task = (self._logits(task, encoded) for task in tasks)
        return list(map(list, zip(*by_task, strict=True)))

    def _logits(self, task: Task, encoded: Encoded) -> Iterator[Logits]:
        """Scorers run on the host: their calls are too small to repay a trip to a GPU."""
        head, on_host = self.network.heads.of(task), self._host_heads.of(task)
        rows = zip(encoded.grid, encoded.lengths, strict=True)
        made = [head(vectors[: length + 2]) for vectors, length in rows]
        moved = iter(_to_host([table for own in made for table in own.values()]))
        for names, length in zip(made, encoded.lengths, strict=True):
            tables = {name: next(moved) for name in names}
            arrays = {name: table.numpy() for name, table in tables.items()}
            scorers = {name: partial(_score, on_host, name, tables) for name in head.scorers()}
            yield Logits(length, [arrays | scorers])

    @torch.inference_mode()
    def vectors(self, batch: Batch) -> list[Any]:
        """For each sentence, the array (slots, width) that the heads are given."""
        grid = self.network(batch).grid.cpu().numpy()
        return [row[: length + 2] for row, length in zip(grid, batch.lengths, strict=True)]


def _to_host(tensors: list[Tensor]) -> list[Tensor]:
    """All in one transfer, since each transfer waits for the device."""
    if tensors[0].is_cpu:
        return tensors
    joined = torch.cat([one.flatten() for one in tensors]).cpu()
    parts = joined.split([one.numel() for one in tensors])
    return [part.view(one.shape) for part, one in zip(parts, tensors, strict=True)]


@torch.inference_mode()
def _score(head: Head, name: str, tables: dict[str, Tensor], left: Any, right: Any) -> Any:
    return head.score(name, torch.from_numpy(left), torch.from_numpy(right), tables).numpy()


@contextmanager
def _quick_thread_switches() -> Iterator[None]:
    """Each torch operation gives up Python's lock, and would wait 5 ms to get it back from the
    thread that builds trees. A batch has hundreds of them.
    """
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)
