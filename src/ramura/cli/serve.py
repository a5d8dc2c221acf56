"""The command that serves a model over HTTP."""

from typing import Annotated

from typer import Option

from ramura.cli import options
from ramura.extras import require


def serve(
    model: options.Model,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any other address lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="0 takes any free one.")
    ] = 8000,
    max_bytes: Annotated[
        int, Option(min=1, metavar="N", help="A larger body is refused with 413.")
    ] = 100_000,
    max_queue: Annotated[
        int, Option(min=1, metavar="N", help="Past this many waiting requests, reply 503.")
    ] = 128,
    device: options.Device = None,
) -> None:
    """Answer over HTTP, with a page to try the model on."""
    require("serve", "fastapi", "uvicorn")
    from ramura.server import run

    run.serve(model, host=host, port=port, device=device, max_bytes=max_bytes, max_queue=max_queue)


COMMANDS = [serve]
