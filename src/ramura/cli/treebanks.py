"""Commands that get treebanks."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ramura.cli import options
from ramura.errors import RamuraError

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


COMMANDS = [download, join]
