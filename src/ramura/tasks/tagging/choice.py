"""Choosing a word's tags together, so that they form a combination that the treebank has."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramura.tasks.base.arrays import Scores, on_host, probabilities_of, top_of_rows
from ramura.tasks.base.drafts import Drafts
from ramura.tasks.base.prediction import temperature
from ramura.tasks.structs.layout import Indices

# What a combination loses for each kept tag that it contradicts.
_CONTRADICTION = 1e4


class TagSets:
    """The tags of each column, and the combinations in which a word may have them."""

    def __init__(
        self, tags: Mapping[str, Sequence[str]], combinations: Sequence[Mapping[str, str]]
    ) -> None:
        self.names = {column: np.array(own, object) for column, own in tags.items()}
        self.indices = {column: {t: i for i, t in enumerate(own)} for column, own in tags.items()}
        # A column is free if one of its tags could never be chosen otherwise.
        bound = list(tags)
        while True:
            whole = [one for one in combinations if all(column in one for column in bound)]
            unused = {c: len(set(tags[c]) - {one[c] for one in whole}) for c in bound}
            if not any(unused.values()):
                break
            bound.remove(min(filter(unused.get, bound), key=lambda c: _uses(c, combinations)))
        self.bound = bound
        rows = sorted({tuple(self.indices[c][one[c]] for c in bound) for one in whole})
        self.combinations: Indices = np.array(rows, np.int64).reshape(len(rows), len(bound))
        """(combinations, bound columns), in sorted order."""
        self._sizes = [len(tags[column]) for column in bound]
        self._codes = self._code(list(self.combinations.T)) if bound else None

    def _code(self, columns: Sequence[Indices]) -> Indices:
        return np.ravel_multi_index(columns, self._sizes)

    def combination_of(self, chosen: Mapping[str, Indices]) -> Indices:
        """Each word's row of ``combinations``, or -1 if its tags are none of them."""
        assert self._codes is not None
        codes = self._code([chosen[column] for column in self.bound])
        rows = np.searchsorted(self._codes, codes).clip(max=len(self._codes) - 1)
        return np.where(self._codes[rows] == codes, rows, -1)

    def described(self) -> list[dict[str, str]]:
        """Each combination's tags by column."""
        return [
            {column: self.names[column][tag] for column, tag in zip(self.bound, row, strict=True)}
            for row in self.combinations.tolist()
        ]


def _uses(column: str, combinations: Sequence[Mapping[str, str]]) -> int:
    return sum(column in one for one in combinations)


class TagChoice:
    """The tags of a batch's words, which it writes into the drafts."""

    def __init__(
        self,
        sets: TagSets,
        scores: Mapping[str, Scores],
        calibration: Mapping[str, float],
        drafts: Drafts,
    ) -> None:
        self.sets, self._scores, self._calibration = sets, scores, calibration
        self._kept = {column: self._kept_tags(column, drafts) for column in scores}
        self.chosen = {
            column: np.where(self._kept[column] < 0, on_host(own.argmax(-1)), self._kept[column])
            for column, own in scores.items()
        }
        """For each column, the index of each word's tag."""
        self.combinations = sets.combination_of(self.chosen) if sets.bound else np.zeros(0, int)
        """Each word's row of the sets' ``combinations``."""
        words = np.flatnonzero(self.combinations < 0)
        self.change(words, self.likeliest(words, 1)[1][:, 0] if len(words) else words, drafts)

    def _kept_tags(self, column: str, drafts: Drafts) -> Indices:
        """The index of each word's kept tag, or -1 if it has none that the model knows."""
        kept = np.full(len(drafts.words), -1)
        for word, tag in drafts.kept(column).items():
            kept[word] = self.sets.indices[column].get(tag, -1)
        return kept

    def likeliest(self, words: Indices, count: int) -> tuple[NDArray[Any], Indices]:
        """The scores and rows of these words' best ``count`` combinations, in no order."""
        total: Any = 0
        for column, tags in zip(self.sets.bound, self.sets.combinations.T, strict=True):
            total = total + on_host(self._scores[column][words])[:, tags]
            if (kept := self._kept[column][words, None]).max() >= 0:
                total = total - _CONTRADICTION * ((kept >= 0) & (kept != tags))
        return top_of_rows(total, count)

    def change(self, words: Indices, combinations: Indices, drafts: Drafts) -> None:
        """Give these words other combinations, and write all the tags into the drafts."""
        self.combinations[words] = combinations
        for column, tags in zip(self.sets.bound, self.sets.combinations.T, strict=True):
            self.chosen[column][words] = tags[combinations]
        for column, chosen in self.chosen.items():
            shares = self.probabilities(column, chosen) if drafts.request.confidence else None
            drafts.write(column, self.sets.names[column][chosen].tolist(), shares)
        if drafts.request.confidence:
            columns = zip(*(drafts.probabilities[column] for column in self.chosen), strict=True)
            drafts.wholes = [math.prod(map(math.prod, own), start=1.0) for own in columns]

    def probabilities(self, column: str, tags: Indices) -> list[float]:
        """The calibrated probability of one tag for each word."""
        heat = temperature(self._calibration, column)
        return probabilities_of(tags, self._scores[column], heat).tolist()
