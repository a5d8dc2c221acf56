"""Commands that make models. They import torch only once they are called."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ramura.cli import options
from ramura.support.settings import parse_assignments

Text = Annotated[
    list[str] | None,
    Option("--text", metavar="TEXT", help="Plain text, for the teacher to divide and annotate."),
]
LeaveOut = Annotated[
    list[str] | None,
    Option(metavar="TEST", help="Take this file's sentences out of TEXT; can be repeated."),
]
TextFrom = Annotated[
    str | None,
    Option("--text-from", metavar="FORMAT", help="tokens, if TEXT is already divided into words."),
]


def train(
    files: options.Train,
    out: options.ModelOut,
    dev: options.Dev = None,
    recipe: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="balanced, distilled, fast and others, or a TOML file."),
    ] = None,
    init: Annotated[
        str | None, Option(metavar="MODEL", help="Train on from this model's weights and labels.")
    ] = None,
    text: Text = None,
    text_format: TextFrom = None,
    leave_out: LeaveOut = None,
    teacher: Annotated[
        list[str] | None,
        Option(metavar="MODEL", help="For --recipe distilled: a teacher that is already trained."),
    ] = None,
    tasks: Annotated[
        str | None,
        Option(metavar="LIST", help="Learn only these, such as segmentation,tagging,lemmas."),
    ] = None,
    folds: Annotated[
        int | None,
        Option(metavar="K", min=2, help="Cross-validate for the scores, then train on everything."),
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
    from ramura.model.storage.store import read_metadata
    from ramura.training import run
    from ramura.training.dev_scores import figure_table
    from ramura.training.engine import distributed

    run.train(
        files,
        out=out,
        dev=dev or None,
        recipe=recipe,
        init=init,
        text=text or None,
        text_format=text_format,
        leave_out=leave_out,
        teacher=teacher,
        tasks=tasks.split(",") if tasks else None,
        folds=folds,
        settings={**parse_assignments(assignments or []), **({"tags": tags} if tags else {})},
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
    if folds and distributed.is_main_process():
        for own in read_metadata(out).treebanks():
            print(figure_table(own.dev_scores["figures"], f"{own.treebank}, in {folds} folds"))


def distil(
    teacher: Annotated[str, Argument(metavar="TEACHER", help="A folder that `train` made.")],
    files: options.Train,
    out: options.ModelOut,
    dev: options.Dev = None,
    partners: options.Partners = None,
    text: Text = None,
    text_format: TextFrom = None,
    leave_out: LeaveOut = None,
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
    from ramura.training import run

    run.distil(
        [teacher, *(partners or ())],
        files,
        out=out,
        dev=dev or None,
        text=text or None,
        text_format=text_format,
        leave_out=leave_out,
        encoder=encoder,
        layers=layers,
        recipe=recipe,
        settings=parse_assignments(assignments or []),
        epochs=epochs,
        seed=seed,
        resume=resume,
        overwrite=overwrite,
        format=source_format,
        encoding=encoding,
        skip_invalid=skip_invalid,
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
    from ramura.training.pretraining import run

    run.pretrain(
        files,
        out=out,
        encoder=encoder,
        vocabulary=vocabulary,
        settings=parse_assignments(assignments or []),
        scheme=scheme,
        epochs=epochs,
        seed=seed,
        resume=resume,
        overwrite=overwrite,
        format=source_format,
        encoding=encoding,
        skip_invalid=skip_invalid,
    )


COMMANDS = [train, distil, pretrain]
