"""The inputs and weights of a linear tag head, for the analysis of dimensions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ramura.data.sentence import Sentence
from ramura.model.storage import store
from ramura.model.storage.metadata import Metadata
from ramura.pipeline.batches import Batcher
from ramura.pipeline.loading import load_splitter
from ramura.tasks.tagging.task import Tagging


def linear_tags(metadata: Metadata) -> Mapping[str, tuple[str, ...]]:
    """The tags of each column whose head is one linear layer, in the order of its rows."""
    task = metadata.tasks.get(Tagging.name)
    return task.tags if isinstance(task, Tagging) and task.options.tag_head == "linear" else {}


def tag_states(
    folder: Path, sentences: Sequence[Sentence], column: str, device: str | None = None
) -> tuple[Any, Any, Any]:
    """The head's input (words, width), its weights (tags, width), and each word's best tag."""
    metadata = store.read_metadata(folder)
    store.require_weights(folder, metadata, "looking at its dimensions")
    store.verify(folder, metadata)
    from ramura.pipeline.torch_backend import TorchBackend

    backend = TorchBackend.load(folder, metadata, device)
    batcher = Batcher(backend, load_splitter(folder, metadata))
    vectors = batcher.start([one.words for one in sentences if one.words], backend.vectors)()
    hidden = np.concatenate([own[1:-1] for own in vectors])
    name = f"{Tagging.head_name}.{list(linear_tags(metadata)).index(column)}.output"
    layer = backend.network.heads.get_submodule(name)
    weights, bias = (value.detach().cpu().numpy() for value in layer.parameters())
    return hidden, weights, (hidden @ weights.T + bias).argmax(axis=1)
