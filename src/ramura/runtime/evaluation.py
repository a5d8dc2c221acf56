"""Scoring a model against cleaned sentences, without showing it their annotation."""

import logging
from collections.abc import Iterable
from itertools import tee

from ramura.document.sentence import Sentence
from ramura.document.tree import Tree
from ramura.runtime.pipeline import Pipeline
from ramura.schemes.fit import hides_spaces
from ramura.scoring.convention import Convention
from ramura.scoring.raw import score_raw
from ramura.scoring.scorer import score_sentences
from ramura.scoring.totals import Scores
from ramura.tasks.segmentation.running_text import own_tokens, write_out

log = logging.getLogger(__name__)


def evaluate_words(
    model: Pipeline, gold: Iterable[Sentence], convention: Convention | None = None
) -> Scores:
    """The model sees the gold words."""
    truths, inputs = tee(gold)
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
    text, truths = write_out((one, own_tokens(one, scheme)) for one in gold if one.words)
    if hides_spaces(truths, scheme):
        log.warning("underscores in the gold words give them away, so the scores will flatter")
    with model._pool() as pool:
        (found,) = model._split_texts([text], "auto", pool)
    answers = list(model.predict(found)) if annotate else found
    return score_raw(truths, answers, scheme=scheme, level=model._tag_level)
