"""From a model folder to a pipeline."""

import os
from pathlib import Path

from ramura.errors import UsageError, first_line
from ramura.folder import store
from ramura.folder.metadata import Metadata
from ramura.model.memory import memory_advice
from ramura.pieces.splitter import PieceSettings, Splitter
from ramura.runtime.pipeline import Pipeline


def load_splitter(folder: Path, metadata: Metadata) -> Splitter:
    try:
        return Splitter.load(folder / store.ENCODER, PieceSettings.model_validate(metadata.pieces))
    except Exception as error:  # tokenizers raises plain Exception.
        raise store.damaged(folder, f"its tokenizer does not load ({first_line(error)})") from None


def load(model: str | os.PathLike[str], *, device: str | None = None) -> Pipeline:
    """Open a model folder, offline. ``device`` is a GPU if there is one, unless named."""
    folder = Path(model)
    metadata = store.read_metadata(folder)
    store.verify(folder, metadata)
    splitter = load_splitter(folder, metadata)

    import torch

    from ramura.model.weights import load_network

    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UsageError(f"cannot use the device '{device}': {first_line(error)}") from None
    with memory_advice("Free some, or use a smaller model"):
        network = load_network(folder, metadata).to(device)
    return Pipeline(network, splitter, metadata.scheme, metadata.tag_level)
