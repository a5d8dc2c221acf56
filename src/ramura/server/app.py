"""The HTTP API."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse

from ramura.pipeline.pipeline import Pipeline
from ramura.server.limits import (
    COST_PER_BYTE,
    UPLOAD_SECONDS,
    BodyLimits,
    ShutdownReplies,
    unless_abandoned,
)
from ramura.server.page import add_page
from ramura.server.prediction import Predictor
from ramura.server.scheduler import Scheduler, off_the_loop
from ramura.server.schema import Abilities, Answer, Answers, Health, Question, Refusal, reply
from ramura.server.udpipe import add_udpipe

_REFUSALS = {
    400: "The body is not JSON.",
    408: "The body took too long to arrive.",
    413: "The request is over the limit on bytes, or on cost.",
    422: "The request is malformed, or asks what this model cannot do.",
    500: "The model failed on this request, as when memory runs out.",
    503: "The queue is full, or the server is shutting down.",
}


def make_app(
    pipelines: Mapping[str, Pipeline],
    *,
    max_bytes: int,
    max_queue: int,
    max_cost: int | None = None,
    upload_seconds: float = UPLOAD_SECONDS,
    origins: Sequence[str] = (),
) -> FastAPI:
    """The ASGI application that serves ``pipelines`` by name, with ``ramura serve``'s options."""
    scheduler = Scheduler(max_queue)
    predictor = Predictor(pipelines, scheduler, max_cost or COST_PER_BYTE * max_bytes)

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
    if origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
        )
    add_page(app, predictor)
    add_udpipe(app, predictor)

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

    async def answer(question: Question, size: int) -> Response:
        steps = [step async for step in predictor.run(question)]
        sentences = [sentence for step in steps for sentence in step.sentences]
        return await off_the_loop(size, lambda: reply(sentences, steps[0].counts, question))

    @app.post("/predict", response_model=Answer | Answers, responses=refusals)
    async def predict(question: Question, request: Request) -> Response:
        """Annotate raw text, or lists of words."""
        return await unless_abandoned(answer(question, len(await request.body())), request)

    abilities = {
        name: Abilities.model_validate(one, from_attributes=True) for name, one in pipelines.items()
    }

    @app.get("/health")
    async def health() -> Health:
        """Answers at once, however busy the models are."""
        return Health(
            **abilities[predictor.default_model].model_dump(),
            status="ok",
            waiting=scheduler.waiting,
            models=abilities,
            default_model=predictor.default_model,
        )

    return app
