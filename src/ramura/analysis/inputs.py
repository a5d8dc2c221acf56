"""What every analysis starts from: gold data, training data and each system's predictions."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from ramura.analysis.answers import DEPENDENCIES, LEMMAS, TREE, answers
from ramura.analysis.models import SavedModel as SavedModel
from ramura.analysis.significance import Tally, bracket_tally
from ramura.analysis.words import Lexicon
from ramura.data.formats.reader import Data, PathLike, Reader
from ramura.data.layers import FEATURES, NO_TAG
from ramura.data.schemes.scheme import SchemeLike, TagLevel
from ramura.data.sentence import Sentence
from ramura.model.storage import store
from ramura.scoring.scorer import score_sentences
from ramura.scoring.totals import Scores
from ramura.support.errors import RamuraError, UsageError
from ramura.support.settings import Settings
from ramura.tasks.base.alignment import Alignment
from ramura.tasks.base.convention import Convention
from ramura.tasks.constituency.metric import SentenceCounts, count_brackets
from ramura.tasks.tagging.metric import universal_features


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

    def word_filter(self, model: SavedModel | None) -> Callable[[str], bool]:
        """Which words count: all of them, or those that the model's tokenizer leaves whole."""
        if not self.single_piece:
            return lambda word: True
        if model is None:
            raise UsageError("--single-piece needs --model, for its tokenizer")
        return model.is_single_piece


@dataclass(frozen=True)
class System:
    sentences: list[Sentence]
    """A prediction for each gold sentence. A failed parse has no words."""
    scores: Scores
    counts: list[SentenceCounts]
    model: SavedModel | None

    @property
    def layers(self) -> list[str]:
        """The layers that were scored: those that gold has and that the system predicts."""
        others = {LEMMAS: self.scores.lemmas, DEPENDENCIES: self.scores.dependencies}
        trees = [TREE] if self.scores.brackets else []
        return [*trees, *self.scores.tags, *(name for name, score in others.items() if score)]


class AnalysisInputs:
    """Data is given as paths or as sentences, and is cleaned as it is for scoring.

    Unless they are given, the scheme and the tag level are those of the first model.
    """

    def __init__(
        self,
        gold: Data,
        *,
        models: Sequence[SavedModel] = (),
        train: Data | None = None,
        scheme: SchemeLike | None = None,
        tags: TagLevel | None = None,
        format: str | None = None,
        encoding: str | None = None,
        device: str | None = None,
    ) -> None:
        if tags not in (None, "whole", "category"):
            raise UsageError(f"tags must be 'whole' or 'category', not {tags!r}")
        if not tags and len({model.metadata.tag_level for model in models}) > 1:
            raise UsageError(
                "some models predict whole tags and some categories: add --tags category"
            )
        self.device = device
        self.files: list[str] = []
        """Every data file that has been read."""
        self.systems: dict[str, System] = {}
        self._reading: dict[str, Any] = {"format": format, "encoding": encoding}
        known, truths = models[0].metadata if models else None, self._open(gold)
        self.scheme = known.scheme if known and not scheme else truths.scheme(scheme)
        self.level: TagLevel = tags or (known.tag_level if known else "whole")
        self._scored = [
            self.scheme.at_level(one, self.level) for one in truths.cleaned(self.scheme)
        ]
        features = {tag for one in self._scored for tag in one.tags.get(FEATURES, ())}
        self._universal = any(universal_features(tag) != NO_TAG for tag in features)
        self.gold = list(map(self._as_compared, self._scored))
        self.train = list(self._open(train).cleaned(self.scheme)) if train else None

    def _open(self, data: Data, reader: Callable[..., Reader] = Reader) -> Reader:
        items: list[Any] = [data] if isinstance(data, str | os.PathLike) else list(data)
        if not all(isinstance(item, Sentence | str | os.PathLike) for item in items):
            raise UsageError(f"data must be paths or Sentences, not {items!r:.80}")
        opened = reader(items, **self._reading)
        self.files += opened.files
        return opened

    def _as_compared(self, sentence: Sentence) -> Sentence:
        """With its features as the scorer compares them: sorted, and only UD's universal ones."""
        if FEATURES not in sentence.tags:
            return sentence
        features = tuple(
            universal_features(tag) if self._universal else "|".join(sorted(tag.split("|")))
            for tag in sentence.tags[FEATURES]
        )
        return replace(sentence, tags={**sentence.tags, FEATURES: features})

    def add(self, name: str, predicted: Data | None, model: SavedModel | None = None) -> None:
        """Add a system by its predictions, or else by running its model. The words must match."""
        if predicted is not None:
            found: Iterable[Sentence] = map(
                self.scheme.clean, self._open(predicted, Reader.of_predictions)
            )
        elif model:
            found = model.predict(self.gold, self.device)
        else:
            raise UsageError("give predictions, or a model to make them")
        sentences, counts = [], []

        def keep(aligned: Alignment) -> None:
            (answer,) = aligned.predicted.sentences
            sentences.append(Sentence(()) if aligned.failed else self._as_compared(answer))
            counts.extend(count_brackets(aligned, Convention()))

        scores = score_sentences(
            self._scored, found, scheme=self.scheme, level=self.level, on_aligned=keep
        )
        self.systems[name] = System(sentences, scores, counts, model)

    def bracket_tallies(self, system: System) -> list[Tally]:
        pairs = zip(self.gold, system.counts, strict=True)
        return [bracket_tally(counts) for one, counts in pairs if one.tree]

    def tallies(self, system: System, layer: str) -> list[Tally]:
        """Each sentence's matched, gold and predicted labels, for the bootstrap."""
        if layer == TREE:
            return self.bracket_tallies(system)
        sentences = (
            list(answers(*pair, layer)) for pair in zip(self.gold, system.sentences, strict=True)
        )
        return [
            ([a.gold for a in own if a.right], [a.gold for a in own], [a.predicted for a in own])
            for own in sentences
        ]

    def lexicon(self, system: System, options: Options) -> Lexicon:
        lexicon = Lexicon.of(self.training_words(system), self.scheme, fold_case=options.fold_case)
        if not lexicon.counts:
            raise RamuraError("the training data has no words")
        return lexicon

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
