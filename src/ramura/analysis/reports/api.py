"""The public functions ``analyze``, ``compare``, ``dimensions`` and ``report``."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from ramura.analysis import comparison, findings
from ramura.analysis.dimensions import dimension_analysis, tag_head_evidence
from ramura.analysis.inputs import AnalysisInputs, Options, short_names
from ramura.analysis.models import SavedModel
from ramura.analysis.reports.contents import report_sections
from ramura.analysis.reports.page import EXPORT_FORMATS
from ramura.analysis.reports.results import (
    Analysis,
    Comparison,
    Dimensions,
    Report,
    checked_formats,
)
from ramura.data.formats.reader import Data, PathLike
from ramura.data.schemes.scheme import SchemeLike, TagLevel
from ramura.data.sentence import Sentence
from ramura.support.errors import UsageError
from ramura.support.outputs import protect_inputs
from ramura.support.settings import from_arguments

Systems = Data | Iterable[Data] | Mapping[str, Data]
Models = PathLike | Sequence[PathLike] | Mapping[str, PathLike]


def analyze(
    gold: Data,
    predicted: Data | None = None,
    *,
    train: Data | None = None,
    model: PathLike | None = None,
    scheme: SchemeLike | None = None,
    tags: TagLevel | None = None,
    column: str | None = None,
    single_piece: bool = False,
    keep_case: bool = False,
    max_frequency: int = 20,
    rare: int = 3,
    margin: float = 1.5,
    samples: int = 2000,
    seed: int | None = None,
    examples: int = 10,
    device: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
) -> Analysis:
    """Show where one system fails: on unseen words, by label, by relation and by length.

    Args:
        gold: The right answers, as paths or sentences.
        predicted: Any tool's predictions for the same words. Without them, ``model`` is run.
        train: The training data, for word frequencies. By default, the model's word counts.
        model: A model's folder or name. It gives the scheme, the tag level and the tokenizer.
        scheme: How to clean the data: a built-in scheme's name, or a file.
        tags: ``whole`` tags, or the scheme's ``category`` of each.
        column: The tag column to analyse. By default, the scheme's.
        single_piece: Count only words that the model's tokenizer leaves whole.
        keep_case: Count ``Ana`` and ``ana`` as different words.
        max_frequency: Give odds ratios for words seen 1 to k times, up to this k.
        rare: The k that the verdict is about.
        margin: Odds ratios from ``1 / margin`` to ``margin`` count as equivalent.
        samples: The number of bootstrap resamples.
        seed: The bootstrap's seed. By default, 1.
        examples: How many confusions and worst sentences to list.
        device: Where to run the model. By default, a GPU if there is one.
        format: The files' format. By default, their content decides.
        encoding: The files' encoding, if it is not UTF-8 or UTF-16.
    """
    options = _options(
        column=column,
        single_piece=single_piece,
        fold_case=not keep_case,
        max_frequency=max_frequency,
        rare=rare,
        margin=margin,
        samples=samples,
        seed=seed,
        examples=examples,
    )
    models = [SavedModel(model)] if model else []
    inputs = AnalysisInputs(
        gold,
        models=models,
        train=train,
        scheme=scheme,
        tags=tags,
        format=format,
        encoding=encoding,
        device=device,
    )
    (name,) = _named([model if predicted is None else predicted])
    inputs.add(name, predicted, *models)
    system = inputs.systems[name]
    return Analysis(findings.analyze(inputs, system, options), name, system.scores)


def compare(
    gold: Data,
    predictions: Systems,
    *others: Data,
    scheme: SchemeLike | None = None,
    tags: TagLevel | None = None,
    column: str | None = None,
    samples: int = 10_000,
    seed: int | None = None,
    format: str | None = None,
    encoding: str | None = None,
) -> Comparison:
    """Test whether systems really differ, by the paired bootstrap over sentences.

    Args:
        gold: The right answers, as paths or sentences.
        predictions: Two or more systems' predictions, each as a path or as sentences: in a list,
            or in a dict under the systems' names.
        *others: ``compare(gold, first, second)`` is short for ``compare(gold, [first, second])``.
        scheme: How to clean the data: a built-in scheme's name, or a file.
        tags: ``whole`` tags, or the scheme's ``category`` of each.
        column: The one tag column to compare. By default, all of them.
        samples: The number of bootstrap resamples.
        seed: The bootstrap's seed. By default, 1.
        format: The files' format. By default, their content decides.
        encoding: The files' encoding, if it is not UTF-8 or UTF-16.
    """
    systems = _named([predictions, *others] if others else predictions)
    if len(systems) < 2:
        raise UsageError("give a gold file, and then two or more files of predictions")
    options = _options(column=column, samples=samples, seed=seed)
    inputs = AnalysisInputs(gold, scheme=scheme, tags=tags, format=format, encoding=encoding)
    for name, predicted in systems.items():
        inputs.add(name, predicted)
    return Comparison(comparison.compare(inputs, options))


def dimensions(
    models: Models,
    *others: PathLike,
    gold: Data,
    scheme: SchemeLike | None = None,
    tags: TagLevel | None = None,
    column: str | None = None,
    single_piece: bool = False,
    device: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
) -> Dimensions:
    """Find the hidden dimensions that decide each category, and those that two models share.

    Args:
        models: One or two models with linear tag heads: a folder or name, a list of them, or a
            dict under the names to show.
        *others: ``dimensions(first, second, ...)`` is short for a list of the two.
        gold: Tagged data, as paths or sentences.
        scheme: How to clean the data. By default, the first model's scheme.
        tags: ``whole`` tags, or the scheme's ``category`` of each. By default, as the models have.
        column: The tag column. By default, the scheme's.
        single_piece: Count only words that the model's tokenizer leaves whole.
        device: Where to run the models. By default, a GPU if there is one.
        format: The files' format. By default, their content decides.
        encoding: The files' encoding, if it is not UTF-8 or UTF-16.
    """
    folders = _named([models, *others] if others else models)
    if len(folders) not in (1, 2):
        raise UsageError("give one model or two")
    options = _options(column=column, single_piece=single_piece)
    opened = {name: SavedModel(folder) for name, folder in folders.items()}
    inputs = AnalysisInputs(
        gold,
        models=list(opened.values()),
        scheme=scheme,
        tags=tags,
        format=format,
        encoding=encoding,
        device=device,
    )
    return Dimensions(dimension_analysis(*tag_head_evidence(inputs, opened, options)))


def report(
    gold: Data,
    predictions: Systems = (),
    *others: Data,
    model: Models = (),
    train: Data | None = None,
    out: PathLike | None = None,
    export: PathLike | None = None,
    formats: Sequence[str] = EXPORT_FORMATS,
    title: str | None = None,
    scheme: SchemeLike | None = None,
    tags: TagLevel | None = None,
    column: str | None = None,
    single_piece: bool = False,
    keep_case: bool = False,
    max_frequency: int = 20,
    rare: int = 3,
    margin: float = 1.5,
    samples: int = 2000,
    seed: int | None = None,
    examples: int = 10,
    device: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
) -> Report:
    """Run every analysis on one or more systems, for one HTML page.

    These arguments are as in ``analyze``: ``scheme``, ``tags``, ``column``, ``single_piece``,
    ``keep_case``, ``max_frequency``, ``rare``, ``margin``, ``samples``, ``seed``, ``examples``,
    ``device``, ``format`` and ``encoding``.

    Args:
        gold: The right answers, as paths or sentences.
        predictions: One system's predictions, as a path or as sentences; or several systems', in
            a list or in a dict under their names. Without them, the models are run.
        *others: Further systems' predictions.
        model: A model's folder or name for each system, in the same order; or a dict of them.
        train: The training data, for word frequencies. By default, each model's word counts.
        out: The page to write. Without it none is written, and ``Report.save`` can write it later.
        export: A folder in which to save each figure and table too.
        formats: Which of ``svg``, ``pdf``, ``png``, ``csv``, ``md`` and ``tex`` to export.
        title: The page's heading.
    """
    systems, folders = _named([predictions, *others] if others else predictions), _named(model)
    if not folders and not (systems and train):
        raise UsageError("give --model, or else a file of predictions and --train")
    if systems and folders and len(systems) != len(folders):
        raise UsageError("give one --model for each file of predictions, or none")
    if folders.keys() == systems.keys():
        folders = {name: folders[name] for name in systems}
    formats = checked_formats(formats)
    options = _options(
        column=column,
        single_piece=single_piece,
        fold_case=not keep_case,
        max_frequency=max_frequency,
        rare=rare,
        margin=margin,
        samples=samples,
        seed=seed,
        examples=examples,
    )
    models = [SavedModel(folder) for folder in folders.values()]
    inputs = AnalysisInputs(
        gold,
        models=models,
        train=train,
        scheme=scheme,
        tags=tags,
        format=format,
        encoding=encoding,
        device=device,
    )
    gold_name = Path(inputs.gold[0].source.file).name if inputs.gold and inputs.files else None
    protected: list[PathLike] = [file for one in models for file in _files(one)]
    if isinstance(scheme, str | os.PathLike):
        protected.append(scheme)
    protect_inputs(out, [*inputs.files, *protected])  # Before the models run, which takes a while.
    for name, predicted, saved in zip_longest(systems or folders, systems.values(), models):
        inputs.add(name, predicted, saved)
    protected += inputs.files
    protect_inputs(out, protected)
    record = findings.all_findings(inputs, options)
    title = title or ", ".join(inputs.systems) + f" on {gold_name}" * bool(gold_name)
    result = Report(record, title, report_sections(inputs, options, record), protected)
    if export:
        result.export(export, formats)
    if out:
        result.save(out)
    return result


def _options(**values: Any) -> Options:
    return from_arguments(Options, {key: one for key, one in values.items() if one is not None})


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _named(given: Any) -> dict[str, Any]:
    """Each system's predictions or model under a name: its key, its file's, or a number."""
    if isinstance(given, Mapping):
        return {str(name): one for name, one in given.items()}
    items = (
        list(given)
        if isinstance(given, Iterable) and not _is_path(given)
        else [given] * (given is not None)
    )
    if items and isinstance(items[0], Sentence):
        items = [items]
    if all(map(_is_path, items)):
        return dict(zip(short_names(items), items, strict=True))
    return {f"system {number}": one for number, one in enumerate(items, 1)}


def _files(model: SavedModel) -> list[Path]:
    """A model's own files. An earlier report in its folder is not one of them."""
    reported = {f".{format}" for format in ("html", *EXPORT_FORMATS)}
    files = model.folder.rglob("*")
    return [
        one
        for one in files
        if one.is_file() and (one.suffix not in reported or one.stem == "README")
    ]
