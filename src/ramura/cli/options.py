"""Arguments that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from ramura.data.formats import FORMATS, with_argument
from ramura.data.formats.base import UNCHECKED
from ramura.data.formats.writer import file_path

if TYPE_CHECKING:
    FormatName = str
    SourceFormat = str
else:  # Typer takes an option's choices from a Literal.
    FormatName = Literal[tuple(name for name, one in FORMATS.items() if one.writable)]
    _UNCHECKED = [name + UNCHECKED for name in ("conllu", "conllup", "jsonl", "columns")]
    SourceFormat = Literal[(*FORMATS, *_UNCHECKED)]

# Not Path, which drops the ./ that tells a folder from a Hub id.
Model = Annotated[
    str,
    Argument(
        metavar="MODEL",
        help="A folder, a name from `ramura models` such as en, or a Hugging Face Hub id.",
    ),
]
Partners = Annotated[
    list[str] | None,
    Option("--with", metavar="MODEL", help="Another model, for an ensemble; can be repeated."),
]
Lexicon = Annotated[
    str | None,
    Option(metavar="FILE", help="Forms, tags and lemmas that override the model's lemmas."),
]
Treebank = Annotated[
    str | None,
    Option(
        metavar="NAME", help="Which of the model's treebanks it answers as. By default, the main."
    ),
]
Train = Annotated[list[str], Argument(metavar="TRAIN...", help="Treebank files or folders.")]
Dev = Annotated[
    list[str] | None,
    Option("--dev", metavar="DEV", help="Picks the best epoch. By default, a tenth of TRAIN."),
]
ModelOut = Annotated[Path, Option(metavar="DIR", help="The model folder to make.")]
Input = Annotated[
    str, Argument(metavar="INPUT", help="A file, a folder of files, or - for standard input.")
]
From = Annotated[
    SourceFormat | None,
    Option("--from", help="The input's format. By default its content decides."),
]
Out = Annotated[
    Path | None,
    Option(metavar="FILE", parser=file_path, help="Write here, and not to standard output."),
]
OverwriteInput = Annotated[bool, Option("--overwrite", help="Let --out replace an input file.")]
SchemeName = Annotated[
    str | None,
    Option(
        "--scheme",
        metavar="NAME|FILE",
        help="How to clean the treebank: penn, penn-historical, icepahc, greynir, niivtb, "
        "viettreebank, icon, ud, multext, or a file.",
    ),
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The input's encoding, if not UTF-8 or UTF-16.")
]
SkipInvalid = Annotated[
    bool, Option("--skip-invalid", help="Go on past malformed sentences, and count them.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Prm = Annotated[Path | None, Option(metavar="FILE", help="Count by an EVALB parameter file.")]
Tags = Annotated[
    Literal["whole", "category"] | None, Option(help="Whole tags, or the scheme's categories.")
]
Device = Annotated[
    str | None,
    Option(metavar="NAME", help="cpu, cuda, cuda:1... By default a GPU if there is one."),
]
Set = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting of the run.")
]
Epochs = Annotated[int | None, Option(metavar="N", help="The most epochs to train.")]
Seed = Annotated[int | None, Option(metavar="N", help="Fixes every random choice.")]
Resume = Annotated[bool, Option("--resume", help="Continue from the last checkpoint.")]
OverwriteRun = Annotated[
    bool, Option("--overwrite", help="Replace an earlier model or run at --out.")
]
Columns = Annotated[
    str | None,
    Option(metavar="NAMES", help="For a word on each line: the columns, such as word,lemma,xpos."),
]
TextColumn = Annotated[
    str | None,
    Option(
        metavar="NAME", help="Take the text from this column of CSV, TSV, JSON Lines or Parquet."
    ),
]


def with_column_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command that has ``--from`` the options that name columns, as part of that format."""
    signature = inspect.signature(command)
    parameters = list(signature.parameters.values())
    if "source_format" not in signature.parameters:
        return command
    added: dict[str, Any] = {"columns": Columns}
    if "lines" in signature.parameters:  # It reads raw text.
        added["text_column"] = TextColumn

    @wraps(command)
    def wrapped(columns: str | None, text_column: str | None = None, **arguments: Any) -> None:
        for name, argument in (("columns", columns), ("table", text_column)):
            if argument is not None:
                arguments["source_format"] = with_argument(
                    arguments["source_format"], name, argument
                )
        command(**arguments)

    at = list(signature.parameters).index("source_format") + 1
    parameters[at:at] = [
        parameters[at - 1].replace(name=name, annotation=annotation, default=None)
        for name, annotation in added.items()
    ]
    wrapped.__annotations__ = command.__annotations__ | added
    wrapped.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return wrapped
