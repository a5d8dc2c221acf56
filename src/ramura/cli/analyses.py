"""Commands that explain models. Each imports what it needs only once it is called."""

from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ramura.cli import options
from ramura.cli.display import print_json, print_sections
from ramura.errors import UsageError
from ramura.formats.reader import expand
from ramura.formats.writer import protect_inputs
from ramura.settings import from_arguments

if TYPE_CHECKING:
    from ramura.analysis.inputs import Options

_EXPORTS = ("svg", "pdf", "png", "csv", "md", "tex")

Gold = Annotated[str, Argument(metavar="GOLD", help="The right answers.")]
MoreGold = Annotated[
    list[str] | None,
    Option("--gold", metavar="FILE", help="A further gold file, joined on after GOLD."),
]
Train = Annotated[
    list[str] | None,
    Option(
        "--train", metavar="TRAIN", help="The training data. By default, the model's word counts."
    ),
]
Column = Annotated[str | None, Option(metavar="NAME", help="The tag column: xpos, upos or feats.")]
SinglePiece = Annotated[
    bool, Option("--single-piece", help="Count only words that the tokenizer leaves whole.")
]
KeepCase = Annotated[bool, Option("--keep-case", help="Count Ana and ana as different words.")]
MaxFrequency = Annotated[int, Option(metavar="K", help="Give odds ratios for k = 1 to K.")]
Rare = Annotated[int, Option(metavar="K", help="The verdict is on words seen 1 to K times.")]
Margin = Annotated[
    float, Option(metavar="X", help="Odds ratios from 1/X to X count as equivalent.")
]
Samples = Annotated[int, Option(metavar="N", help="Bootstrap resamples.")]
Examples = Annotated[int, Option(metavar="N", help="How many confusions and worst sentences.")]


def _options(**values: Any) -> "Options":
    from ramura.analysis.inputs import Options

    return from_arguments(Options, {k: v for k, v in values.items() if v is not None})


def analyze(
    files: Annotated[
        list[str],
        Argument(
            metavar="GOLD... PRED", help="Gold files, then one file of predictions for them all."
        ),
    ],
    train: Train = None,
    model: Annotated[
        str | None, Option(metavar="DIR", help="Gives the scheme, tag level and tokenizer.")
    ] = None,
    scheme: options.SchemeName = None,
    tags: options.Tags = None,
    column: Column = None,
    single_piece: SinglePiece = False,
    keep_case: KeepCase = False,
    max_frequency: MaxFrequency = 20,
    rare: Rare = 3,
    margin: Margin = 1.5,
    samples: Samples = 2000,
    seed: options.Seed = None,
    examples: Examples = 10,
    json: options.Json = False,
    source_format: options.From = None,
    encoding: options.Encoding = None,
) -> None:
    """Show where predictions fail: unseen words, labels, lengths."""
    from ramura.analysis import findings
    from ramura.analysis.inputs import AnalysisInputs, SavedModel
    from ramura.reports.contents import analysis_sections

    if len(files) < 2:
        raise UsageError("give a gold file, and then a file of predictions")
    chosen = _options(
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
        files[:-1],
        models=models,
        train=train,
        scheme=scheme,
        tags=tags,
        format=source_format,
        encoding=encoding,
    )
    name = Path(files[-1]).name
    inputs.add(name, files[-1], *models)
    record = findings.analyze(inputs, inputs.systems[name], chosen)
    if json:
        print_json(record)
    else:
        print(f"Convention: {record['scores']['convention']}\n")
        print_sections(analysis_sections({name: record}))


def compare(
    gold: Gold,
    predictions: Annotated[
        list[str], Argument(metavar="PRED PRED...", help="Each system's predictions.")
    ],
    more_gold: MoreGold = None,
    scheme: options.SchemeName = None,
    tags: options.Tags = None,
    column: Column = None,
    samples: Samples = 10_000,
    seed: options.Seed = None,
    json: options.Json = False,
    source_format: options.From = None,
    encoding: options.Encoding = None,
) -> None:
    """Test whether systems really differ, by paired bootstrap."""
    from ramura.analysis import comparison
    from ramura.analysis.inputs import AnalysisInputs, short_names
    from ramura.reports.comparison import comparison_sections

    if len(predictions) < 2:
        raise UsageError("give a gold file, and then two or more files of predictions")
    chosen = _options(column=column, samples=samples, seed=seed)
    inputs = AnalysisInputs(
        [gold, *(more_gold or ())],
        scheme=scheme,
        tags=tags,
        format=source_format,
        encoding=encoding,
    )
    for name, path in zip(short_names(predictions), predictions, strict=True):
        inputs.add(name, path)
    record = comparison.compare(inputs, chosen)
    print_json(record) if json else print_sections(comparison_sections(record))


def dimensions(
    folders: Annotated[
        list[str], Argument(metavar="MODEL [MODEL]", help="Models with linear tag heads.")
    ],
    gold: Annotated[
        list[str], Option("--gold", metavar="GOLD", help="Tagged data; can be repeated.")
    ],
    scheme: options.SchemeName = None,
    tags: options.Tags = None,
    column: Column = None,
    single_piece: SinglePiece = False,
    json: options.Json = False,
    source_format: options.From = None,
    encoding: options.Encoding = None,
) -> None:
    """Find the hidden dimensions that decide each category."""
    from ramura.analysis.dimensions import dimension_analysis, tag_head_evidence
    from ramura.analysis.inputs import AnalysisInputs, SavedModel, short_names
    from ramura.reports.comparison import dimension_sections

    if len(folders) > 2:
        raise UsageError("give one model or two")
    models = dict(zip(short_names(folders), map(SavedModel, folders), strict=True))
    inputs = AnalysisInputs(
        gold,
        models=list(models.values()),
        scheme=scheme,
        tags=tags,
        format=source_format,
        encoding=encoding,
    )
    chosen = _options(column=column, single_piece=single_piece)
    record = dimension_analysis(*tag_head_evidence(inputs, models, chosen))
    print_json(record) if json else print_sections(dimension_sections(record))


def report(
    gold: Gold,
    predictions: Annotated[
        list[str] | None,
        Argument(
            metavar="[PRED]...", help="Each system's predictions. If none, the models are run."
        ),
    ] = None,
    folders: Annotated[
        list[str] | None,
        Option("--model", metavar="DIR", help="A system's model: one for each PRED, in order."),
    ] = None,
    out: Annotated[Path, Option(metavar="FILE", help="The page to write.")] = Path("report.html"),
    export_folder: Annotated[
        Path | None, Option("--export", metavar="DIR", help="Also save each figure and table here.")
    ] = None,
    formats: Annotated[
        str, Option(metavar="LIST", help="Which of svg,pdf,png,csv,md,tex to export.")
    ] = ",".join(_EXPORTS),
    title: Annotated[str | None, Option(metavar="TEXT", help="The page's heading.")] = None,
    more_gold: MoreGold = None,
    train: Train = None,
    scheme: options.SchemeName = None,
    tags: options.Tags = None,
    column: Column = None,
    single_piece: SinglePiece = False,
    keep_case: KeepCase = False,
    max_frequency: MaxFrequency = 20,
    rare: Rare = 3,
    margin: Margin = 1.5,
    samples: Samples = 2000,
    seed: options.Seed = None,
    examples: Examples = 10,
    source_format: options.From = None,
    encoding: options.Encoding = None,
) -> None:
    """Write every analysis as one HTML page."""
    from ramura.analysis.inputs import AnalysisInputs, SavedModel, short_names
    from ramura.reports.contents import report_sections
    from ramura.reports.page import export, write_page

    predictions, folders, golds = predictions or [], folders or [], [gold, *(more_gold or ())]
    if not folders and not (predictions and train):
        raise UsageError("give --model, or else a file of predictions and --train")
    if predictions and folders and len(predictions) != len(folders):
        raise UsageError("give one --model for each file of predictions, or none")
    if unknown := set(formats.split(",")) - set(_EXPORTS):
        raise UsageError(f"cannot export '{min(unknown)}': choose from {', '.join(_EXPORTS)}")
    protect_inputs(out, expand([*golds, *predictions, *(train or ())]))
    chosen = _options(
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
    models = [SavedModel(folder) for folder in folders]
    inputs = AnalysisInputs(
        golds,
        models=models,
        train=train,
        scheme=scheme,
        tags=tags,
        format=source_format,
        encoding=encoding,
    )
    for name, path, model in zip_longest(short_names(predictions or folders), predictions, models):
        inputs.add(name, path, model)
    sections = report_sections(inputs, chosen)
    write_page(title or f"{', '.join(inputs.systems)} on {Path(gold).name}", sections, out)
    if export_folder:
        export(sections, export_folder, formats.split(","))
    print(out)


COMMANDS = [analyze, compare, dimensions, report]
