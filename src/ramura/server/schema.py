"""The bodies of requests and replies."""

from collections.abc import Sequence
from itertools import islice
from typing import Annotated, Any, Self

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field, model_validator

from ramura.data.formats.json_record import SentenceRecord, as_record
from ramura.data.render.display import has_more_than_a_tree_shows
from ramura.data.render.nested import nested_tree
from ramura.data.render.svg import draw_dependencies_svg, draw_svg
from ramura.data.sentence import Sentence
from ramura.data.text.passages import LineRule


class Question(BaseModel):
    """Give exactly one of `text`, `texts` and `sentences`."""

    model_config = ConfigDict(extra="forbid", strict=True)

    text: Annotated[str | None, Field(description="Raw text, for a model that segments.")] = None
    texts: Annotated[list[str] | None, Field(description="Several raw texts.")] = None
    sentences: Annotated[list[list[str]] | None, Field(description="Lists of words.")] = None
    model: Annotated[str | None, Field(description="By default, the first one served.")] = None
    lines: Annotated[LineRule, Field(description="What a line break in raw text means.")] = "auto"
    confidence: Annotated[bool, Field(description="Add probabilities.")] = False
    function_tags: Annotated[bool, Field(description="Give `NP-SBJ` for `NP`.")] = False
    nested_tree: Annotated[bool, Field(description="Add each tree as nested objects.")] = False
    svg: Annotated[bool, Field(description="Add drawings of each sentence.")] = False

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        if [self.text, self.texts, self.sentences].count(None) != 2:
            raise ValueError("give either text or sentences, or several texts as texts")
        try:
            "".join([*self.raw_texts(), *map("".join, self.sentences or ())]).encode()
        except UnicodeError:
            raise ValueError("a string holds half of a surrogate pair, which is no text") from None
        return self

    def raw_texts(self) -> list[str]:
        return (self.texts or []) if self.text is None else [self.text]


class Word(BaseModel):
    """A leaf of `nested_tree`."""

    word: str
    tag: str
    start: int
    end: int
    probability: float | None = None


class Phrase(BaseModel):
    """A node of `nested_tree`, over the words `start` to `end - 1`. The root is `TOP`."""

    label: str
    start: int
    end: int
    children: list["Phrase | Word"]
    index: Annotated[
        int | None, Field(description="Its place among the brackets of `tree`, `TOP` aside.")
    ] = None
    probability: float | None = None


class Analysis(SentenceRecord):
    """A sentence, as in the `jsonl` format, with the additions that the request asks for."""

    nested_tree: Phrase | None = None
    svg: Annotated[str | None, Field(description="The tree, or else the tagged words.")] = None
    dependencies_svg: Annotated[str | None, Field(description="The words and arcs.")] = None


class Answer(BaseModel):
    """The reply to `text` or `sentences`."""

    sentences: list[Analysis]


class Answers(BaseModel):
    """The reply to `texts`, in their order."""

    texts: list[Answer]


class Abilities(BaseModel):
    columns: Annotated[list[str], Field(description="The tag columns that the model predicts.")]
    layers: Annotated[list[str], Field(description="All that it predicts, the columns included.")]
    parses: bool
    segments: bool


class Health(Abilities):
    """The server's state, and the abilities of its default model."""

    status: str
    waiting: Annotated[int, Field(description="Requests that are waiting for their turn.")]
    models: Annotated[dict[str, Abilities], Field(description="Every model, by its name.")]
    default_model: str


class Refusal(BaseModel):
    detail: str


def _analysis(sentence: Sentence, question: Question) -> dict[str, Any]:
    record = as_record(sentence)
    if question.nested_tree and sentence.tree is not None:
        record["nested_tree"] = nested_tree(sentence)
    if question.svg:
        record["svg"] = draw_svg(sentence)
        if has_more_than_a_tree_shows(sentence):
            record["dependencies_svg"] = draw_dependencies_svg(sentence)
    return record


def reply(sentences: Sequence[Sentence], counts: Sequence[int], question: Question) -> JSONResponse:
    """An ``Answer`` or ``Answers``. ``counts`` says how many of the sentences each text has."""
    records = (_analysis(sentence, question) for sentence in sentences)
    answers = [{"sentences": list(islice(records, count))} for count in counts]
    try:
        return JSONResponse(answers[0] if question.texts is None else {"texts": answers})
    except RecursionError:
        cause = "a tree is too deep for nested JSON; leave out nested_tree, and read tree"
        raise HTTPException(422, cause) from None
