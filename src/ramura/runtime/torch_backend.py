"""Running a network with torch, on a CPU or a GPU."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import torch

from ramura.errors import UsageError, first_line
from ramura.model.annotation import Annotation
from ramura.model.network import Network
from ramura.model.weights import load_network
from ramura.runtime.logits import Logits, Scores
from ramura.storage.metadata import Metadata
from ramura.subwords.batch import Batch


class TorchBackend:
    def __init__(self, network: Network) -> None:
        self.network = network.eval()
        self.shape, self.inventory = network.shape, network.inventory
        on_cpu = network.device.type == "cpu"
        self.batch_pieces = 1024 if on_cpu else 32_768
        self.buffer_words = 40_000 if on_cpu else 30_000
        # On a CPU, torch's own threads already fill the cores.
        self.workers = 0 if on_cpu else 1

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

    def decode(self, batch: Batch, *, parse: bool) -> list[Annotation]:
        with _quick_thread_switches() if self.workers else nullcontext():
            return self.network.decode(batch, parse=parse)

    @torch.inference_mode()
    def logits(self, batch: Batch, *, parse: bool) -> list[Logits]:
        grid, words = self.network(batch)
        head = self.network.heads.spans if parse else None
        columns = [tags(words).cpu().split(batch.lengths) for tags in self.network.tag_heads()]
        return [
            Logits(
                length,
                [column[row].numpy() for column in columns],
                *(head.scorers(grid[row, : length + 2]) if head else ()),
            )
            for row, length in enumerate(batch.lengths)
        ]

    @torch.inference_mode()
    def gap_scores(self, batch: Batch) -> list[Scores]:
        assert self.network.heads.gaps
        scores = self.network.heads.gaps(self.network(batch)[0]).cpu().numpy()
        return [row[:length] for row, length in zip(scores, batch.lengths, strict=True)]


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
