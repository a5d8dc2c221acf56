"""Listening on a port."""

import logging
import socket
from ipaddress import ip_address

import uvicorn

from ramura.errors import RamuraError
from ramura.runtime.loading import load
from ramura.server.app import make_app

log = logging.getLogger(__name__)


def serve(
    model: str, *, host: str, port: int, device: str | None, max_bytes: int, max_queue: int
) -> None:
    """The port is taken first, so that a busy one is reported before the model is loaded."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = f"cannot listen on {host}:{port} ({error.strerror}); change --host or --port"
        raise RamuraError(cause) from None
    with listener:
        # asyncio does this only for its own sockets. Without it, a reply's body waits for an ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        pipeline = load(model, device=device)
        list(pipeline.predict([["a", "b"]], confidence=True))  # This compiles the chart.
        address, port = listener.getsockname()[:2]
        if not ip_address(address).is_loopback:
            log.warning("anyone who can reach this port can use the model: there is no login")
        log.info("serving on http://%s:%d", f"[{address}]" if ":" in address else address, port)
        app = make_app(pipeline, max_bytes=max_bytes, max_queue=max_queue)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
