"""From raw text, how well the sentences, tokens and words were found."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Set

from ramura.data.tree import Span
from ramura.tasks.base.alignment import Alignment, Side, TokenSpan
from ramura.tasks.base.convention import Convention
from ramura.tasks.base.metric import Measures, Metric, Record
from ramura.tasks.base.metric_counts import BySentence, LabelScore, total


def _sentences(side: Side) -> dict[Span, int]:
    """The offsets of each sentence, and the number of its first word."""
    return {
        (side.tokens[first].start, side.tokens[first + len(sentence.words) - 1].end): first
        for first, sentence in side.numbered()
    }


def _tokens(side: Side) -> set[Span]:
    return {(token.start, token.end) for token in side.tokens}


def _multiword_tokens(side: Side) -> set[tuple[TokenSpan, tuple[str, ...]]]:
    """Each with its words, whose case is ignored as it is when words are matched."""
    parts = defaultdict(list)
    words = (word for sentence in side.sentences for word in sentence.words)
    for token, word in zip(side.tokens, words, strict=True):
        if token.multiword:
            parts[token].append(word.lower())
    return {(token, tuple(found)) for token, found in parts.items()}


_UNITS: dict[str, Callable[[Side], Set[Hashable]]] = {
    "sentences": lambda side: _sentences(side).keys(),
    "tokens": _tokens,
    "multiword_tokens": _multiword_tokens,
}


class SegmentationMetric(Metric):
    key = "segmentation"

    def __init__(self, convention: Convention) -> None:
        super().__init__(convention)
        self._counts: dict[str, list[LabelScore]] = defaultdict(list)
        self._by_sentence: dict[str, BySentence] = {"word_f1": {}, "sentence_f1": {}}

    def add(self, aligned: Alignment) -> None:
        if not aligned.raw:
            return
        sides = aligned.gold, aligned.predicted
        words, found = (range(len(side.places)) for side in sides)
        self._counts["words"].append(LabelScore(len(aligned.matches), len(words), len(found)))
        for name, units in _UNITS.items():
            gold, predicted = map(units, sides)
            if gold or predicted:
                self._counts[name].append(
                    LabelScore(len(gold & predicted), len(gold), len(predicted))
                )
        missed = set(words).difference(aligned.matches.values())
        self._by_sentence["word_f1"] |= aligned.by_sentence(missed, words, found)
        truths, answers = map(_sentences, sides)
        missed = {first for span, first in truths.items() if span not in answers}
        rows = aligned.by_sentence(missed, truths.values(), answers.values())
        self._by_sentence["sentence_f1"] |= rows

    def by_sentence(self) -> Measures:
        return {self.key: self._by_sentence}

    def result(self) -> dict[str, LabelScore] | None:
        return {name: total(counts) for name, counts in self._counts.items()} or None

    @classmethod
    def headlines(cls, record: Record) -> dict[str, float]:
        return {"word_f1": record["words"]["f1"]}

    @classmethod
    def rows(cls, record: Record) -> dict[str, float]:
        # Without multiword tokens, the tokens are the words.
        shown = [name for name in record if name != "tokens" or "multiword_tokens" in record]
        return {f"F1 of {name.replace('_', ' ')}": record[name]["f1"] for name in shown}


METRIC = SegmentationMetric
