"""Commands that get treebanks, and that build, list and package models."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ramura
from ramura.cli import options
from ramura.cli.display import print_result
from ramura.support.errors import RamuraError
from ramura.support.settings import parse_assignments

log = logging.getLogger(__name__)

Release = Annotated[
    str | None, Option(metavar="TAG", help="A UD release, such as 2.13. By default 2.19.")
]


def build(
    name: Annotated[
        str, Argument(metavar="NAME", help="en, vi, id, ro, fr, or any UD treebank: UD_Tamil-TTB.")
    ],
    recipe: Annotated[
        str | None, Option(metavar="NAME|FILE", help="Train with this, and not the usual recipe.")
    ] = None,
    encoder: Annotated[
        str | None, Option(metavar="ID|DIR", help="A Hugging Face encoder, for the recipe's.")
    ] = None,
    assignments: options.Set = None,
    release: Release = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Start afresh, and replace the model of this name.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Download an open treebank, train a model on it, and keep it under NAME."""
    from ramura.training.building import run

    built = run.build(
        name,
        recipe=recipe,
        encoder=encoder,
        settings=parse_assignments(assignments or []),
        release=release,
        overwrite=overwrite,
    )
    print_result(built, json)


def models(
    remove: Annotated[
        list[str] | None,
        Option("--remove", metavar="NAME", help="Delete this built model; can be repeated."),
    ] = None,
    json: options.Json = False,
) -> None:
    """List the models that are installed, built or can be built, or remove built ones."""
    from ramura.training.building.listing import list_models, remove_models

    remove_models(remove or [])
    print_result(list_models(), json)


def package(
    model: options.Model,
    name: Annotated[
        str, Option("--name", metavar="NAME", help="What the installed model is called.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The package's folder to make.")],
    version: Annotated[str, Option(metavar="N", help="The package's version.")] = "1.0.0",
    licence: Annotated[str | None, Option(metavar="SPDX", help="Such as CC-BY-SA-4.0.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier package.")] = False,
) -> None:
    """Make a package of a model, which pip can install."""
    print(
        ramura.package(
            model, name=name, out=out, version=version, licence=licence, overwrite=overwrite
        )
    )
    log.info("install it with `pip install %s`, then use it as %s", out.absolute(), name)


def download(
    name: Annotated[
        str,
        Argument(
            metavar="NAME",
            help="icon, niivtb, rrt, sequoia, vi-niivtb, vtb, or any UD treebank: UD_Romanian-RRT.",
        ),
    ],
    release: Release = None,
    cache: Annotated[
        Path | None, Option(metavar="DIR", help="By default ~/.cache/ramura/treebanks.")
    ] = None,
) -> None:
    """Fetch an open treebank, and print its folder."""
    from ramura.treebanks import download

    found = download.download(name, release=release, cache=cache)
    if found.advice:
        log.info("%s", found.advice)
    print(found.folder)


def join(
    trees: Annotated[Path, Argument(metavar="TREES", help="Wordless trees: a file or a folder.")],
    text: Annotated[
        Path, Argument(metavar="TEXT", help="The raw text, a sentence a line, likewise.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the trees with words.")],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace earlier results.")] = False,
    encoding: options.Encoding = None,
) -> None:
    """Put your copy of NIIVTB's raw text into its wordless trees."""
    from ramura.treebanks.join import join_files

    files = list(join_files(trees, text, out, encoding=encoding, overwrite=overwrite))
    faults = [fault for file in files for fault in file.faults]
    for fault in faults:
        log.warning("%s", fault)
    written = [file for file in files if file.trees]
    count = sum(file.trees for file in written)
    print(f"{out}: {len(written)} of {len(files)} files joined, with {count:,} trees")
    if faults:
        raise RamuraError(
            f"not everything fitted. Whole files left out: {len(files) - len(written)}; "
            f"trees left out of the others: {sum(len(file.faults) for file in written)}"
        )


COMMANDS = [build, models, package, download, join]
