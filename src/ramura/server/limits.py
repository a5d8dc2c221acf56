"""Limits on what a client may send, and on how long it may take."""

import asyncio
from collections.abc import Awaitable
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

UPLOAD_SECONDS = 30.0
COST_PER_BYTE = 10
"""The default limit on a request's cost is this many times the limit on its bytes."""
_CLIENT_CLOSED_REQUEST = 499


class BodyLimits:
    """Middleware that refuses a body that is too large, or too slow to arrive."""

    def __init__(self, app: ASGIApp, max_bytes: int, seconds: float) -> None:
        self._app, self._max_bytes, self._seconds = app, max_bytes, seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Bytes are counted as they come, since a request need not state its length.
        # The query counts too, since UDPipe's clients may send their text there.
        size = len(scope.get("query_string", b""))
        uploading = scope["type"] == "http" and scope["method"] == "POST"
        deadline = asyncio.get_running_loop().time() + self._seconds

        async def limited() -> Message:
            nonlocal size, uploading
            try:
                async with asyncio.timeout_at(deadline if uploading else None):
                    message = await receive()
            except TimeoutError:
                cause = f"the body did not arrive within {self._seconds:g} seconds"
                raise HTTPException(408, cause, {"Connection": "close"}) from None
            uploading = message.get("more_body", False)
            size += len(message.get("body", b""))
            if size > self._max_bytes:
                cause = f"the body is over the limit of {self._max_bytes:,} bytes; send it in parts"
                raise HTTPException(413, cause)
            return message

        await self._app(scope, limited, send)


class ShutdownReplies:
    """Middleware that answers 503 to the requests that uvicorn cancels as it shuts down."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._requests: set[Any] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        replying = False

        async def watched(message: Message) -> None:
            nonlocal replying
            replying = True
            if message["type"] == "lifespan.shutdown.complete" and self._requests:
                # The process ends right after this message.
                await asyncio.wait(self._requests, timeout=1)
            await send(message)

        if scope["type"] != "http":
            await self._app(scope, receive, watched)
            return
        self._requests.add(task := asyncio.current_task())
        try:
            await self._app(scope, receive, watched)
        except asyncio.CancelledError:
            if not replying:
                body = {"detail": "the server is shutting down; try again shortly"}
                await JSONResponse(body, 503, {"Retry-After": "1"})(scope, receive, send)
        finally:
            self._requests.remove(task)


async def unless_abandoned(response: Awaitable[Response], request: Request) -> Response:
    """Wait for a response, but cancel the work on it if the client disconnects."""
    work, disconnect = asyncio.ensure_future(response), asyncio.ensure_future(request.receive())
    either: list[asyncio.Future[Any]] = [work, disconnect]
    try:
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        return work.result() if work.done() else Response(status_code=_CLIENT_CLOSED_REQUEST)
    finally:
        work.cancel()
        disconnect.cancel()


def with_header_timeout(seconds: float) -> type[asyncio.Protocol]:
    """An HTTP protocol that drops a connection whose headers stall. uvicorn waits for ever."""

    class Protocol(H11Protocol):
        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self.loop.call_later(seconds, self._close_if_idle, None)

        def _close_if_idle(self, before: object) -> None:
            """``before`` is the last request, if it had been answered at the previous check."""
            idle = self.cycle is None or self.cycle.response_complete
            if idle and self.cycle is before:
                self.transport.close()
            elif not self.transport.is_closing():
                self.loop.call_later(seconds, self._close_if_idle, self.cycle if idle else None)

    return Protocol
