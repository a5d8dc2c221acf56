"""The command that finds a treebank's errors."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import ramura
from ramura.cli import options
from ramura.support.files import write_whole
from ramura.support.outputs import protect_inputs
from ramura.support.settings import parse_assignments

_SUFFIXES = {".tsv": "tsv", ".html": "html", ".htm": "html", ".json": "json"}


def check(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Treebank files or folders.")],
    model: Annotated[
        str | None, Option(metavar="DIR", help="Also list what this model finds improbable.")
    ] = None,
    folds: Annotated[
        int | None,
        Option(metavar="K", help="Train K models, each to judge a part that it never saw."),
    ] = None,
    to: Annotated[
        Literal["text", "tsv", "html", "json"] | None,
        Option(help="By default text, or what the ending of --out says."),
    ] = None,
    out: options.Out = None,
    limit: Annotated[
        int | None,
        Option(min=1, metavar="N", help="The findings to show: by default 50, or 200 on a page."),
    ] = None,
    recipe: Annotated[
        str | None, Option(metavar="NAME|FILE", help="With --folds; fast by default.")
    ] = None,
    encoder: Annotated[
        str | None, Option(metavar="ID|DIR", help="With --folds, in place of the recipe's.")
    ] = None,
    epochs: options.Epochs = None,
    set: options.Set = None,
    as_json: Annotated[bool, Option("--json", help="The same as --to json.")] = False,
    scheme: options.SchemeName = None,
    device: options.Device = None,
    source_format: options.From = None,
    encoding: options.Encoding = None,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """List the likely errors in a treebank's annotation."""
    protect_inputs(out, [*files, model, recipe, scheme])
    result = ramura.check(
        files,
        model=model,
        folds=folds,
        recipe=recipe,
        settings=parse_assignments(set or []),
        encoder=encoder,
        epochs=epochs,
        scheme=scheme,
        device=device,
        format=source_format,
        encoding=encoding,
        skip_invalid=skip_invalid,
    )
    kind = "json" if as_json else to or _SUFFIXES.get(Path(out or "").suffix.lower(), "text")
    if kind == "json":
        record = result.to_dict()
        record["findings"] = record["findings"][:limit]
        text = json.dumps(record, ensure_ascii=False, indent=2)
    else:
        write = {"text": result.as_text, "tsv": result.as_tsv, "html": result.as_html}[kind]
        text = write(limit) if limit else write()
    if out:
        write_whole(out, f"{text}\n".encode(errors="replace"))
    else:
        print(text)


COMMANDS = [check]
