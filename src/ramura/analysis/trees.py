"""Layers of spans and of arcs: where a parser fails, by label, by length and on unseen words."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from ramura.analysis.answers import MISSING, answers, brackets, mistakes
from ramura.analysis.words import Confusion, Lexicon
from ramura.data.dependencies import ROOT
from ramura.data.formats.notation import format_tree
from ramura.data.sentence import Sentence
from ramura.scoring.other_layers import isolated
from ramura.tasks.base.metric_counts import LabelScore, by_frequency

Pairs = Sequence[tuple[Sentence, Sentence]]

# The upper ends of all but the last range of lengths.
_SENTENCE_LENGTHS = (10, 20, 30, 40)
_SPAN_LENGTHS = (1, 2, 4, 7, 11, 20)


@dataclass(frozen=True)
class Score:
    precision: float
    recall: float
    f1: float
    matched: int
    gold: int
    predicted: int


@dataclass(frozen=True)
class LengthScore(Score):
    length: str


@dataclass(frozen=True)
class Recall:
    gold: int
    matched: int
    recall: float | None


@dataclass(frozen=True)
class UnseenSpans:
    length: str
    without_unseen: Recall
    with_unseen: Recall


@dataclass(frozen=True)
class WrongSentence:
    sentence: int
    source: str
    words: list[str]
    errors: int
    f1: float
    gold: str
    predicted: str


@dataclass(frozen=True)
class SpanFindings:
    labels: dict[str, dict[str, int] | None]
    """How often each label occurs in ``train`` and in ``gold``."""
    by_label: dict[str, Score]
    by_sentence_length: list[LengthScore]
    by_span_length: list[LengthScore]
    unseen_spans: list[UnseenSpans]
    confusions: list[Confusion]
    worst_sentences: list[WrongSentence]


@dataclass(frozen=True)
class LengthAccuracy:
    length: str
    words: int
    correct: int
    las: float


@dataclass(frozen=True)
class ArcConfusion(Confusion):
    wrong_head: int


@dataclass(frozen=True)
class ArcFindings:
    by_relation: dict[str, Score]
    by_arc_length: list[LengthScore]
    by_sentence_length: list[LengthAccuracy]
    confusions: list[ArcConfusion]


class _LengthBins:
    """A score for each range of lengths."""

    def __init__(self, tops: Sequence[int]) -> None:
        lows = [1, *(top + 1 for top in tops)]
        ranges = zip(lows, tops, strict=False)
        self._tops = tops
        self._names = [f"{low}-{top}" if low < top else f"{top}" for low, top in ranges]
        self._names.append(f"{lows[-1]}+")
        self.scores = {name: LabelScore() for name in self._names}

    def __getitem__(self, length: int) -> LabelScore:
        return self.scores[self._names[bisect_left(self._tops, length)]]

    def rows(self) -> list[LengthScore]:
        filled = {name: one for name, one in self.scores.items() if one.gold or one.predicted}
        return [LengthScore(**score.to_dict(), length=name) for name, score in filled.items()]


def _by_label(scores: dict[str, LabelScore]) -> dict[str, Score]:
    return {label: Score(**score) for label, score in by_frequency(scores).items()}


def span_findings(
    pairs: Pairs, layer: str, train: Sequence[Sentence] | None, lexicon: Lexicon, limit: int
) -> SpanFindings:
    by_label: dict[str, LabelScore] = defaultdict(LabelScore)
    by_sentence, by_span = _LengthBins(_SENTENCE_LENGTHS), _LengthBins(_SPAN_LENGTHS)
    without_unseen, with_unseen = _LengthBins(_SPAN_LENGTHS), _LengthBins(_SPAN_LENGTHS)
    sentences: dict[int, LabelScore] = defaultdict(LabelScore)
    for index, (gold, predicted) in enumerate(pairs):
        if layer not in gold.span_layers():
            continue
        unseen = [0, *accumulate(int(not lexicon.frequency(word)) for word in gold.words)]
        whole = sentences[index], by_sentence[len(gold.words)]
        sides = brackets(gold, predicted, layer)
        for name, side in zip(("matched", "gold", "predicted"), sides, strict=True):
            for (label, start, end), times in side.items():
                kind = with_unseen if unseen[end] > unseen[start] else without_unseen
                for score in (*whole, by_label[label], by_span[end - start], kind[end - start]):
                    setattr(score, name, getattr(score, name) + times)
    # Long spans are both harder and likelier to hold an unseen word, so compare within lengths.
    groups = {"all": list(by_span.scores)} | {n: [n] for n, s in by_span.scores.items() if s.gold}
    return SpanFindings(
        {
            "train": _label_counts(train, layer) if train else None,
            "gold": _label_counts((gold for gold, _ in pairs), layer),
        },
        _by_label(by_label),
        by_sentence.rows(),
        by_span.rows(),
        [
            UnseenSpans(name, _recall(without_unseen, lengths), _recall(with_unseen, lengths))
            for name, lengths in groups.items()
        ],
        _label_confusions(pairs, layer, limit),
        _worst(pairs, layer, sentences, limit),
    )


def _label_counts(sentences: Iterable[Sentence], layer: str) -> dict[str, int]:
    trees = filter(None, (one.span_layers().get(layer) for one in sentences))
    return dict(Counter(one.label for tree in trees for one in tree.brackets).most_common())


def _recall(bins: _LengthBins, lengths: Sequence[str]) -> Recall:
    gold = sum(bins.scores[length].gold for length in lengths)
    matched = sum(bins.scores[length].matched for length in lengths)
    return Recall(gold, matched, 100 * matched / gold if gold else None)


def _label_confusions(pairs: Pairs, layer: str, limit: int) -> list[Confusion]:
    """The commonest pairs of a missed and a wrong label over one span.

    Pairs of two labels are ranked apart from brackets that were only missed or only added, which
    are far more common and would fill the list.
    """
    ranked = Counter(one.confusion for pair in pairs for one in mistakes(*pair, layer))
    swapped = [Confusion(*pair, n) for pair, n in ranked.most_common() if MISSING not in pair]
    alone = [Confusion(*pair, n) for pair, n in ranked.most_common() if MISSING in pair]
    return swapped[:limit] + alone[:limit]


def _worst(
    pairs: Pairs, layer: str, scores: dict[int, LabelScore], limit: int
) -> list[WrongSentence]:
    """The sentences with the most missed and wrong brackets. Ranking by F1 favours short ones."""
    errors = Counter({at: one.gold + one.predicted - 2 * one.matched for at, one in scores.items()})
    worst = []
    for index, count in (+errors).most_common(limit):
        gold, predicted = pairs[index]
        tags = gold.tags.keys() & predicted.tags.keys() or gold.tags
        trees = (format_tree(isolated(one, layer, tags)) for one in (gold, predicted))
        place = index + 1, str(gold.source), list(gold.words)
        worst.append(WrongSentence(*place, count, scores[index].f1, *trees))
    return worst


def arc_findings(pairs: Pairs, layer: str, limit: int) -> ArcFindings:
    """An arc is matched if its head and its relation are both right.

    Recall groups the arcs by their gold relation or length, and precision by the predicted one.
    An arc's length is the distance in words between its ends; arcs to the root are counted apart.
    """
    by_relation: dict[str, LabelScore] = defaultdict(LabelScore)
    by_arc, by_sentence = _LengthBins(_SPAN_LENGTHS), _LengthBins(_SENTENCE_LENGTHS)
    to_root = LabelScore()
    confusions: Counter[tuple[str, str]] = Counter()
    wrong_heads: Counter[tuple[str, str]] = Counter()

    def groups(relation: str, head: int | None, position: int) -> list[LabelScore]:
        if head is None:
            return []
        length = to_root if head == ROOT else by_arc[abs(head - 1 - position)]
        return [by_relation[relation], length]

    for gold, predicted in pairs:
        for position, relation, found, right, head, found_head in answers(gold, predicted, layer):
            for score in (by_sentence[len(gold.words)], *groups(relation, head, position)):
                score.gold += 1
                score.matched += right
            for score in groups(found, found_head, position):
                score.predicted += 1
            if not right:
                confusions[relation, found] += 1
                wrong_heads[relation, found] += head != found_head
    return ArcFindings(
        _by_label(by_relation),
        [LengthScore(**to_root.to_dict(), length="root"), *by_arc.rows()],
        [LengthAccuracy(s.length, s.gold, s.matched, s.recall) for s in by_sentence.rows()],
        [ArcConfusion(*pair, n, wrong_heads[pair]) for pair, n in confusions.most_common(limit)],
    )
