"""What the server takes and gives, as its OpenAPI spec shows them."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ramura.text.passages import LineRule


class Question(BaseModel):
    """Give either `text` or `sentences`."""

    model_config = ConfigDict(extra="forbid", strict=True)

    text: Annotated[str | None, Field(description="Raw text, for a model that segments.")] = None
    sentences: Annotated[list[list[str]] | None, Field(description="Lists of words.")] = None
    lines: Annotated[LineRule, Field(description="What a line break in `text` means.")] = "auto"
    confidence: Annotated[bool, Field(description="Add probabilities.")] = False
    svg: Annotated[bool, Field(description="Add a drawing of each tree.")] = False

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        if (self.text is None) == (self.sentences is None):
            raise ValueError("give either text or sentences")
        try:
            "".join([self.text or "", *map("".join, self.sentences or ())]).encode()
        except UnicodeError:
            raise ValueError("a string holds half of a surrogate pair, which is no text") from None
        return self

    def size(self) -> int:
        """In characters, with a space for each word and sentence."""
        words = (word for sentence in self.sentences or () for word in (*sentence, ""))
        return len(self.text or "") + sum(len(word) + 1 for word in words)


class Probabilities(BaseModel):
    sentence: float
    tags: dict[str, list[float]]
    brackets: Annotated[list[float], Field(description="In the order that they open in `tree`.")]


class Analysis(BaseModel):
    """A sentence, as in the `jsonl` format."""

    words: list[str]
    tags: dict[str, list[str]] = {}
    tree: Annotated[str | None, Field(description="In bracket notation.")] = None
    text: str | None = None
    offsets: Annotated[
        list[tuple[int, int]] | None,
        Field(description="Each word's start and end in the request's text, in code points."),
    ] = None
    confidence: Probabilities | None = None
    svg: str | None = None


class Answer(BaseModel):
    sentences: list[Analysis]


class Health(BaseModel):
    status: str
    waiting: Annotated[int, Field(description="Requests that the model has not yet taken up.")]
    columns: list[str]
    parses: bool
    segments: bool


class Refusal(BaseModel):
    detail: str
