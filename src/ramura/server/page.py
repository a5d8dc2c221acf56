"""The routes behind the page. They serve its scripts alone, and are no part of the API."""

import json
import re
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, FastAPI, HTTPException
from fastapi.responses import FileResponse, JSONResponse, StreamingResponse
from starlette.concurrency import run_in_threadpool

from ramura.data.formats import FORMATS, jsonl
from ramura.data.formats.notation import format_tree
from ramura.data.layers import DEPENDENCIES, NAMED_LAYERS, TREE
from ramura.data.render.display import has_more_than_a_tree_shows
from ramura.data.render.latex import draw_forest, draw_tikz_dependency, latex_document
from ramura.data.render.svg import draw_dependencies_svg, draw_svg
from ramura.data.sentence import Sentence
from ramura.data.text.lines import Line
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
        return JSONResponse(_tree_pictures(sentence, folded))

    app.include_router(router)


async def _reports(predictor: Predictor, question: Question) -> AsyncIterator[str]:
    """A line of JSON for each step. A refusal comes as a line too, since the reply has begun."""
    try:
        async with aclosing(predictor.run(question)) as steps:
            async for counts, sentences in steps:
                yield await run_in_threadpool(_report, sum(counts), sentences)
    except HTTPException as refusal:
        yield json.dumps({"status": refusal.status_code}) + "\n"


def _report(total: int, sentences: Sequence[Sentence]) -> str:
    return json.dumps({"total": total, "sentences": list(map(_shown, sentences))}) + "\n"


def _shown(sentence: Sentence) -> dict[str, Any]:
    """A figure for each span layer and each arc layer. The word layers are shown with the arcs."""
    trees = [_tree_figure(name, _as(TREE, name, sentence)) for name in sentence.span_layers()]
    arcs = [
        _words_figure(name, _as(DEPENDENCIES, name, sentence)) for name in sentence.arc_layers()
    ]
    if not arcs and (not trees or has_more_than_a_tree_shows(sentence)):
        arcs = [_words_figure(None, sentence)]
    return {"record": jsonl.as_record(sentence), "trees": trees, "arcs": arcs}


def _as(drawn: str, name: str, sentence: Sentence) -> Sentence:
    """The sentence with its layer ``name`` in place of ``drawn``, the one that drawings show."""
    confidence = sentence.confidence
    if confidence:
        own: dict[str, Any] = {NAMED_LAYERS[drawn]: confidence.by_layer().get(name, ())}
        confidence = replace(confidence, **own)
    return sentence.annotated({drawn: sentence.annotation()[name]}, confidence=confidence)


def _column(sentence: Sentence, layer: str, values: Sequence[Any]) -> dict[str, Any]:
    """Values with their probabilities, which are written as the drawings write them."""
    shares = sentence.confidence.by_layer().get(layer, ()) if sentence.confidence else ()
    return {"values": values, "probabilities": [f"{share:.0%}" for share in shares]}


def _tree_figure(name: str, sentence: Sentence) -> dict[str, Any]:
    return {
        **_tree_pictures(sentence),
        "layer": None if name == TREE else name,
        "record": jsonl.write(sentence),
        "text": _brackets(sentence),
        "words": sentence.words,
        "phrases": _column(sentence, TREE, sentence.span_layers()[TREE].brackets),
        "tags": _column(sentence, sentence.main_column(), sentence.main_tags()),
    }


def _words_figure(name: str | None, sentence: Sentence) -> dict[str, Any]:
    columns: list[tuple[str, Any]] = [("word", {"values": sentence.words})]
    if arcs := sentence.dependencies:
        columns.append(("head", {"values": arcs.heads}))
        columns.append(("relation", _column(sentence, DEPENDENCIES, arcs.relations)))
    columns += [(n, _column(sentence, n, values)) for n, values in sentence.word_layers().items()]
    return {
        **_pictures(draw_dependencies_svg(sentence), draw_tikz_dependency(sentence)),
        "layer": None if name == DEPENDENCIES else name,
        "hasArcs": bool(arcs),
        "text": FORMATS["conllu"].write(sentence),
        "columns": columns,
    }


def _pictures(svg: str, latex: str) -> dict[str, Any]:
    return {"svg": svg, "latex": latex, "latexDocument": latex_document([latex])}


def _tree_pictures(sentence: Sentence, folded: Collection[int] = ()) -> dict[str, Any]:
    return _pictures(draw_svg(sentence, folded=folded), draw_forest(sentence, folded=folded))


def _brackets(sentence: Sentence) -> str:
    """NLTK ends a leaf at any white space, so the syllables of a word are joined with ``_``."""
    words = tuple(re.sub(r"\s+", "_", word) for word in sentence.words)
    # To NLTK, a backslash just before a bracket escapes it.
    return format_tree(replace(sentence, words=words)).replace("\\)", "\\ )")
