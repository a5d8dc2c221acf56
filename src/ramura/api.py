"""The public functions that join several packages."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, cast

from ramura.document.sentence import Sentence
from ramura.errors import UsageError
from ramura.formats.reader import PathLike, Paths, Reader
from ramura.formats.writer import write_sentences
from ramura.schemes.scheme import Scheme, SchemeLike, TagLevel, load_scheme
from ramura.scoring.convention import read_parameters
from ramura.scoring.scorer import score_sentences
from ramura.scoring.totals import Scores

if TYPE_CHECKING:
    from ramura.runtime.pipeline import Pipeline

Data = Paths | Iterable[Sentence]


def read(
    path: Paths,
    *,
    format: str | None = None,
    scheme: SchemeLike | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
) -> Iterator[Sentence]:
    """Stream the sentences of files or folders. Nothing is cleaned unless a scheme is given."""
    reader = Reader(path, format=format, encoding=encoding, skip_invalid=skip_invalid)
    return iter(reader) if scheme is None else reader.cleaned(load_scheme(scheme))


def write(sentences: Iterable[Sentence], path: PathLike, *, format: str) -> None:
    """Write a file, whole or not at all."""
    write_sentences(sentences, format, path)


def score(
    gold: Data,
    predicted: Data,
    *,
    scheme: SchemeLike | None = None,
    prm: PathLike | None = None,
    tags: TagLevel = "whole",
) -> Scores:
    """Score predictions against gold, each given as files or as sentences.

    Both sides are cleaned by ``scheme``. With ``prm``, an EVALB parameter file, they are cleaned
    only if a scheme is named.
    """
    if tags not in ("whole", "category"):
        raise UsageError(f"tags must be 'whole' or 'category', not {tags!r}")
    if prm and scheme is None and tags == "category":
        raise UsageError("categories come from a scheme, so name one")
    truths, answers = _open(gold), _open(predicted)
    chosen = None
    if scheme is not None or prm is None:
        chosen = (
            truths.scheme(scheme) if isinstance(truths, Reader) else load_scheme(scheme or "penn")
        )
        truths, answers = _clean(truths, chosen), map(chosen.clean, answers)
    convention = read_parameters(prm) if prm else None
    return score_sentences(truths, answers, scheme=chosen, convention=convention, level=tags)


def evaluate(
    model: "Pipeline | PathLike | Sequence[PathLike]",
    gold: Data,
    *,
    prm: PathLike | None = None,
    raw: bool = False,
) -> Scores:
    """Run a model on the words of gold sentences, and score it under the model's own scheme.

    With ``raw``, the model gets their running text, and must find the sentences and words too.
    """
    from ramura.runtime.evaluation import evaluate_raw, evaluate_words
    from ramura.runtime.loading import load

    if raw and prm:
        raise UsageError("EVALB's parameters need gold words, so they do not go with raw text")
    convention = read_parameters(prm) if prm else None
    truths = _open(gold)
    pipeline = load(model) if isinstance(model, os.PathLike | Sequence) else model
    cleaned = _clean(truths, pipeline._scheme)
    return evaluate_raw(pipeline, cleaned) if raw else evaluate_words(pipeline, cleaned, convention)


def _open(data: Data) -> Iterable[Sentence]:
    if isinstance(data, Reader):
        return data
    if isinstance(data, str | os.PathLike):
        return Reader(data)
    items = iter(data)
    first = next(items, None)
    if first is None:
        return ()
    if isinstance(first, Sentence):
        return cast(Iterable[Sentence], chain([first], items))
    return Reader(cast(Paths, [first, *items]))


def _clean(sentences: Iterable[Sentence], scheme: Scheme) -> Iterable[Sentence]:
    if isinstance(sentences, Reader):
        return sentences.cleaned(scheme)
    return map(scheme.clean, sentences)
