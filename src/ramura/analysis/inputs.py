"""Gold data and the systems to be examined on it, read and checked."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from ramura.analysis.significance import Tally, bracket_tally, tag_tally
from ramura.document.sentence import Sentence
from ramura.errors import UsageError
from ramura.formats.reader import PathLike, Paths, Reader
from ramura.schemes.scheme import Scheme, SchemeLike, TagLevel
from ramura.scoring.compare import SentenceCounts
from ramura.scoring.scorer import score_sentences
from ramura.scoring.totals import Scores
from ramura.settings import Settings
from ramura.storage import store
from ramura.storage.hub import model_folder
from ramura.storage.metadata import Metadata

if TYPE_CHECKING:
    from ramura.runtime.pipeline import Pipeline


class Options(Settings):
    """How to analyse. See ``docs/analysis.md`` for each key."""

    column: str | None = None
    fold_case: bool = True
    single_piece: bool = False
    max_frequency: Annotated[int, Field(ge=1, le=200)] = 20
    rare: Annotated[int, Field(ge=1, le=200)] = 3
    margin: Annotated[float, Field(gt=1)] = 1.5
    samples: Annotated[int, Field(ge=100, le=100_000)] = 2000
    seed: Annotated[int, Field(ge=0)] = 1
    examples: Annotated[int, Field(ge=0)] = 10

    def word_filter(self, model: "SavedModel | None") -> Callable[[str], bool]:
        """Which words count: all of them, or those that the model's tokenizer leaves whole."""
        if not self.single_piece:
            return lambda word: True
        if model is None:
            raise UsageError("--single-piece needs --model, for its tokenizer")
        return model.is_single_piece


class SavedModel:
    """A model folder, opened only as far as it is needed."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = model_folder(folder)
        self.metadata: Metadata = store.read_metadata(self.folder)

    @cached_property
    def is_single_piece(self) -> Callable[[str], bool]:
        from ramura.runtime.loading import load_splitter

        return cache(load_splitter(self.folder, self.metadata).is_single_piece)

    def load(self) -> "Pipeline":
        from ramura.runtime.loading import load

        return load(self.folder)


@dataclass(frozen=True)
class System:
    sentences: list[Sentence]
    scores: Scores
    counts: list[SentenceCounts]
    model: SavedModel | None


class AnalysisInputs:
    """Unless they are given, the scheme and the tag level are those of the first model."""

    def __init__(
        self,
        gold: Paths,
        *,
        models: Sequence[SavedModel] = (),
        train: Paths | None = None,
        scheme: SchemeLike | None = None,
        tags: TagLevel | None = None,
        format: str | None = None,
        encoding: str | None = None,
    ) -> None:
        self._reading: dict[str, Any] = {"format": format, "encoding": encoding}
        reader = Reader(gold, **self._reading)
        known = models[0].metadata if models else None
        self.scheme: Scheme = known.scheme if known and not scheme else reader.scheme(scheme)
        if not tags and len({model.metadata.tag_level for model in models}) > 1:
            raise UsageError(
                "some models predict whole tags and some categories: add --tags category"
            )
        self.level: TagLevel = tags or (known.tag_level if known else "whole")
        self.gold = [self.scheme.at_level(one, self.level) for one in reader.cleaned(self.scheme)]
        self.train = list(Reader(train, **self._reading).cleaned(self.scheme)) if train else None
        self.systems: dict[str, System] = {}

    def add(self, name: str, predicted: Paths | None, model: SavedModel | None = None) -> None:
        """Add a system by its predictions, or else by running its model. The words must match."""
        if predicted is None:
            assert model
            bare = (Sentence(one.words, source=one.source) for one in self.gold)
            found = model.load().predict(bare, confidence=True)
        else:
            found = map(self.scheme.clean, Reader.of_predictions(predicted, **self._reading))
        sentences = [self.scheme.at_level(sentence, self.level) for sentence in found]
        counts: list[SentenceCounts] = []
        scores = score_sentences(
            self.gold, sentences, scheme=self.scheme, level=self.level, on_sentence=counts.append
        )
        self.systems[name] = System(sentences, scores, counts, model)

    def bracket_tallies(self, system: System) -> list[Tally]:
        pairs = zip(self.gold, system.counts, strict=True)
        return [bracket_tally(counts) for one, counts in pairs if one.tree]

    def tag_tallies(self, system: System, column: str) -> list[Tally]:
        return [tag_tally(*pair, column) for pair in zip(self.gold, system.sentences, strict=True)]

    def training_words(self, system: System) -> Mapping[str, int]:
        if self.train is not None:
            return Counter(word for sentence in self.train for word in sentence.words)
        if system.model is None:
            raise UsageError("training frequencies need --train, or --model")
        return store.word_counts(system.model.folder)


def short_names(paths: Sequence[PathLike]) -> list[str]:
    """The last parts of the paths, as many as tell them apart."""
    parts = [Path(os.path.abspath(path)).parts for path in paths]
    for depth in range(1, max(map(len, parts), default=0) + 1):
        names = ["/".join(one[-depth:]) for one in parts]
        if len(set(names)) == len(names):
            return names
    return [f"{number}: {one[-1]}" for number, one in enumerate(parts, 1)]
