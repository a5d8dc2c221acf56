"""A network's weights in a model folder."""

from collections.abc import Iterable
from pathlib import Path

from safetensors.torch import load_file, save_file

from ramura.model.encoders.loading import load_encoder, quietly
from ramura.model.network import Network
from ramura.model.storage import store
from ramura.model.storage.metadata import Metadata
from ramura.tasks.base.task import Task, TextTask, numbered


def save_network(network: Network, folder: Path) -> None:
    with quietly():
        network.encoder.save_pretrained(folder / store.ENCODER)
    # Cloned, because on a GPU an LSTM's weights are views of one buffer.
    heads = {name: value.cpu().clone() for name, value in network.heads.state_dict().items()}
    save_file(heads, folder / store.HEADS)


def load_network(folder: Path, metadata: Metadata) -> Network:
    """Reads JSON and safetensors only."""
    with store.loading_with("transformers", folder):
        with quietly():
            encoder = load_encoder(
                folder / store.ENCODER, local_files_only=True, use_safetensors=True
            )
        network = Network(encoder, metadata.architecture, metadata.every_task())
        network.heads.load_state_dict(load_file(folder / store.HEADS))
    return network.eval()


def copy_heads(folder: Path, network: Network, origins: Iterable[tuple[Task, Task]]) -> None:
    """Start the shared layers from a model's, and each new task's head from an old task's.

    ``origins`` has pairs of a new and an old task. The old labels are the first of the new ones.
    A new label starts as the mean of the old ones, so it changes no answer until it is learnt.
    """
    sources = {"letters": "letters", "context": "context"}
    pairs = list(origins)
    for new, old in list(pairs):
        if isinstance(new, TextTask) and isinstance(old, TextTask):
            pairs += zip(new.heads, old.heads, strict=False)
    for new, old in pairs:
        sources[numbered(new.head_name, new.variant)] = numbered(old.head_name, old.variant)
    saved = load_file(folder / store.HEADS)
    for name, weight in network.heads.state_dict().items():
        module, _, part = name.partition(".")
        if (rows := saved.get(f"{sources.get(module)}.{part}")) is not None:
            weight[: len(rows)] = rows
            weight[len(rows) :] = rows.mean(0)
