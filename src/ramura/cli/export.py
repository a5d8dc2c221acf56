"""The command that makes a model quick on a CPU."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated

from typer import Option

from ramura.cli import options
from ramura.cli.display import print_json
from ramura.formats.reader import Reader


def export(
    model: options.Model,
    out: options.ModelOut,
    int8: Annotated[
        bool, Option("--int8", help="Quantize: quicker, and a quarter the size.")
    ] = False,
    dev: Annotated[
        list[str] | None,
        Option("--dev", metavar="DEV", help="Gold data, to report the change in score."),
    ] = None,
    text: Annotated[
        list[str] | None,
        Option(
            "--trim-vocabulary",
            metavar="TEXT",
            help="Keep the pieces of this text and of the training words, and single letters.",
        ),
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier export.")] = False,
    json: options.Json = False,
    source_format: options.From = None,
    encoding: options.Encoding = None,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Write a model as ONNX graphs, which run quickly on a CPU and need no torch."""
    from ramura.exporting import run
    from ramura.storage.hub import model_folder
    from ramura.storage.store import read_metadata

    folder = model_folder(model)
    read = partial(Reader, encoding=encoding, skip_invalid=skip_invalid)
    gold = read(dev, format=source_format) if dev else None
    sample = read(text) if text else None
    record = run.export(
        folder,
        out=out,
        int8=int8,
        words=_words(sample) if sample else None,
        dev=gold.cleaned(read_metadata(folder).scheme) if gold else None,
        inputs=[file for reader in (gold, sample) if reader for file in reader.files],
        overwrite=overwrite,
    )
    if json:
        print_json(record)
        return
    sizes = record["megabytes"]
    print(f"{out}: {sizes['exported']:,.1f} MB, from {sizes['original']:,.1f} MB")
    for name, row in record["scores"].items():
        label = "F1" if name == "f1" else name.replace("_", " ")
        print(f"dev {label}: {row['original']:.2f} → {row['exported']:.2f} ({row['change']:+.2f})")


def _words(reader: Reader) -> Iterator[str]:
    return (word for sentence in reader for word in sentence.words)


COMMANDS = [export]
