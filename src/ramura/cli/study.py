"""The command that runs a study."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ramura.cli import options
from ramura.cli.analyses import ALL_FORMATS, Export, Formats
from ramura.cli.display import print_result
from ramura.support.errors import RamuraError


def study(
    file: Annotated[str, Argument(metavar="STUDY", help="A TOML file, or tran2020 or ion2024.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For runs and results: runs/STUDY by default.")
    ] = None,
    data: Annotated[
        Path | None, Option(metavar="DIR", help="Where the treebanks are, if not beside the file.")
    ] = None,
    treebank: Annotated[
        list[str] | None, Option(metavar="NAME", help="Run only this treebank; can be repeated.")
    ] = None,
    system: Annotated[
        list[str] | None, Option(metavar="NAME", help="Run only this system; can be repeated.")
    ] = None,
    seed: Annotated[
        list[int] | None, Option(metavar="N", help="Run only this seed; can be repeated.")
    ] = None,
    merge: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="Take in another --out's results, and train nothing."),
    ] = None,
    raw: Annotated[bool, Option("--raw", help="Also score each model from raw text.")] = False,
    export: Export = None,
    formats: Formats = ALL_FORMATS,
    json: options.Json = False,
) -> None:
    """Train and compare systems x treebanks x seeds."""
    from ramura.analysis.experiments import runner

    result = runner.study(
        file,
        out=out,
        data=data,
        treebanks=treebank or (),
        systems=system or (),
        seeds=seed or (),
        merge=merge or (),
        raw=raw,
        export=export,
        formats=formats,
    )
    print_result(result, json)
    if result.failed:
        raise RamuraError(f"these runs failed; run again to retry: {', '.join(result.failed)}")


COMMANDS = [study]
