"""The ``ramura`` program: its commands, its messages and its exit codes."""

import io
import os
import sys
from typing import Annotated

import typer

from ramura.cli import (
    analyses,
    check,
    corpus,
    demo,
    export,
    options,
    running,
    scores,
    serve,
    study,
    training,
    treebanks,
    trees,
)
from ramura.support.errors import InputError, RamuraError, UsageError
from ramura.support.messages import shown

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (
    demo,
    training,
    running,
    scores,
    export,
    serve,
    corpus,
    check,
    trees,
    analyses,
    study,
    treebanks,
):
    for command in module.COMMANDS:
        app.command()(options.with_column_options(command))


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"ramura {version('ramura')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Split text into words, tag and lemmatize them, and parse them into constituency and
    dependency trees. Train on any treebank, and see where a model fails.
    """


def _fail(message: str, code: int) -> None:
    print(message, file=sys.stderr)
    sys.exit(code)


def _stand_in_for_closed_streams() -> None:
    """Python sets a closed standard stream to ``None``, and ``print`` then fails in silence."""
    if sys.stdout is None:  # Opened for reading, so that writing a result is an error.
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:  # Otherwise messages would be printed among the results.
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")


def main(arguments: list[str] | None = None) -> None:
    """Exit 0 on success, 1 for bad input, 2 for a wrong call, and 130 after Ctrl-C."""
    _stand_in_for_closed_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            with shown():
                app(arguments, prog_name="ramura")
        finally:
            sys.stdout.flush()
    except InputError as error:
        _fail(str(error), 1)
    except RamuraError as error:
        _fail(f"error: {error}", 2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        _fail("error: ran out of memory. Free some, or give a smaller input", 1)
    except OSError as error:
        if error.filename:
            _fail(f"{error.filename}: {error.strerror}", 1)
        if error.errno is None:  # Such as a library that does not load.
            _fail(f"error: {error}", 1)
        # Python would flush the broken stream again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            _fail(f"error: cannot write the output: {error.strerror or error}", 1)
