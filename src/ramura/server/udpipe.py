"""UDPipe's REST interface, which annotation editors and R scripts speak."""

import email
import email.policy
from collections.abc import Collection, Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse

from ramura.data.layers import DEPENDENCIES, FEATURES, LEMMAS
from ramura.data.sentence import Sentence
from ramura.data.text.lines import whole_lines
from ramura.data.text.passages import lines_of
from ramura.pipeline.pipeline import Pipeline
from ramura.server.limits import unless_abandoned
from ramura.server.prediction import Predictor
from ramura.server.scheduler import off_the_loop
from ramura.server.schema import Question
from ramura.server.udpipe_formats import READERS, WRITERS, as_conllu
from ramura.support.errors import RamuraError

# The layers that each of UDPipe's stages fills in.
_STAGES = {"tagger": {"upos", "xpos", FEATURES, LEMMAS}, "parser": {DEPENDENCIES}}
_TOKENIZERS = ("tokenizer", "generic_tokenizer")


def add_udpipe(app: FastAPI, predictor: Predictor) -> None:
    # As in UDPipe, both routes take both methods. The OpenAPI spec leaves them to UDPipe's manual.
    route: dict[str, Any] = {"methods": ["GET", "POST"], "include_in_schema": False}

    @app.api_route("/models", **route)
    async def models() -> JSONResponse:
        stages = {name: _stages_of(one) for name, one in predictor.pipelines.items()}
        return JSONResponse({"models": stages, "default_model": predictor.default_model})

    @app.api_route("/process", **route)
    async def process(request: Request) -> Response:
        try:
            query = request.scope["query_string"]
            kind, body = request.headers.get("content-type", ""), await request.body()
            given = await off_the_loop(
                len(query) + len(body), lambda: _parameters(query, kind, body)
            )
            return await unless_abandoned(_process(predictor, given), request)
        except RamuraError as error:
            return PlainTextResponse(f"{error}\n", 400)
        except HTTPException as refusal:
            status = 400 if refusal.status_code == 422 else refusal.status_code
            return PlainTextResponse(f"{refusal.detail}\n", status, refusal.headers)


def _stages_of(pipeline: Pipeline) -> list[str]:
    stages = [name for name, layers in _STAGES.items() if layers & {*pipeline.layers}]
    return ["tokenizer", *stages] if pipeline.segments else stages


def _parameters(query: bytes, content_type: str, body: bytes) -> dict[str, str]:
    """Those of the query and the form. Starlette's forms would read raw UTF-8 as Latin-1."""
    try:
        if content_type.lower().startswith("multipart/form-data"):
            return _query_parameters(query) | dict(_multipart_fields(content_type, body))
        if body and not content_type.lower().startswith("application/x-www-form-urlencoded"):
            raise RamuraError("send a form, as multipart/form-data or URL-encoded")
        return _query_parameters(query) | _query_parameters(body)
    except UnicodeError:
        raise RamuraError("the parameters must be UTF-8 text") from None


def _query_parameters(query: bytes) -> dict[str, str]:
    return dict(parse_qsl(query.decode(), keep_blank_values=True, errors="strict"))


def _multipart_fields(content_type: str, body: bytes) -> Iterator[tuple[str, str]]:
    malformed = RamuraError("the multipart form is malformed")
    try:
        form = email.message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body)
    except RecursionError:
        raise malformed from None
    parts: Any = form.get_payload()
    if form.defects or not form.is_multipart() or any(one.is_multipart() for one in parts):
        raise malformed
    for part in parts:
        name = part.get_param("name", header="content-disposition")
        yield name, part.get_payload(decode=True).decode()


def _options(text: str) -> set[str]:
    """The names in ``a;b=1``."""
    return {option.partition("=")[0].strip() for option in text.split(";")}


def _format(text: str) -> tuple[str, set[str]]:
    """The name and the options in ``vertical=paragraphs``."""
    name, _, options = text.partition("=")
    return name, _options(options)


def _choose(kind: str, name: str, known: Mapping[str, Any]) -> Any:
    if name not in known:
        raise RamuraError(f"no {kind} format {name!r:.60}; choose one of {', '.join(known)}")
    return known[name]


async def _process(predictor: Predictor, given: Mapping[str, str]) -> Response:
    if (data := given.get("data")) is None:
        raise RamuraError("the parameter 'data' is missing")
    model = predictor.model_name(given.get("model"))
    pipeline = predictor.pipelines[model]
    source, source_options = _format(given.get("input", "conllu"))
    if "tokenizer" in given:
        source, source_options = "tokenizer", _options(given["tokenizer"])
    stages = [stage for stage in _STAGES if given.get(stage, "none") != "none"]
    for stage in ["tokenizer", *stages] if source in _TOKENIZERS else stages:
        if stage not in _stages_of(pipeline):
            raise RamuraError(f"the model {model} has no {stage}")
    layers = {layer for stage in stages for layer in _STAGES[stage]} & {*pipeline.layers}
    output, output_options = _format(given.get("output", "conllu"))
    write = _choose("output", output, WRITERS)

    inputs = None
    if source in _TOKENIZERS:
        lines: Any = "sentences" if "presegmented" in source_options else "auto"
        question = Question(text=data, lines=lines, model=model)
    else:
        read = _choose("input", source, READERS)
        inputs = await off_the_loop(len(data), lambda: list(read(whole_lines(lines_of(data)))))
        question = Question(sentences=[list(one.words) for one in inputs], model=model)
    steps = predictor.run(question, annotate=bool(layers))
    found = [sentence async for step in steps for sentence in step.sentences]

    def reply() -> Response:
        if inputs is None:
            sentences = [one.with_layers(layers) for one in found]
        else:
            sentences = [_filled(*pair, layers) for pair in zip(inputs, found, strict=True)]
        result = write(as_conllu(sentences, source, source_options), output_options)
        return JSONResponse({"model": model, "acknowledgements": [], "result": result})

    return await off_the_loop(len(data), reply)


def _filled(given: Sentence, predicted: Sentence, layers: Collection[str]) -> Sentence:
    """``given`` with the predicted ``layers``. Its other layers stay, and are marked as copied."""
    if not layers:
        return given
    new = predicted.with_layers(layers)
    earlier = given.layers() if given.copied is None else given.copied
    copied = tuple(name for name in earlier if name not in layers)
    return given.annotated(new.annotation(), tags={**given.tags, **new.tags}, copied=copied)
