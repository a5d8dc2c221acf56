"""Runs the server on a port until it is told to stop."""

import logging
import os
import socket
import sys
from collections.abc import Callable, Sequence
from ipaddress import ip_address
from typing import Any

import uvicorn
from fastapi import FastAPI

from ramura.pipeline.pipeline import Pipeline
from ramura.server.app import make_app
from ramura.server.limits import UPLOAD_SECONDS, with_header_timeout
from ramura.support.errors import RamuraError, UsageError

log = logging.getLogger(__name__)

GRACE_SECONDS = 5
"""After SIGTERM or Ctrl-C, how long the requests in progress have to finish."""


def make_server(app: FastAPI, upload_seconds: float = UPLOAD_SECONDS) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=with_header_timeout(upload_seconds),
        log_level="warning",
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    return uvicorn.Server(config)


def named_models(given: Sequence[str]) -> dict[str, str]:
    """Each model under the name before its ``=``, or else under the last part of its path."""
    models = {}
    for one in given:
        name, equals, model = one.partition("=")
        if not equals or os.path.exists(one):
            name, model = os.path.basename(os.path.abspath(one)), one
        if name in models:
            raise UsageError(f"two models are named '{name}'; give one as NAME={model}")
        models[name] = model
    return models


def serve(
    models: Sequence[str],
    load: Callable[[str], Pipeline],
    *,
    host: str,
    port: int,
    upload_seconds: float = UPLOAD_SECONDS,
    **options: Any,
) -> None:
    """Serve until SIGTERM or Ctrl-C, then end the process. ``options`` are ``make_app``'s."""
    named = named_models(models)
    # The port is taken first, so that a busy one is reported before the model is loaded.
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = f"cannot listen on {host}:{port} ({error.strerror}); change --host or --port"
        raise RamuraError(cause) from None
    with listener:
        # asyncio does this only for its own sockets. Without it, a reply's body waits for an ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        pipelines = {name: load(model) for name, model in named.items()}
        for pipeline in pipelines.values():
            list(pipeline.predict([["a", "b"]], confidence=True))  # Compiles the decoders.
        app = make_app(pipelines, upload_seconds=upload_seconds, **options)
        # A short request releases the GIL hundreds of times. By default it would wait 5 ms each
        # time for a thread that is busy with a long request.
        sys.setswitchinterval(0.0002)
        address, port = listener.getsockname()[:2]
        if not ip_address(address).is_loopback:
            log.warning("anyone who can reach this port can use the model: there is no login")
        log.info("serving on http://%s:%d", f"[{address}]" if ":" in address else address, port)
        # A normal exit would wait for the threads that are still parsing a long sentence.
        try:
            make_server(app, upload_seconds).run([listener])
        except KeyboardInterrupt:
            os._exit(130)
        os._exit(0)
