"""A tag for each word, in each of the treebank's tag columns."""

import math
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
from ramura.tasks.base.calibration import fit_temperature, top_probabilities
from ramura.tasks.base.prediction import Draft, Logits, Request
from ramura.tasks.base.task import IGNORED, WordTask, union

if TYPE_CHECKING:
    from ramura.tasks.base.head import Head


class TaggingOptions(Settings):
    tag_columns: list[str] = Field(default=[])
    tag_head: Literal["linear", "mlp"] = "linear"
    tag_loss_weight: Rate = 10.0


class Tagging(WordTask):
    """A prediction has each column's tag indices, then on request each column's probabilities."""

    name, head_name = "tagging", "tags"
    labels_words, shape_keys = True, ("tag_head",)

    options: TaggingOptions
    tags: Mapping[str, tuple[str, ...]]

    @classmethod
    def learn(
        cls,
        sentences: Sequence[Sentence],
        scheme: Scheme,
        options: TaggingOptions,
        teacher: Self | None,
    ) -> Self | None:
        if teacher:
            return cls(options=options, tags=teacher.tags)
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
        return cls(options=options, tags=tags) if tags else None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.tags)

    def extended(self, new: Self) -> Self:
        tags = {
            c: union(self.tags.get(c, ()), new.tags.get(c, ())) for c in union(self.tags, new.tags)
        }
        return type(self)(options=new.options, tags=tags)

    def make_head(self, width: int, hidden: int) -> "Head":
        from ramura.tasks.tagging.head import TagHead

        sizes = {column: len(tags) for column, tags in self.tags.items()}
        mlp = self.options.tag_head == "mlp"
        return TagHead(width, hidden if mlp else 0, sizes, self.options.tag_loss_weight)

    @cached_property
    def _indices(self) -> dict[str, dict[str, int]]:
        return {column: {t: i for i, t in enumerate(tags)} for column, tags in self.tags.items()}

    def target(self, sentence: Sentence) -> list[list[int]]:
        return [
            [known.get(tag, IGNORED) for tag in sentence.tags[column]]
            if column in sentence.tags
            else [IGNORED] * len(sentence.words)
            for column, known in self._indices.items()
        ]

    def can_score(self, sentence: Sentence) -> bool:
        return any(set(sentence.column(column)) - {NO_TAG} for column in self.tags)

    def decode(self, logits: Logits, request: Request) -> tuple[Any, ...]:
        scores = {column: logits(column)[1:-1] for column in self.tags}
        found = [own.argmax(-1) for own in scores.values()]
        for column, own in scores.items() if request.confidence else ():
            found.append(top_probabilities(own, self.calibration.get(column, 1)))
        return tuple(found)

    def annotate(self, prediction: tuple[Any, ...] | None, draft: Draft) -> None:
        rows = [array.tolist() for array in prediction] if prediction else [[]] * 2 * len(self.tags)
        for (column, tags), indices in zip(self.tags.items(), rows, strict=False):
            draft.tags[column] = tuple(map(tags.__getitem__, indices))
        if draft.request.confidence:
            shares = dict(zip(self.tags, map(tuple, rows[len(self.tags) :]), strict=True))
            draft.probability = math.prod(map(math.prod, shares.values()), start=1.0)
            draft.probabilities |= shares

    def calibrate(self, dev: Sequence[tuple[Sentence, Logits]]) -> dict[str, float]:
        """A temperature for each column."""
        temperatures = {}
        for column, tags in self.tags.items():
            words = [
                (row, tag)
                for one, logits in dev
                if column in one.tags
                for row, tag in zip(logits(column)[1:-1], one.tags[column], strict=True)
                if is_tagged(column, tag)
            ]
            probabilities = partial(top_probabilities, np.array([row for row, _ in words]))
            right = [tags[row.argmax()] == tag for row, tag in words]
            temperatures[column] = fit_temperature(probabilities, right)
        return temperatures


TASK = Tagging
