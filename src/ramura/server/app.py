"""The HTTP API."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool

from ramura.pipeline.pipeline import Pipeline
from ramura.server.limits import COST_PER_BYTE, UPLOAD_SECONDS, BodyLimits, ShutdownReplies
from ramura.server.page import add_page
from ramura.server.prediction import Predictor
from ramura.server.scheduler import Scheduler
from ramura.server.schema import Answer, Answers, Health, Question, Refusal, reply

_REFUSALS = {
    400: "The body is not JSON.",
    408: "The body took too long to arrive.",
    413: "The request is over the limit on bytes, or on cost.",
    422: "The request is malformed, or asks what this model cannot do.",
    500: "The model failed on this request, as when memory runs out.",
    503: "The queue is full, or the server is shutting down.",
}
_CLIENT_CLOSED_REQUEST = 499


async def _unless_abandoned(response: Awaitable[Response], request: Request) -> Response:
    """Wait for a response, but cancel the work on it if the client disconnects."""
    work, disconnect = asyncio.ensure_future(response), asyncio.ensure_future(request.receive())
    either: list[asyncio.Future[Any]] = [work, disconnect]
    try:
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        return work.result() if work.done() else Response(status_code=_CLIENT_CLOSED_REQUEST)
    finally:
        work.cancel()
        disconnect.cancel()


def make_app(
    pipeline: Pipeline,
    *,
    max_bytes: int,
    max_queue: int,
    max_cost: int | None = None,
    upload_seconds: float = UPLOAD_SECONDS,
) -> FastAPI:
    """The ASGI application that serves ``pipeline``. The limits are those of ``ramura serve``."""
    scheduler = Scheduler(max_queue)
    predictor = Predictor(pipeline, scheduler, max_cost or COST_PER_BYTE * max_bytes)

    @asynccontextmanager
    async def running(app: FastAPI) -> AsyncIterator[None]:
        with scheduler.started():
            yield

    # FastAPI's own pages for the spec load their scripts from other hosts.
    app = FastAPI(
        title="Ramura", version=version("ramura"), lifespan=running, docs_url=None, redoc_url=None
    )
    app.add_middleware(BodyLimits, max_bytes=max_bytes, seconds=upload_seconds)
    app.add_middleware(ShutdownReplies)
    add_page(app, predictor)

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

    async def answer(question: Question) -> Response:
        steps = [step async for step in predictor.run(question)]
        sentences = [sentence for step in steps for sentence in step.sentences]
        return await run_in_threadpool(reply, sentences, steps[0].counts, question)

    @app.post("/predict", response_model=Answer | Answers, responses=refusals)
    async def predict(question: Question, request: Request) -> Response:
        """Annotate raw text, or lists of words."""
        return await _unless_abandoned(answer(question), request)

    @app.get("/health")
    async def health() -> Health:
        """Answers at once, however busy the model is."""
        return Health(
            status="ok",
            waiting=scheduler.waiting,
            columns=[*pipeline.columns],
            layers=[*pipeline.layers],
            parses=pipeline.parses,
            segments=pipeline.segments,
        )

    return app
