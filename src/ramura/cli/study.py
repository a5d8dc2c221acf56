"""The command that runs a study."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ramura.cli import options
from ramura.cli.display import print_json, print_sections
from ramura.errors import RamuraError
from ramura.reports.blocks import Section


def study(
    file: Annotated[str, Argument(metavar="STUDY", help="A TOML file, or tran2020 or ion2024.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For runs and results: runs/STUDY by default.")
    ] = None,
    data: Annotated[
        Path | None, Option(metavar="DIR", help="Where the treebanks are, if not beside the file.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Train and compare encoders x treebanks x seeds."""
    from ramura.experiments.runner import run_study

    out = out or Path("runs") / Path(file).stem
    table, results = run_study(file, out=out, data=data)
    if json:
        print_json(results)
    else:
        print_sections([Section(results["title"], [table, f"The report is {out / 'report.html'}"])])
    if results["failed"]:
        raise RamuraError(f"these runs failed; run again to retry: {', '.join(results['failed'])}")


COMMANDS = [study]
