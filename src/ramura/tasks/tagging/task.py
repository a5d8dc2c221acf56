"""A tag for each word, in each of the treebank's tag columns."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from pydantic import Field

from ramura.data.layers import NO_TAG, is_tagged
from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.support.errors import InputError
from ramura.support.settings import Rate, Settings
from ramura.tasks.base.arrays import on_host, probabilities_of
from ramura.tasks.base.calibration import fit_temperature
from ramura.tasks.base.drafts import Drafts
from ramura.tasks.base.prediction import Logits
from ramura.tasks.base.task import IGNORED, Decoded, GivenProbabilities, WordTask, union
from ramura.tasks.tagging.choice import TagChoice, TagSets

if TYPE_CHECKING:
    from ramura.tasks.base.head import Head


class TaggingOptions(Settings):
    tag_columns: list[str] = Field(default=[])
    tag_head: Literal["linear", "mlp"] = "linear"
    tag_loss_weight: Rate = 10.0
    constrain: bool = True


def _combinations(
    sentences: Sequence[Sentence], columns: Sequence[str]
) -> tuple[dict[str, str], ...]:
    """Each set of tags that some word has, without its blanks."""
    seen = set()
    for one in sentences:
        own = [column for column in columns if column in one.tags]
        seen |= {
            tuple(zip(own, tags, strict=True)) for tags in zip(*map(one.column, own), strict=True)
        }
    return tuple({c: tag for c, tag in tags if is_tagged(c, tag)} for tags in sorted(seen))


class Tagging(WordTask):
    name, head_name = "tagging", "tags"
    labels_words, shape_keys = True, ("tag_head",)
    decoding_rank = 0

    options: TaggingOptions
    tags: Mapping[str, tuple[str, ...]]
    combinations: tuple[Mapping[str, str], ...] = ()
    """The tags that words had together in training. With none, each column is chosen alone."""

    @classmethod
    def learn(
        cls,
        sentences: Sequence[Sentence],
        scheme: Scheme,
        options: TaggingOptions,
        teacher: Self | None,
    ) -> Self | None:
        if teacher:
            return cls(options=options, tags=teacher.tags, combinations=teacher.combinations)
        seen: dict[str, set[str]] = {}
        for one in sentences:
            for column, own in one.tags.items():
                if not options.tag_columns or column in options.tag_columns:
                    seen.setdefault(column, set()).update(t for t in own if is_tagged(column, t))
        tags = {column: tuple(sorted(own)) for column, own in seen.items() if own - {NO_TAG}}
        for column in options.tag_columns:
            if column not in tags:
                cause = f"there are no {column} tags; --set 'tag_columns=[]' learns all there are"
                raise InputError(sentences[0].source.file, None, cause)
        combinations = _combinations(sentences, list(tags)) if options.constrain else ()
        return cls(options=options, tags=tags, combinations=combinations) if tags else None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.tags)

    def labels(self) -> object:
        return self.tags

    def extended(self, new: Self) -> Self:
        tags = {
            c: union(self.tags.get(c, ()), new.tags.get(c, ())) for c in union(self.tags, new.tags)
        }
        # What an unconstrained model has seen together is not known.
        both = (
            (*self.combinations, *new.combinations)
            if self.combinations and new.combinations
            else ()
        )
        combinations = tuple(map(dict, sorted({tuple(one.items()) for one in both})))
        return type(self)(options=new.options, tags=tags, combinations=combinations)

    def make_head(self, width: int, hidden: int) -> "Head":
        from ramura.tasks.base.classifier import WordClassifiers

        sizes = {column: len(tags) for column, tags in self.tags.items()}
        mlp = self.options.tag_head == "mlp"
        return WordClassifiers(width, hidden if mlp else 0, sizes, self.options.tag_loss_weight)

    @cached_property
    def _sets(self) -> TagSets:
        return TagSets(self.tags, self.combinations)

    def target(self, sentence: Sentence) -> list[list[int]]:
        return [
            [known.get(tag, IGNORED) for tag in sentence.tags[column]]
            if column in sentence.tags
            else [IGNORED] * len(sentence.words)
            for column, known in self._sets.indices.items()
        ]

    def can_score(self, sentence: Sentence) -> bool:
        return any(set(sentence.column(column)) - {NO_TAG} for column in self.tags)

    def decode(self, logits: Logits, drafts: Drafts) -> None:
        scores = {column: logits.words(column) for column in self.tags}
        drafts.tag_choice = TagChoice(self._sets, scores, self.calibration, drafts)

    def _given(self, column: str, drafts: Drafts) -> tuple[Any, Any]:
        """The index of each word's tag in the input, or -1; and whether it has a tag at all."""
        known, given = self._sets.indices[column], drafts.given(column)
        has_column = np.repeat([column in one.tags for one in drafts.sentences], drafts.lengths)
        tagged = has_column & [is_tagged(column, tag) for tag in given]
        return np.array([known.get(tag, -1) for tag in given]), tagged

    def given_probabilities(self, logits: Logits, drafts: Drafts) -> GivenProbabilities:
        assert drafts.tag_choice
        found = {}
        for column in self.tags:
            tags, tagged = self._given(column, drafts)
            shares = zip(drafts.tag_choice.probabilities(column, tags), tagged, strict=True)
            found[column] = drafts.judgements(column, [p if has else None for p, has in shares])
        return found

    def calibrate(self, dev: Decoded) -> dict[str, float]:
        """A temperature for each column."""
        temperatures = {}
        for column in self.tags:
            parts = []
            for logits, drafts in dev:
                assert drafts.tag_choice
                tags, tagged = self._given(column, drafts)
                arrays = on_host(logits.words(column)), drafts.tag_choice.chosen[column], tags
                parts.append([array[tagged] for array in arrays])
            scores, chosen, gold = map(np.concatenate, zip(*parts, strict=True))
            probabilities = partial(probabilities_of, chosen, scores)
            if len(gold):
                temperatures[column] = fit_temperature(probabilities, chosen == gold)
        return temperatures


TASK = Tagging
