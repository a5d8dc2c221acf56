"""The public functions that join several packages."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ramura.document.sentence import Sentence
from ramura.errors import UsageError
from ramura.formats.reader import Data as Data
from ramura.formats.reader import PathLike, Paths, Reader
from ramura.formats.writer import write_sentences
from ramura.schemes.scheme import SchemeLike, TagLevel, load_scheme
from ramura.scoring.convention import read_parameters
from ramura.scoring.raw import score_same_text
from ramura.scoring.scorer import score_sentences
from ramura.scoring.totals import Scores
from ramura.tasks.base.convention import Convention

if TYPE_CHECKING:
    from ramura.runtime.pipeline import Pipeline


def read(
    path: Paths,
    *,
    format: str | None = None,
    scheme: SchemeLike | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
) -> Iterator[Sentence]:
    """Stream the sentences of files or folders.

    Args:
        path: A file, a folder, ``-`` for standard input, or a list of these.
        format: The files' format. By default, each file's content decides.
        scheme: The name or file of a scheme to clean the sentences by. By default, none is used.
        encoding: The files' encoding, if it is not UTF-8, UTF-16 or UTF-32.
        skip_invalid: Warn of an invalid sentence and go on, instead of raising ``InputError``.
    """
    reader = Reader(path, format=format, encoding=encoding, skip_invalid=skip_invalid)
    return iter(reader) if scheme is None else reader.cleaned(load_scheme(scheme))


def write(sentences: Iterable[Sentence], path: PathLike, *, format: str) -> None:
    """Write sentences to a file. If that fails, the file is left as it was.

    Args:
        sentences: What to write.
        path: The file.
        format: Its format, such as ``brackets``, ``conllu`` or ``jsonl``.
    """
    write_sentences(sentences, format, path)


def score(
    gold: Data,
    predicted: Data,
    *,
    scheme: SchemeLike | None = None,
    prm: PathLike | None = None,
    tags: TagLevel = "whole",
    raw: bool = False,
) -> Scores:
    """Score predictions against gold. Every sentence counts, and a failed parse is a miss.

    Args:
        gold: The right answers, as files, folders or sentences.
        predicted: Any tool's predictions for them, in the same order.
        scheme: The name or file of the scheme that cleans both sides. By default, that of the gold
            file's format; with ``prm``, none.
        prm: An EVALB parameter file to count by.
        tags: ``"whole"`` tags, or the scheme's ``"category"`` of each.
        raw: The predictions were made from raw text, so their words and sentences may differ from
            the gold ones. They are matched by their characters, as in UD's scorer.
    """
    convention = _convention(prm, raw)
    if tags not in ("whole", "category"):
        raise UsageError(f"tags must be 'whole' or 'category', not {tags!r}")
    if prm and scheme is None and tags == "category":
        raise UsageError("categories come from a scheme, so name one")
    reader, answers = Reader(gold), Reader.of_predictions(predicted)
    if prm and scheme is None:
        return score_sentences(reader, answers, scheme=None, convention=convention)
    chosen = reader.scheme(scheme)
    cleaned = reader.cleaned(chosen), map(chosen.clean, answers)
    if raw:
        return score_same_text(*cleaned, scheme=chosen, level=tags)
    return score_sentences(*cleaned, scheme=chosen, convention=convention, level=tags)


def evaluate(
    model: "Pipeline | PathLike | Sequence[PathLike]",
    gold: Data,
    *,
    prm: PathLike | None = None,
    raw: bool = False,
) -> Scores:
    """Run a model on the words of gold sentences, and score it under the model's own scheme.

    Args:
        model: A loaded model, a model's folder, or the folders of an ensemble.
        gold: The right answers, as files, folders or sentences.
        prm: An EVALB parameter file to count by.
        raw: Give the model running text, so that it must find the sentences and words too.
    """
    from ramura.runtime.evaluation import evaluate_raw, evaluate_words
    from ramura.runtime.loading import load

    convention = _convention(prm, raw)
    reader = Reader(gold)
    pipeline = load(model) if isinstance(model, os.PathLike | Sequence) else model
    cleaned = reader.cleaned(pipeline._scheme)
    return evaluate_raw(pipeline, cleaned) if raw else evaluate_words(pipeline, cleaned, convention)


def _convention(prm: PathLike | None, raw: bool) -> Convention | None:
    if raw and prm:
        raise UsageError("EVALB's parameters need gold words, so they do not go with raw text")
    return read_parameters(prm) if prm else None
