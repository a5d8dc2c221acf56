"""Scoring a model against cleaned sentences, without showing it their annotation."""

from collections.abc import Iterable
from itertools import tee

from ramura.document.sentence import Sentence
from ramura.document.tree import Tree
from ramura.runtime.pipeline import Pipeline, segmenter_of
from ramura.scoring.convention import Convention
from ramura.scoring.raw import score_raw
from ramura.scoring.scorer import score_sentences
from ramura.scoring.totals import Scores


def evaluate_words(
    model: Pipeline, gold: Iterable[Sentence], convention: Convention | None = None
) -> Scores:
    """The model sees the gold words."""
    truths, inputs = tee(gold)
    # EVALB can count the root wrapper, so a parser is given the gold one.
    bare = (
        Sentence(s.words, tree=s.tree and Tree((), s.tree.wrapper), source=s.source)
        if model.parses
        else Sentence(s.words, source=s.source)
        for s in inputs
    )
    return score_sentences(
        truths,
        model.predict(bare),
        scheme=model._scheme,
        convention=convention,
        level=model._tag_level,
    )


def evaluate_raw(model: Pipeline, gold: Iterable[Sentence], *, annotate: bool = True) -> Scores:
    """The model sees the running text."""
    scheme = model._scheme
    text, truths = segmenter_of(model._tasks).running_text([s for s in gold if s.words], scheme)
    (found,) = model.segment([text])
    answers = list(model.predict(found)) if annotate else found
    return score_raw(truths, answers, scheme=scheme, level=model._tag_level)
