"""Scoring what was made of raw text. Words, sentences and brackets are known by their offsets."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from ramura.document.sentence import NO_TAG, Sentence, is_tagged
from ramura.document.tree import Bracket, Span
from ramura.errors import RamuraError
from ramura.schemes.scheme import Scheme, TagLevel
from ramura.scoring.compare import SentenceCounts, count_crossing
from ramura.scoring.convention import Convention
from ramura.scoring.scorer import describe
from ramura.scoring.totals import LabelScore, Scores

# Places are this much finer than characters, to tell apart the words of a contraction.
_FINE = 64


def _places(sentence: Sentence) -> list[Span]:
    places: list[Span] = []
    for (start, end), shared in groupby(sentence.offsets or ()):
        starts = [_FINE * start + index for index, _ in enumerate(shared)]
        places += zip(starts, [*starts[1:], _FINE * end], strict=True)
    return places


def _brackets(sentence: Sentence, places: Sequence[Span]) -> list[Bracket]:
    return [
        Bracket(label, places[start][0], places[end - 1][1])
        for label, start, end in (sentence.tree.brackets if sentence.tree else ())
    ]


def _overlap(gold: set[Span], predicted: set[Span]) -> LabelScore:
    return LabelScore(len(gold & predicted), len(gold), len(predicted))


def score_raw(
    gold: Sequence[Sentence], predicted: Sequence[Sentence], *, scheme: Scheme, level: TagLevel
) -> Scores:
    """Both sides have words, with offsets into one text. ``scheme`` has cleaned the gold side.

    A predicted bracket counts with the gold sentence that it starts in.
    """
    if not gold:
        raise RamuraError("there are no sentences to score")
    gold = [scheme.at_level(one, level) for one in gold]
    truths, answers = (list(map(_places, side)) for side in (gold, predicted))
    openings = [places[0][0] for places in truths]
    brackets: list[Counter[Bracket]] = [Counter() for _ in gold]
    tags: dict[str, dict[Span, str]] = {}
    for sentence, places in zip(predicted, answers, strict=True):
        for bracket in _brackets(sentence, places):
            brackets[bisect_right(openings, bracket.start) - 1][bracket] += 1
        for column, found in sentence.tags.items():
            tags.setdefault(column, {}).update(zip(places, found, strict=True))
    scores = Scores(f"raw text, matched by offsets; {describe(Convention(), scheme, level)}")
    for sentence, places, guessed in zip(gold, truths, brackets, strict=True):
        own, counted = Counter(_brackets(sentence, places)), {}
        for column in filter(tags.__contains__, sentence.tags):
            pairs = zip(places, sentence.tags[column], strict=True)
            right = [tags[column].get(at) == tag for at, tag in pairs if is_tagged(column, tag)]
            counted[column] = sum(right), len(right)
        crossing = count_crossing(own, guessed)
        counts = SentenceCounts(len(places), own, guessed, own & guessed, crossing, counted)
        scores._add(counts, has_tree=sentence.tree is not None)
    used = {name for one in gold for name, found in one.tags.items() if set(found) - {NO_TAG}}
    scores._restrict(used, trees=any(one.tree for one in predicted))
    for column, score in scores.tags.items():
        score.predicted = _judged(column, gold, truths, list(tags[column]))
    sides = (truths, answers)
    scores.segmentation = {
        "words": _overlap(*({place for places in side for place in places} for side in sides)),
        "sentences": _overlap(*({(one[0][0], one[-1][1]) for one in side} for side in sides)),
    }
    return scores


def _judged(
    column: str, gold: Sequence[Sentence], truths: Sequence[list[Span]], words: Sequence[Span]
) -> int:
    """How many predicted words start in a gold word that has a tag."""
    starts = [start for places in truths for start, _ in places]
    tagged = [
        column in one.tags and is_tagged(column, t) for one in gold for t in one.column(column)
    ]
    return sum(tagged[bisect_right(starts, start) - 1] for start, _ in words)
