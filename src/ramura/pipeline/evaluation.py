"""Scoring a model against gold sentences, without showing it their annotation."""

import os
from collections.abc import Iterable, Sequence
from itertools import tee

from ramura.data.formats.reader import Data, PathLike, Reader
from ramura.data.sentence import Sentence
from ramura.data.tree import Tree
from ramura.pipeline.loading import load
from ramura.pipeline.pipeline import Pipeline, segmenter_of
from ramura.scoring.convention import Convention
from ramura.scoring.raw import score_raw
from ramura.scoring.run import convention_of
from ramura.scoring.scorer import score_sentences
from ramura.scoring.totals import Scores
from ramura.support.errors import UsageError


def evaluate(
    model: Pipeline | PathLike | Sequence[PathLike],
    gold: Data,
    *,
    prm: PathLike | None = None,
    raw: bool = False,
    treebank: str | None = None,
) -> Scores:
    """Run a model on the words of gold sentences, and score it under the model's own scheme.

    Args:
        model: A loaded model, a model's folder, or the folders of an ensemble.
        gold: The right answers, as files, folders or sentences.
        prm: An EVALB parameter file to count by.
        raw: Give the model running text, so that it must find the sentences and words too.
        treebank: With a model's folder, the treebank that it answers as. By default, the main one.
    """
    convention = convention_of(prm, raw)
    reader = Reader(gold)
    pipeline = (
        load(model, treebank=treebank) if isinstance(model, os.PathLike | Sequence) else model
    )
    if treebank not in (None, *pipeline.treebanks[:1]):
        raise UsageError(f"give treebank={treebank!r} to ramura.load, or give evaluate the folder")
    cleaned = reader.cleaned(pipeline._scheme)
    return evaluate_raw(pipeline, cleaned) if raw else evaluate_words(pipeline, cleaned, convention)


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
