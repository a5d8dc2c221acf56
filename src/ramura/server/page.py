"""The routes behind the page. They serve its scripts alone, and are no part of the API."""

import json
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from typing import Annotated
from zlib import crc32

from fastapi import APIRouter, Body, FastAPI, HTTPException
from fastapi.responses import FileResponse, JSONResponse, StreamingResponse
from starlette.concurrency import run_in_threadpool

from ramura.data.formats import jsonl
from ramura.data.sentence import Sentence
from ramura.data.text.lines import Line
from ramura.server.figures import files_to_save, shown, tree_pictures
from ramura.server.prediction import Predictor
from ramura.server.schema import Question

_STATIC = Path(__file__).parent / "static"
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src data:"
    ),
    # The scripts import each other, so a stale one must not be mixed with new ones.
    "Cache-Control": "no-cache",
}


def add_page(app: FastAPI, predictor: Predictor) -> None:
    router = APIRouter(include_in_schema=False)

    def add_file(route: str, file: Path) -> None:
        @router.get(route)
        async def send() -> FileResponse:
            return FileResponse(file, headers=_HEADERS, media_type=_MEDIA_TYPES[file.suffix])

    add_file("/", _STATIC / "page.html")
    for file in _STATIC.iterdir():
        add_file(f"/{file.name}", file)

    @router.post("/page/parse")
    async def parse(question: Question) -> StreamingResponse:
        return StreamingResponse(_reports(predictor, question), media_type="application/jsonl")

    @router.post("/page/fold")
    def fold(record: Annotated[str, Body()], folded: Annotated[set[int], Body()]) -> JSONResponse:
        sentence = next(iter(jsonl.read([Line(1, record)], "<page>")), None)
        if not isinstance(sentence, Sentence):
            raise HTTPException(422, "record must be a sentence in the jsonl format")
        return JSONResponse(tree_pictures(sentence, folded))

    app.include_router(router)


async def _reports(predictor: Predictor, question: Question) -> AsyncIterator[str]:
    """A line of JSON for each step, and a last one with the files to save.

    A refusal comes as a line too, since the reply has begun.
    """
    # With this in their ids, sentences that are copied from several texts can share a file.
    checksum = crc32(ascii([question.raw_texts(), question.sentences]).encode())
    done: list[Sentence] = []
    try:
        async with aclosing(predictor.run(question)) as steps:
            async for counts, sentences in steps:
                numbered = enumerate(sentences, len(done) + 1)
                named = [replace(one, id=f"{checksum:08x}-{number}") for number, one in numbered]
                done += named
                yield await run_in_threadpool(_report, sum(counts), named)
        yield json.dumps({"files": await run_in_threadpool(files_to_save, done)}) + "\n"
    except HTTPException as refusal:
        yield json.dumps({"status": refusal.status_code}) + "\n"


def _report(total: int, sentences: Sequence[Sentence]) -> str:
    return json.dumps({"total": total, "sentences": list(map(shown, sentences))}) + "\n"
