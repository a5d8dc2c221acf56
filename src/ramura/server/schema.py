"""The bodies of requests and replies, as the OpenAPI spec shows them."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ramura.data.text.passages import LineRule


class Question(BaseModel):
    """Give exactly one of `text`, `texts` and `sentences`."""

    model_config = ConfigDict(extra="forbid", strict=True)

    text: Annotated[str | None, Field(description="Raw text, for a model that segments.")] = None
    texts: Annotated[list[str] | None, Field(description="Several raw texts.")] = None
    sentences: Annotated[list[list[str]] | None, Field(description="Lists of words.")] = None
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


class Probabilities(BaseModel):
    sentence: float
    tags: dict[str, list[float]]
    brackets: Annotated[list[float], Field(description="In the order that they open in `tree`.")]
    lemmas: list[float] | None = None
    arcs: Annotated[
        list[float] | None, Field(description="Of each word's head and relation together.")
    ] = None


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


class Analysis(BaseModel):
    """A sentence, as in the `jsonl` format, with the layers that the model predicts."""

    words: list[str]
    tags: dict[str, list[str]] = {}
    tree: Annotated[str | None, Field(description="In bracket notation.")] = None
    lemmas: list[str] | None = None
    heads: Annotated[
        list[int | None] | None, Field(description="Words count from 1; the root's head is 0.")
    ] = None
    relations: list[str] | None = None
    multiwords: Annotated[
        list[tuple[str, int, int]] | None,
        Field(description="Each token that stands for several words: its form, start and end."),
    ] = None
    text: str | None = None
    offsets: Annotated[
        list[tuple[int, int]] | None,
        Field(description="Each word's start and end in its text, in code points."),
    ] = None
    confidence: Probabilities | None = None
    nested_tree: Phrase | None = None
    svg: Annotated[str | None, Field(description="The tree, or else the tagged words.")] = None
    dependencies_svg: Annotated[str | None, Field(description="The arcs and lemmas.")] = None


class Answer(BaseModel):
    """The reply to `text` or `sentences`."""

    sentences: list[Analysis]


class Answers(BaseModel):
    """The reply to `texts`, in their order."""

    texts: list[Answer]


class Health(BaseModel):
    status: str
    waiting: Annotated[int, Field(description="Requests that are waiting for their turn.")]
    columns: Annotated[list[str], Field(description="The tag columns that the model predicts.")]
    layers: Annotated[list[str], Field(description="All that it predicts, the columns included.")]
    parses: bool
    segments: bool


class Refusal(BaseModel):
    detail: str
