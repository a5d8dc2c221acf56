"""Commands on treebanks."""

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ramura.cli import options
from ramura.cli.display import print_result
from ramura.data.formats import find_format
from ramura.data.formats.reader import Reader
from ramura.data.formats.writer import encoded, write_sentences
from ramura.support.errors import InputError, UsageError
from ramura.support.files import whole_file
from ramura.support.outputs import protect_inputs
from ramura.treebanks.split import divide
from ramura.treebanks.stats import stats as count_treebank

log = logging.getLogger(__name__)


def stats(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Files or folders.")],
    scheme: options.SchemeName = None,
    json: options.Json = False,
    source_format: options.From = None,
    encoding: options.Encoding = None,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Count a treebank, and check it for typos and repeats."""
    found = count_treebank(
        files, scheme=scheme, format=source_format, encoding=encoding, skip_invalid=skip_invalid
    )
    print_result(found, json)


def convert(
    source: options.Input,
    to: Annotated[options.FormatName, Option(help="The format to write.")],
    scheme: options.SchemeName = None,
    out: options.Out = None,
    overwrite: options.OverwriteInput = False,
    source_format: options.From = None,
    encoding: options.Encoding = None,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Change a file's format. Only --scheme cleans it."""
    reader = Reader(source, format=source_format, encoding=encoding, skip_invalid=skip_invalid)
    protect_inputs(out, [scheme])
    if not overwrite:
        protect_inputs(out, reader.files, ", or add --overwrite")
    write_sentences(reader.cleaned(reader.scheme(scheme)) if scheme else reader, to, out)


def split(
    source: options.Input,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the parts.")],
    tail: Annotated[
        int | None, Option(min=1, metavar="N", help="Make the last N sentences dev.")
    ] = None,
    fold_count: Annotated[
        int | None,
        Option("--folds", min=2, metavar="K", help="Make K train and test pairs."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Decides which sentences go where.")] = 1,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace existing parts.")] = False,
    source_format: options.From = None,
    encoding: options.Encoding = None,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Divide a treebank: by default 80/10/10, at random."""
    if tail and fold_count:
        raise UsageError("give --tail or --folds, not both")
    reader = Reader(source, format=source_format, encoding=encoding, skip_invalid=skip_invalid)
    parts = divide(list(reader), tail=tail, fold_count=fold_count, seed=seed)
    format = find_format(reader.format if find_format(reader.format).writable else "jsonl")
    paths = {name: out / (name + format.suffix) for name in parts}
    for path in paths.values():
        protect_inputs(path, reader.files)
        if path.exists() and not overwrite:
            raise InputError(str(path), None, "it exists; choose another --out, or add --overwrite")
    with ExitStack() as drafts:
        for name, path in paths.items():
            with drafts.enter_context(whole_file(path)).open("wb") as stream:
                stream.writelines(encoded(parts[name], format.name))
    for name, path in paths.items():
        print(f"{path}: {len(parts[name])} sentences")
    for pattern in ("dev.*", "test.*", "train.*", "fold-*/*") if overwrite else ():
        for path in sorted(set(out.glob(pattern)) - set(paths.values())):
            log.warning("%s is no part of this split, and may share sentences with any part", path)


COMMANDS = [stats, convert, split]
