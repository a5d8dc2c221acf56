"""Where a dependency parser fails: LAS by relation, by arc length and by sentence length."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from ramura.analysis.answers import DEPENDENCIES, answers, head_of
from ramura.analysis.lengths import SENTENCE_LENGTHS, SPAN_LENGTHS, LengthBins
from ramura.data.dependencies import ROOT
from ramura.data.sentence import Sentence
from ramura.tasks.base.metric_counts import LabelScore


def dependency_analysis(
    gold: Sequence[Sentence], predicted: Sequence[Sentence], *, limit: int
) -> dict[str, Any]:
    """An arc is matched if its head and its relation are both right.

    Recall groups the arcs by their gold relation or length, and precision by the predicted one.
    An arc's length is the distance in words between its ends; arcs to the root are counted apart.
    """
    by_relation: defaultdict[str, LabelScore] = defaultdict(LabelScore)
    by_arc, by_sentence, to_root = (
        LengthBins(SPAN_LENGTHS),
        LengthBins(SENTENCE_LENGTHS),
        LabelScore(),
    )
    confusions: Counter[tuple[str, str]] = Counter()
    wrong_heads: Counter[tuple[str, str]] = Counter()

    def groups(relation: str, head: int, position: int) -> tuple[LabelScore, LabelScore]:
        return by_relation[relation], to_root if head == ROOT else by_arc[abs(head - 1 - position)]

    for truth, guess in zip(gold, predicted, strict=True):
        whole = by_sentence[len(truth.words)]
        for position, relation, found, right in answers(truth, guess, DEPENDENCIES):
            head, found_head = head_of(truth, position), head_of(guess, position)
            assert head is not None
            for score in (whole, *groups(relation, head, position)):
                score.gold += 1
                score.matched += right
            if found_head is not None:
                for score in groups(found, found_head, position):
                    score.predicted += 1
            if not right:
                confusions[relation, found] += 1
                wrong_heads[relation, found] += head != found_head
    relations = sorted(by_relation, key=lambda name: (-by_relation[name].gold, name))
    return {
        "by_relation": {name: by_relation[name].to_dict() for name in relations},
        "by_arc_length": [{"length": "root", **to_root.to_dict()}, *by_arc.records()],
        "by_sentence_length": [
            {"length": length, "words": score.gold, "correct": score.matched, "las": score.recall}
            for length, score in by_sentence.scores.items()
            if score.gold
        ],
        "confusions": [
            {"gold": pair[0], "predicted": pair[1], "count": count, "wrong_head": wrong_heads[pair]}
            for pair, count in confusions.most_common(limit)
        ],
    }
