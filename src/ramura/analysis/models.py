"""A model folder, as far as the analyses need it."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property

from ramura.data.formats.reader import PathLike
from ramura.data.sentence import Sentence
from ramura.model.storage import store
from ramura.model.storage.hub import model_folder
from ramura.support.errors import UsageError


class SavedModel:
    """Only the metadata is read at first. The tokenizer and the weights load when they are used."""

    def __init__(self, folder: PathLike) -> None:
        if not isinstance(folder, str | os.PathLike):
            raise UsageError(f"give the model's folder or name, not a {type(folder).__name__}")
        self.folder = model_folder(folder)
        self.metadata = store.read_metadata(self.folder)

    @cached_property
    def is_single_piece(self) -> Callable[[str], bool]:
        from ramura.pipeline.loading import load_splitter

        return cache(load_splitter(self.folder, self.metadata).is_single_piece)

    def linear_tags(self) -> Mapping[str, Sequence[str]]:
        """The tags of each column whose head is one linear layer, in the order of its rows."""
        from ramura.analysis.states import linear_tags

        return linear_tags(self.metadata)

    def predict(self, gold: Sequence[Sentence], device: str | None) -> Iterator[Sentence]:
        """Run the model on the gold words, without their annotation."""
        from ramura.pipeline.loading import load

        bare = (Sentence(one.words, source=one.source) for one in gold)
        return load(self.folder, device=device).predict(bare, confidence=True)
