"""Scores for ranges of lengths: of sentences, of spans or of arcs."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from ramura.tasks.base.metric_counts import LabelScore

SENTENCE_LENGTHS = (10, 20, 30, 40)
SPAN_LENGTHS = (1, 2, 4, 7, 11, 20)


class LengthBins:
    """A score for each range of lengths. ``tops`` are the upper ends of all but the last range."""

    def __init__(self, tops: Sequence[int]) -> None:
        lows = [1, *(top + 1 for top in tops)]
        ranges = zip(lows, tops, strict=False)
        self._tops = tops
        self._names = [f"{low}-{top}" if low < top else f"{top}" for low, top in ranges]
        self._names.append(f"{lows[-1]}+")
        self.scores = {name: LabelScore() for name in self._names}

    def __getitem__(self, length: int) -> LabelScore:
        return self.scores[self._names[bisect_left(self._tops, length)]]

    def records(self) -> list[dict[str, Any]]:
        filled = {name: s for name, s in self.scores.items() if s.gold or s.predicted}
        return [{"length": name, **score.to_dict()} for name, score in filled.items()]
