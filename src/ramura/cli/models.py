"""Commands that make and run models. They import torch only once they are called."""

import logging
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ramura.cli import options
from ramura.corpus.reader import Reader
from ramura.corpus.sentence import Sentence
from ramura.corpus.writer import protect_inputs, write_sentences
from ramura.settings import parse_assignments

if TYPE_CHECKING:
    from ramura.runtime.pipeline import Pipeline

log = logging.getLogger(__name__)


def _settings(assignments: list[str] | None, **flags: Any) -> dict[str, Any]:
    """What ``--set`` says, and over it the flags that were given."""
    given = {key: value for key, value in flags.items() if value is not None}
    return {**parse_assignments(assignments or []), **given}


def train(
    files: options.Train,
    out: options.ModelOut,
    dev: options.Dev = None,
    recipe: Annotated[
        str, Option(metavar="NAME|FILE", help="default, fast, tran2020, ion2024, or a TOML file.")
    ] = "default",
    assignments: options.Set = None,
    encoder: Annotated[
        str | None, Option(metavar="ID|DIR", help="A Hugging Face encoder, for the recipe's.")
    ] = None,
    scheme: options.SchemeName = None,
    tags: options.Tags = None,
    epochs: options.Epochs = None,
    seed: options.Seed = None,
    resume: options.Resume = False,
    overwrite: options.OverwriteRun = False,
    source_format: options.From = None,
    encoding: options.Encoding = None,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Train a tagger, and a parser if the data has trees."""
    from ramura.training import run

    run.train(
        files,
        out=out,
        dev=dev or None,
        recipe=recipe,
        settings=_settings(assignments, tags=tags),
        encoder=encoder,
        scheme=scheme,
        epochs=epochs,
        seed=seed,
        resume=resume,
        overwrite=overwrite,
        format=source_format,
        encoding=encoding,
        skip_invalid=skip_invalid,
    )


def predict(
    model: options.Model,
    sources: Annotated[
        list[str] | None,
        Argument(metavar="[INPUT]...", help="Files or folders. By default, standard input."),
    ] = None,
    source_format: options.From = None,
    to: Annotated[
        options.FormatName | None,
        Option(help="The format to write. By default, one that holds all the predictions."),
    ] = None,
    out: options.Out = None,
    overwrite: options.OverwriteInput = False,
    device: options.Device = None,
    encoding: options.Encoding = None,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Tag and parse sentences: one result for each, in order."""
    from ramura.runtime.loading import load

    reader = Reader(
        sources or "-", format=source_format, encoding=encoding, skip_invalid=skip_invalid
    )
    if not overwrite:
        protect_inputs(out, reader.files, ", or add --overwrite")
    pipeline = load(model, device=device)
    # Null elements in given trees are not words.
    sentences: Iterable[Sentence] = (
        pipeline._scheme.clean(sentence) if sentence.tree else sentence for sentence in reader
    )
    if not to and reader.format == "jsonl":
        to = "jsonl"
    elif not to and pipeline.parses:
        to = "brackets"
    elif not to:
        to = "columns" if reader.format != "conllu" and pipeline.columns == ("xpos",) else "conllu"
    write_sentences(pipeline.predict(_what_is_kept(sentences, pipeline, to)), to, out)


def _what_is_kept(
    sentences: Iterable[Sentence], pipeline: "Pipeline", to: str
) -> Iterator[Sentence]:
    """The input's own annotation must not pass for a prediction: drop it, or say that it stays."""
    announced: set[str] = set()
    for sentence in sentences:
        if to not in ("conllu", "jsonl"):
            sentence = sentence.with_columns(())
        copied = {f"{name} tags" for name in sentence.tags if name not in pipeline.columns}
        if sentence.tree and not pipeline.parses and to in ("brackets", "jsonl"):
            copied.add("trees")
        if new := copied - announced:
            log.warning("copied from the input, and not predicted: %s", ", ".join(sorted(new)))
            announced |= new
        yield sentence


def distil(
    teacher: Annotated[Path, Argument(metavar="TEACHER", help="A folder that `train` made.")],
    files: options.Train,
    out: options.ModelOut,
    dev: options.Dev = None,
    text: Annotated[
        list[str] | None,
        Option("--text", metavar="TEXT", help="More sentences, which need no annotation."),
    ] = None,
    encoder: Annotated[
        str | None, Option(metavar="ID|DIR", help="Start from this, and not from the teacher's.")
    ] = None,
    layers: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Encoder layers to keep. By default, half the teacher's."),
    ] = None,
    recipe: Annotated[
        Path | None, Option(metavar="FILE", help="A TOML file, such as a student's recipe.toml.")
    ] = None,
    assignments: options.Set = None,
    epochs: options.Epochs = None,
    seed: options.Seed = None,
    resume: options.Resume = False,
    overwrite: options.OverwriteRun = False,
    source_format: options.From = None,
    encoding: options.Encoding = None,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Train a smaller, quicker model to answer as a trained one does."""
    from ramura.training import distil

    read = partial(Reader, encoding=encoding, skip_invalid=skip_invalid)
    distil.distil(
        teacher,
        read(files, format=source_format),
        out=out,
        dev=read(dev, format=source_format) if dev else None,
        text=read(text) if text else None,
        recipe=recipe,
        settings=_settings(
            assignments, encoder=encoder, encoder_layers=layers, epochs=epochs, seed=seed
        ),
        resume=resume,
        overwrite=overwrite,
    )


def pretrain(
    files: Annotated[
        list[str],
        Argument(metavar="TEXT...", help="Files or folders: a sentence or paragraph a line."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The encoder folder to make.")],
    encoder: Annotated[
        str | None, Option(metavar="ID|DIR", help="Go on pre-training this, and make no new BERT.")
    ] = None,
    vocabulary: Annotated[
        int | None, Option(metavar="N", help="The pieces in a new vocabulary: 30,000 by default.")
    ] = None,
    assignments: options.Set = None,
    scheme: options.SchemeName = None,
    epochs: options.Epochs = None,
    seed: options.Seed = None,
    resume: options.Resume = False,
    overwrite: options.OverwriteRun = False,
    source_format: options.From = None,
    encoding: options.Encoding = None,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Make an encoder from plain text, or adapt one to it."""
    from ramura.training.pretraining import run, text

    corpus = text.Corpus(
        files, format=source_format, scheme=scheme, encoding=encoding, skip_invalid=skip_invalid
    )
    settings = _settings(
        assignments, encoder=encoder, vocabulary=vocabulary, epochs=epochs, seed=seed
    )
    run.pretrain(corpus, out=out, settings=settings, resume=resume, overwrite=overwrite)
