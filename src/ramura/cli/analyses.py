"""Commands that analyse predictions and models. Each calls the public function of its name."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import ramura
from ramura.analysis.options import ComparisonOptions, DimensionOptions, Options
from ramura.cli import options
from ramura.cli.display import print_result
from ramura.data.formats.writer import file_path
from ramura.support.errors import UsageError
from ramura.support.settings import Settings

Command = Callable[..., None]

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
Export = Annotated[Path | None, Option(metavar="DIR", help="Also save each figure and table here.")]
Formats = Annotated[str, Option(metavar="LIST", help="The kinds of file to export.")]
ALL_FORMATS = "svg,pdf,png,csv,md,tex"

_METAVARS: dict[object, str | None] = {int: "N", float: "X", bool: None}
_READING = {
    "scheme": options.SchemeName,
    "tags": options.Tags,
    "source_format": options.From,
    "encoding": options.Encoding,
}


def _with_flags(kind: type[Settings]) -> Callable[[Command], Command]:
    """Turn a command's ``**flags`` into the fields of ``kind``, and the flags for reading."""
    flags: dict[str, tuple[Any, Any]] = {}
    for name, field in kind.model_fields.items():
        metavar = _METAVARS.get(field.annotation, "NAME")
        flag = Option("--" + name.replace("_", "-"), metavar=metavar, help=field.description)
        flags[name] = Annotated[field.annotation, flag], field.default
    flags |= {name: (annotation, None) for name, annotation in _READING.items()}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def wrapped(source_format: str | None, **arguments: Any) -> None:
            command(format=source_format, **arguments)

        *own, _ = signature(command).parameters.values()
        for name, (annotation, default) in flags.items():
            own.append(
                Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            )
            wrapped.__annotations__[name] = annotation
        vars(wrapped)["__signature__"] = signature(command).replace(parameters=own)
        return wrapped

    return decorate


@_with_flags(Options)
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
    json: options.Json = False,
    **flags: Any,
) -> None:
    """Show where predictions fail: unseen words, labels, relations, lengths."""
    if len(files) < 2:
        raise UsageError("give a gold file, and then a file of predictions")
    print_result(ramura.analyze(files[:-1], files[-1], train=train, model=model, **flags), json)


@_with_flags(ComparisonOptions)
def compare(
    gold: Gold,
    predictions: Annotated[
        list[str], Argument(metavar="PRED PRED...", help="Each system's predictions.")
    ],
    more_gold: MoreGold = None,
    json: options.Json = False,
    **flags: Any,
) -> None:
    """Test whether systems really differ, by paired bootstrap."""
    print_result(ramura.compare([gold, *(more_gold or ())], predictions, **flags), json)


@_with_flags(DimensionOptions)
def dimensions(
    folders: Annotated[
        list[str], Argument(metavar="MODEL [MODEL]", help="Models with linear tag heads.")
    ],
    gold: Annotated[
        list[str], Option("--gold", metavar="GOLD", help="Tagged data; can be repeated.")
    ],
    json: options.Json = False,
    device: options.Device = None,
    **flags: Any,
) -> None:
    """Find the hidden dimensions that decide each category."""
    print_result(ramura.dimensions(folders, gold=gold, device=device, **flags), json)


@_with_flags(Options)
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
    out: Annotated[
        Path, Option(metavar="FILE", parser=file_path, help="The page to write.")
    ] = Path("report.html"),
    export: Export = None,
    formats: Formats = ALL_FORMATS,
    title: Annotated[str | None, Option(metavar="TEXT", help="The page's heading.")] = None,
    more_gold: MoreGold = None,
    train: Train = None,
    device: options.Device = None,
    **flags: Any,
) -> None:
    """Write every analysis as one HTML page."""
    flags |= {"out": out, "export": export, "formats": formats, "title": title, "device": device}
    truths = [gold, *(more_gold or ())]
    ramura.report(truths, predictions or (), model=folders or (), train=train, **flags)
    print(out)


COMMANDS = [analyze, compare, dimensions, report]
