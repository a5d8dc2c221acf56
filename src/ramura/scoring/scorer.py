"""Scoring two streams of sentences against each other."""

import logging
from collections.abc import Callable, Iterable
from itertools import zip_longest

from ramura.document.sentence import NO_TAG, Sentence
from ramura.errors import RamuraError
from ramura.schemes.scheme import Scheme, Spelling, TagLevel
from ramura.scoring.compare import SentenceCounts, count_sentence
from ramura.scoring.convention import Convention
from ramura.scoring.totals import Scores

log = logging.getLogger(__name__)


def describe(convention: Convention, scheme: Scheme | None, level: TagLevel) -> str:
    tags = "the scheme's tag categories" if level == "category" else "whole tags"
    return "; ".join([convention.describe(), *([f"scheme {scheme.name}"] if scheme else []), tags])


def score_sentences(
    gold: Iterable[Sentence],
    predicted: Iterable[Sentence],
    *,
    scheme: Scheme | None,
    convention: Convention | None = None,
    level: TagLevel = "whole",
    on_sentence: Callable[[SentenceCounts], None] | None = None,
) -> Scores:
    """Score sentences that ``scheme`` has already cleaned. Every sentence counts."""
    convention = convention or Convention()
    description = describe(convention, scheme, level)
    if scheme:
        scheme.check_level(level)
    scores = Scores(description, cutoff=convention.cutoff)
    if convention.cutoff is not None:
        scores.within_cutoff = Scores(description)
    spelling = scheme.spelling if scheme else Spelling()
    gold_columns: set[str] = set()
    predicted_columns: set[str] = set()
    predicts_trees = whole_gold = whole_predictions = False
    for number, (truth, answer) in enumerate(zip_longest(gold, predicted), 1):
        if answer is None:
            raise truth.source.error(f"sentence {number} has no prediction: those end before it")
        if truth is None:
            raise answer.source.error(
                f"sentence {number} has no gold sentence: those end before it"
            )
        if scheme:
            truth, answer = scheme.at_level(truth, level), scheme.at_level(answer, level)
        counts = count_sentence(
            truth, answer, number=number, convention=convention, spelling=spelling
        )
        scores._add(counts, has_tree=truth.tree is not None)
        gold_columns |= _used_columns(truth)
        predicted_columns |= _used_columns(answer)
        predicts_trees |= answer.tree is not None
        whole_gold = whole_gold or _has_whole_tags(truth, scheme)
        whole_predictions = whole_predictions or _has_whole_tags(answer, scheme)
        if on_sentence:
            on_sentence(counts)
    if not scores.sentences:
        raise RamuraError("there are no sentences to score")
    gold_has = _contents(gold_columns, trees=scores.brackets is not None)
    scores._restrict(gold_columns & predicted_columns, trees=predicts_trees)
    if not scores.tags and not scores.brackets:
        raise RamuraError(
            f"nothing to score: the gold sentences have {gold_has}, and the predictions have "
            f"{_contents(predicted_columns, trees=predicts_trees)}"
        )
    if scores.tags and whole_gold and not whole_predictions:
        log.warning("the predicted tags look like categories of the gold ones; add --tags category")
    return scores


def _has_whole_tags(sentence: Sentence, scheme: Scheme | None) -> bool:
    if scheme is None or not scheme.category_length:
        return False
    return any(scheme.category(tag) != tag for tag in sentence.column(scheme.class_column))


def _used_columns(sentence: Sentence) -> set[str]:
    return {name for name, tags in sentence.tags.items() if any(tag != NO_TAG for tag in tags)}


def _contents(columns: set[str], *, trees: bool) -> str:
    return (
        ", ".join([f"{name} tags" for name in sorted(columns)] + ["trees"] * trees) or "only words"
    )
