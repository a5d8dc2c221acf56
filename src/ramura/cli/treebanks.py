"""Commands that get treebanks."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ramura.cli import options
from ramura.errors import InputError, RamuraError

log = logging.getLogger(__name__)


def download(
    name: Annotated[
        str, Argument(metavar="NAME", help="icon, niivtb, or a UD treebank: UD_Romanian-RRT.")
    ],
    release: Annotated[
        str | None, Option(metavar="TAG", help="A UD release, such as 2.13. By default 2.19.")
    ] = None,
    cache: Annotated[
        Path | None, Option(metavar="DIR", help="By default ~/.cache/ramura/treebanks.")
    ] = None,
) -> None:
    """Fetch an open treebank, and print its folder."""
    from ramura.treebanks import download

    found = download.download(name, release=release, cache=cache or download.default_cache())
    log.info("Licence: %s\nCredit: %s", found.licence, found.credit)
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

    outcomes = list(join_files(trees, text, out, encoding=encoding, overwrite=overwrite))
    misfits = [outcome for outcome in outcomes if isinstance(outcome, InputError)]
    for misfit in misfits:
        log.warning("%s", misfit)
    print(f"{out}: {len(outcomes) - len(misfits)} of {len(outcomes)} files joined")
    if misfits:
        raise RamuraError(f"{len(misfits)} of the files did not fit, and were left out")


COMMANDS = [download, join]
