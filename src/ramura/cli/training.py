"""Commands that make models. They import torch only once they are called."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ramura.cli import options
from ramura.formats.reader import Reader
from ramura.settings import parse_assignments


def _settings(assignments: list[str] | None, **flags: Any) -> dict[str, Any]:
    """What ``--set`` says, and over it the flags that were given."""
    given = {key: value for key, value in flags.items() if value is not None}
    return {**parse_assignments(assignments or []), **given}


def train(
    files: options.Train,
    out: options.ModelOut,
    dev: options.Dev = None,
    recipe: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="balanced, default, fast and others, or a TOML file."),
    ] = None,
    init: Annotated[
        str | None, Option(metavar="MODEL", help="Train on from this model's weights and labels.")
    ] = None,
    tasks: Annotated[
        str | None,
        Option(metavar="LIST", help="Learn only these, such as segmentation,tagging,lemmas."),
    ] = None,
    assignments: options.Set = None,
    encoder: Annotated[
        str | None, Option(metavar="ID|DIR", help="A Hugging Face encoder, for the recipe's.")
    ] = None,
    scheme: Annotated[
        list[str] | None,
        Option(metavar="NAME|FILE", help="How to clean the treebank; or repeat it for each TRAIN."),
    ] = None,
    tags: options.Tags = None,
    epochs: options.Epochs = None,
    seed: options.Seed = None,
    resume: options.Resume = False,
    overwrite: options.OverwriteRun = False,
    source_format: options.From = None,
    encoding: options.Encoding = None,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Train one model for all that the treebanks hold: words, tags, lemmas and trees."""
    from ramura.training import run

    run.train(
        files,
        out=out,
        dev=dev or None,
        recipe=recipe,
        init=init,
        tasks=tasks.split(",") if tasks else None,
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


def distil(
    teacher: Annotated[str, Argument(metavar="TEACHER", help="A folder that `train` made.")],
    files: options.Train,
    out: options.ModelOut,
    dev: options.Dev = None,
    partners: options.Partners = None,
    text: Annotated[
        list[str] | None,
        Option("--text", metavar="TEXT", help="More sentences, which need no annotation."),
    ] = None,
    encoder: Annotated[
        str | None, Option(metavar="ID|DIR", help="Start from this, and not from the teacher's.")
    ] = None,
    layers: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Layers to keep: by default, half of a teacher's."),
    ] = None,
    recipe: Annotated[
        Path | None, Option(metavar="FILE", help="A TOML file of the settings to change.")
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
    from ramura.training.distillation import run

    read = partial(Reader, encoding=encoding, skip_invalid=skip_invalid)
    run.distil(
        [teacher, *(partners or ())],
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


COMMANDS = [train, distil, pretrain]
