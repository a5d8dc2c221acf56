"""From a model folder to a pipeline."""

import os
from pathlib import Path

from ramura.errors import first_line
from ramura.folder import store
from ramura.folder.hub import model_folder
from ramura.folder.metadata import Metadata
from ramura.model.memory import memory_advice
from ramura.pieces.splitter import PieceSettings, Splitter
from ramura.runtime.backend import Backend
from ramura.runtime.pipeline import Pipeline


def load_splitter(folder: Path, metadata: Metadata) -> Splitter:
    try:
        return Splitter.load(folder / store.ENCODER, PieceSettings.model_validate(metadata.pieces))
    except Exception as error:  # tokenizers raises plain Exception.
        raise store.damaged(folder, f"its tokenizer does not load ({first_line(error)})") from None


def load(model: str | os.PathLike[str], *, device: str | None = None) -> Pipeline:
    """Open a model folder, offline, or one from the Hugging Face Hub by its id.

    ``device`` is a GPU if there is one, unless named.
    """
    folder = model_folder(model)
    metadata = store.read_metadata(folder)
    store.verify(folder, metadata)
    backend: Backend
    with memory_advice("Free some, or use a smaller model"):
        splitter = load_splitter(folder, metadata)
        if metadata.export:
            from ramura.runtime.onnx_backend import OnnxBackend

            backend = OnnxBackend(folder, metadata, device)
        else:
            from ramura.runtime.torch_backend import TorchBackend

            backend = TorchBackend.load(folder, metadata, device)
    return Pipeline(backend, splitter, metadata.scheme, metadata.tag_level, metadata.temperatures)
