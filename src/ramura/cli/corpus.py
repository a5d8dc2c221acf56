"""Commands on treebanks."""

import logging
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ramura import api
from ramura.cli import options
from ramura.cli.display import print_json, print_stats
from ramura.corpus.drawing import draw_text
from ramura.corpus.formats import find_format
from ramura.corpus.reader import Reader
from ramura.corpus.sentence import Sentence
from ramura.corpus.split import divide
from ramura.corpus.stats import treebank_stats
from ramura.corpus.svg import draw_svg
from ramura.corpus.writer import destination, protect_inputs, write_sentences
from ramura.errors import InputError, UsageError
from ramura.files import whole_file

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
    reader = Reader(files, format=source_format, encoding=encoding, skip_invalid=skip_invalid)
    chosen = reader.scheme(scheme)
    record = treebank_stats(reader.cleaned(chosen), chosen) | {"skipped": reader.skipped}
    (print_json if json else print_stats)(record)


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
    paths = {name: out / (name + find_format(reader.format).suffix) for name in parts}
    for path in paths.values():
        if path.exists() and not overwrite:
            raise InputError(str(path), None, "it exists; choose another --out, or add --overwrite")
    with ExitStack() as drafts:
        for name, path in paths.items():
            write_sentences(parts[name], reader.format, drafts.enter_context(whole_file(path)))
    for name, path in paths.items():
        print(f"{path}: {len(parts[name])} sentences")
    for pattern in ("dev.*", "test.*", "train.*", "fold-*/*") if overwrite else ():
        for path in sorted(set(out.glob(pattern)) - set(paths.values())):
            log.warning("%s is no part of this split, and may share sentences with any part", path)


def draw(
    source: options.Input = "-",
    sentence: Annotated[
        int | None,
        Option(
            min=1, metavar="N", help="Which sentence. By default all as text, and the first as SVG."
        ),
    ] = None,
    to: Annotated[
        Literal["text", "svg"] | None, Option(help="By default text, unless --out ends in .svg.")
    ] = None,
    against: Annotated[
        str | None,
        Option(metavar="PRED", help="In SVG, draw these trees too, and mark what differs."),
    ] = None,
    out: options.Out = None,
    scheme: options.SchemeName = None,
    source_format: options.From = None,
    encoding: options.Encoding = None,
) -> None:
    """Draw trees as terminal text or SVG."""
    as_svg = to == "svg" or (not to and bool(against or (out and out.suffix == ".svg")))
    if against and not as_svg:
        raise UsageError("--against draws SVG, not text")
    number = sentence or (1 if as_svg else None)

    def chosen(path: str, read: Callable[..., Reader] = Reader) -> Iterable[Sentence]:
        reader = read(path, format=source_format, encoding=encoding)
        protect_inputs(out, reader.files)
        sentences = map(reader.scheme(scheme).clean, reader) if scheme or against else iter(reader)
        if number is None:
            return sentences
        if not (found := list(islice(sentences, number - 1, number))):
            raise InputError(reader.name, None, f"there is no sentence {number}")
        return found

    if as_svg:
        trees = [*chosen(source), *(chosen(against, Reader.of_predictions) if against else ())]
        if against:  # Scoring refuses a pair whose words differ.
            api.score(trees[:1], trees[1:], scheme=scheme)
        drawings: Iterable[str] = [draw_svg(*trees) + "\n"]
    else:
        drawings = (draw_text(one) + "\n\n" for one in chosen(source))
    with destination(out) as stream:
        stream.writelines(drawing.encode() for drawing in drawings)
