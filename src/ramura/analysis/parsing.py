"""Where a constituency parser fails: by length, on unseen words, and in which labels."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

from ramura.analysis.answers import MISSING
from ramura.analysis.lengths import SENTENCE_LENGTHS, SPAN_LENGTHS, LengthBins
from ramura.analysis.mistakes import bracket_mistakes
from ramura.analysis.words import Lexicon
from ramura.data.formats.notation import format_tree
from ramura.data.sentence import Sentence
from ramura.tasks.base.metric_counts import LabelScore
from ramura.tasks.constituency.metric import SentenceCounts

Record = dict[str, Any]


def label_counts(sentences: Iterable[Sentence]) -> dict[str, int]:
    labels = (bracket.label for one in sentences if one.tree for bracket in one.tree.brackets)
    return dict(Counter(labels).most_common())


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
    by_sentence, by_span = LengthBins(SENTENCE_LENGTHS), LengthBins(SPAN_LENGTHS)
    by_unseen = {
        "without_unseen": LengthBins(SPAN_LENGTHS),
        "with_unseen": LengthBins(SPAN_LENGTHS),
    }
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
    """The commonest pairs of a missed and a wrong label over one span.

    Pairs of two labels are ranked apart from brackets that were only missed or only added, which
    are far more common and would fill the list.
    """
    pairs = Counter(one.confusion for found in counts for one in bracket_mistakes(0, found))
    ranked = [(*pair, count) for pair, count in pairs.most_common()]
    swapped = [row for row in ranked if MISSING not in row]
    alone = [row for row in ranked if MISSING in row]
    return [{"gold": g, "predicted": p, "count": n} for g, p, n in swapped[:limit] + alone[:limit]]


def _worst(
    gold: Sequence[Sentence],
    predicted: Sequence[Sentence],
    counts: Sequence[SentenceCounts],
    limit: int,
) -> list[Record]:
    """The sentences with the most missed and wrong brackets. Ranking by F1 favours short ones."""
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
