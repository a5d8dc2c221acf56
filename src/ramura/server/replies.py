"""Annotated sentences as the JSON of a reply."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from fastapi import HTTPException
from fastapi.responses import JSONResponse

from ramura.data.formats.jsonl import as_record
from ramura.data.render.nested import nested_tree
from ramura.data.render.svg import draw_dependencies_svg, draw_svg
from ramura.data.sentence import Sentence
from ramura.server.schema import Question


def record(sentence: Sentence, question: Question) -> dict[str, Any]:
    """The sentence's ``jsonl`` record, with the additions that the request asks for."""
    result = as_record(sentence)
    if question.nested_tree and sentence.tree is not None:
        result["nested_tree"] = nested_tree(sentence)
    if question.svg:
        result["svg"] = draw_svg(sentence)
        if sentence.dependencies or sentence.lemmas:
            result["dependencies_svg"] = draw_dependencies_svg(sentence)
    return result


def reply(sentences: Sequence[Sentence], counts: Sequence[int], question: Question) -> JSONResponse:
    """``counts`` says how many of the sentences belong to each text."""
    records = (record(sentence, question) for sentence in sentences)
    answers = [{"sentences": list(islice(records, count))} for count in counts]
    try:
        return JSONResponse(answers[0] if question.texts is None else {"texts": answers})
    except RecursionError:
        cause = "a tree is too deep for nested JSON; leave out nested_tree, and read tree"
        raise HTTPException(422, cause) from None
