"""Commands that analyse predictions and models. Each calls the public function of its name."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ramura.cli import options
from ramura.cli.display import print_result
from ramura.support.errors import UsageError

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
    """Show where predictions fail: unseen words, labels, relations, lengths."""
    from ramura.analysis.reports import api

    if len(files) < 2:
        raise UsageError("give a gold file, and then a file of predictions")
    result = api.analyze(
        files[:-1],
        files[-1],
        train=train,
        model=model,
        scheme=scheme,
        tags=tags,
        column=column,
        single_piece=single_piece,
        keep_case=keep_case,
        max_frequency=max_frequency,
        rare=rare,
        margin=margin,
        samples=samples,
        seed=seed,
        examples=examples,
        format=source_format,
        encoding=encoding,
    )
    print_result(result, json)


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
    from ramura.analysis.reports import api

    result = api.compare(
        [gold, *(more_gold or ())],
        predictions,
        scheme=scheme,
        tags=tags,
        column=column,
        samples=samples,
        seed=seed,
        format=source_format,
        encoding=encoding,
    )
    print_result(result, json)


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
    device: options.Device = None,
    source_format: options.From = None,
    encoding: options.Encoding = None,
) -> None:
    """Find the hidden dimensions that decide each category."""
    from ramura.analysis.reports import api

    result = api.dimensions(
        folders,
        gold=gold,
        scheme=scheme,
        tags=tags,
        column=column,
        single_piece=single_piece,
        device=device,
        format=source_format,
        encoding=encoding,
    )
    print_result(result, json)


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
    ] = "svg,pdf,png,csv,md,tex",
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
    device: options.Device = None,
    source_format: options.From = None,
    encoding: options.Encoding = None,
) -> None:
    """Write every analysis as one HTML page."""
    from ramura.analysis.reports import api

    api.report(
        [gold, *(more_gold or ())],
        predictions or (),
        model=folders or (),
        train=train,
        out=out,
        export=export_folder,
        formats=formats,
        title=title,
        scheme=scheme,
        tags=tags,
        column=column,
        single_piece=single_piece,
        keep_case=keep_case,
        max_frequency=max_frequency,
        rare=rare,
        margin=margin,
        samples=samples,
        seed=seed,
        examples=examples,
        device=device,
        format=source_format,
        encoding=encoding,
    )
    print(out)


COMMANDS = [analyze, compare, dimensions, report]
