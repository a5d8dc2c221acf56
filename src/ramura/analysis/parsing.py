"""Where a parser fails."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

from ramura.analysis.words import Lexicon
from ramura.document.sentence import Sentence
from ramura.document.tree import Tree
from ramura.formats.notation import format_tree
from ramura.scoring.compare import SentenceCounts
from ramura.scoring.totals import LabelScore

Record = dict[str, Any]

_SENTENCE_LENGTHS = (10, 20, 30, 40)
_SPAN_LENGTHS = (1, 2, 4, 7, 11, 20)
NO_BRACKET = "(none)"


def label_counts(sentences: Iterable[Sentence]) -> dict[str, int]:
    labels = (bracket.label for one in sentences if one.tree for bracket in one.tree.brackets)
    return dict(Counter(labels).most_common())


class _Bins:
    """A score for each range of lengths, given the ranges' upper ends."""

    def __init__(self, tops: Sequence[int]) -> None:
        self._tops = tops
        lows = [1, *(top + 1 for top in tops)]
        names = [
            f"{low}-{top}" if low < top else f"{top}" for low, top in zip(lows, tops, strict=False)
        ]
        self.scores = {name: LabelScore() for name in (*names, f"{lows[-1]}+")}
        self._in_order = list(self.scores.values())

    def __getitem__(self, length: int) -> LabelScore:
        return self._in_order[sum(length > top for top in self._tops)]

    def records(self) -> list[Record]:
        filled = {name: s for name, s in self.scores.items() if s.gold or s.predicted}
        return [{"length": name, **score.to_dict()} for name, score in filled.items()]


def _recall(scores: Iterable[LabelScore]) -> Record:
    gold, matched = map(sum, zip(*((score.gold, score.matched) for score in scores), strict=True))
    return {"gold": gold, "matched": matched, "recall": 100 * matched / gold if gold else None}


def parser_analysis(
    gold: Sequence[Sentence],
    predicted: Sequence[Sentence],
    counts: Sequence[SentenceCounts],
    *,
    lexicon: Lexicon,
    limit: int,
) -> Record:
    rows = [row for row in zip(gold, predicted, counts, strict=True) if row[0].tree is not None]
    by_sentence, by_span = _Bins(_SENTENCE_LENGTHS), _Bins(_SPAN_LENGTHS)
    by_unseen = {"without_unseen": _Bins(_SPAN_LENGTHS), "with_unseen": _Bins(_SPAN_LENGTHS)}
    for truth, _, found in rows:
        unseen = [0, *accumulate(int(not lexicon.frequency(word)) for word in truth.words)]
        for name in ("matched", "gold", "predicted"):
            for (_, start, end), times in getattr(found, name).items():
                kind = "with_unseen" if unseen[end] > unseen[start] else "without_unseen"
                span = end - start
                for score in (by_sentence[len(truth.words)], by_span[span], by_unseen[kind][span]):
                    setattr(score, name, getattr(score, name) + times)
    # Long spans are both harder and likelier to hold an unseen word, so compare within lengths.
    unseen_rows = [
        {"length": length} | {kind: _recall([b.scores[length]]) for kind, b in by_unseen.items()}
        for length, score in by_span.scores.items()
        if score.gold
    ]
    overall = {kind: _recall(bins.scores.values()) for kind, bins in by_unseen.items()}
    return {
        "by_sentence_length": by_sentence.records(),
        "by_span_length": by_span.records(),
        "unseen_spans": [{"length": "all", **overall}, *unseen_rows],
        "confusions": _confusions((found for _, _, found in rows), limit),
        "worst_sentences": _worst(gold, predicted, counts, limit),
    }


def _confusions(counts: Iterable[SentenceCounts], limit: int) -> list[Record]:
    """The unmatched labels of each span, gold against predicted.

    One label for another is ranked apart from a label for none, which would fill the whole list.
    """
    pairs: Counter[tuple[str, str]] = Counter()
    for found in counts:
        missed, added = (
            Tree(tuple((side - found.matched).elements())).chains()
            for side in (found.gold, found.predicted)
        )
        for span in sorted(missed.keys() | added.keys()):
            truth, answer = ("+".join(side.get(span, [NO_BRACKET])) for side in (missed, added))
            pairs[truth, answer] += 1
    ranked = [(*pair, count) for pair, count in pairs.most_common()]
    swapped = [row for row in ranked if NO_BRACKET not in row]
    alone = [row for row in ranked if NO_BRACKET in row]
    return [{"gold": g, "predicted": p, "count": n} for g, p, n in swapped[:limit] + alone[:limit]]


def _worst(
    gold: Sequence[Sentence],
    predicted: Sequence[Sentence],
    counts: Sequence[SentenceCounts],
    limit: int,
) -> list[Record]:
    """By the number of missed and wrong brackets: by F1, the shortest sentences would all win."""
    scores = [LabelScore(c.matched.total(), c.gold.total(), c.predicted.total()) for c in counts]
    errors = [score.gold + score.predicted - 2 * score.matched for score in scores]
    faulty = (index for index, count in enumerate(errors) if count and gold[index].tree)
    return [
        {
            "sentence": index + 1,
            "source": str(gold[index].source),
            "words": list(gold[index].words),
            "errors": errors[index],
            "f1": scores[index].f1,
            "gold": format_tree(
                gold[index].with_columns(predicted[index].tags or gold[index].tags)
            ),
            "predicted": format_tree(predicted[index].with_columns(gold[index].tags)),
        }
        for index in sorted(faulty, key=lambda index: -errors[index])[:limit]
    ]
