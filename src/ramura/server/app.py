"""The routes."""

import asyncio
import threading
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ramura.document.sentence import Sentence
from ramura.errors import RamuraError, UsageError
from ramura.formats.jsonl import as_record
from ramura.render.svg import draw_svg
from ramura.runtime.pipeline import Pipeline
from ramura.server.queue import Queue, QueueFullError
from ramura.server.schema import Answer, Health, Question, Refusal

_FILES = Path(__file__).parent
_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; "
    "img-src data:"
)
_REFUSALS = {
    400: "The body is not JSON.",
    413: "The body is over the limit.",
    422: "The request is malformed, or asks what this model cannot do.",
    500: "The model failed on this request, as when memory runs out.",
    503: "The queue is full.",
}


class _BodyLimit:
    """Counts the bytes as they come, since a request need not state its length."""

    def __init__(self, app: ASGIApp, limit: int) -> None:
        self._app, self._limit = app, limit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > self._limit:
                cause = f"the body is over the limit of {self._limit:,} bytes; send it in parts"
                raise HTTPException(413, cause)
            return message

        await self._app(scope, counted, send)


def _reply(sentences: list[Sentence], *, svg: bool) -> JSONResponse:
    records = [as_record(one) | ({"svg": draw_svg(one)} if svg else {}) for one in sentences]
    return JSONResponse({"sentences": records})


async def _unless_abandoned(future: Future[list[Sentence]], request: Request) -> list[Sentence]:
    """A client that hangs up gives its place in the queue back."""
    answer, hang_up = asyncio.wrap_future(future), asyncio.ensure_future(request.receive())
    either: list[asyncio.Future[Any]] = [answer, hang_up]
    await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    hang_up.cancel()
    return [] if answer.cancel() else answer.result()


def make_app(pipeline: Pipeline, *, max_bytes: int, max_queue: int) -> FastAPI:
    queue = Queue(pipeline, max_queue)

    @asynccontextmanager
    async def running(app: FastAPI) -> AsyncIterator[None]:
        threading.Thread(target=queue.work, daemon=True).start()
        yield
        queue.close()

    # FastAPI's own pages for the spec load their scripts from other hosts.
    app = FastAPI(
        title="Ramura", version=version("ramura"), lifespan=running, docs_url=None, redoc_url=None
    )
    app.add_middleware(_BodyLimit, limit=max_bytes)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> JSONResponse:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])).encode(errors="replace").decode()
        cause = f"{place}: {fault['msg'].removeprefix('Value error, ')}"
        if "json" not in request.headers.get("content-type", ""):
            cause = "send JSON, with the header Content-Type: application/json"
        return JSONResponse({"detail": cause}, 400 if fault["type"] == "json_invalid" else 422)

    @app.exception_handler(Exception)
    async def failed(request: Request, error: Exception) -> JSONResponse:
        return JSONResponse({"detail": "the request failed; the server's log says why"}, 500)

    refusals: dict[int | str, dict[str, Any]] = {
        code: {"model": Refusal, "description": text} for code, text in _REFUSALS.items()
    }

    @app.post("/predict", response_model=Answer, responses=refusals)
    async def predict(question: Question, request: Request) -> JSONResponse:
        """Tag and parse raw text, or lists of words."""
        try:
            sentences = await _unless_abandoned(queue.submit(question), request)
        except QueueFullError:
            cause = f"the queue is full, with {max_queue} requests waiting; try again shortly"
            raise HTTPException(503, cause, {"Retry-After": "1"}) from None
        except RamuraError as error:
            raise HTTPException(422 if isinstance(error, UsageError) else 500, str(error)) from None
        return await run_in_threadpool(_reply, sentences, svg=question.svg)

    @app.get("/health")
    async def health() -> Health:
        """Answers at once, however busy the model is."""
        abilities = {"parses": pipeline.parses, "segments": pipeline.segments}
        return Health(status="ok", waiting=len(queue), columns=[*pipeline.columns], **abilities)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_FILES / "page.html", headers={"Content-Security-Policy": _PAGE_POLICY})

    @app.get("/page.js", include_in_schema=False)
    async def script() -> FileResponse:
        return FileResponse(_FILES / "page.js", media_type="text/javascript")

    return app
