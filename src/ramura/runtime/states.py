"""A look inside a linear tag head."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ramura.document.sentence import Sentence
from ramura.runtime.batches import Batcher
from ramura.runtime.loading import load_splitter
from ramura.storage import store


def tag_states(folder: Path, sentences: Sequence[Sentence], column: str) -> tuple[Any, Any, Any]:
    """The head's input (words, width), its weights (tags, width), and each word's best tag."""
    metadata = store.read_metadata(folder)
    store.require_weights(folder, metadata, "looking at its dimensions")
    store.verify(folder, metadata)
    from ramura.runtime.torch_backend import TorchBackend

    backend, splitter = TorchBackend.load(folder, metadata, None), load_splitter(folder, metadata)
    pieces = [splitter.split(one.words) for one in sentences if one.words]
    collect = Batcher(backend, splitter.settings).start(pieces, backend.network.word_states)
    hidden = np.concatenate(collect())
    head = backend.network.tag_heads()[list(metadata.inventory.tags).index(column)].output
    weights, bias = (value.detach().cpu().numpy() for value in (head.weight, head.bias))
    return hidden, weights, (hidden @ weights.T + bias).argmax(axis=1)
