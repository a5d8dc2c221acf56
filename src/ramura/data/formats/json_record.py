"""A sentence as a JSON object: a line of ``jsonl``, and a sentence in the server's replies."""

import json
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictInt, StrictStr

from ramura.data.dependencies import Dependencies
from ramura.data.formats import conllu_writing
from ramura.data.formats.base import as_json
from ramura.data.formats.notation import format_tree
from ramura.data.layers import Confidence, Layer
from ramura.data.sentence import USUAL_SPACES, Sentence
from ramura.data.tree import Tree

Strings = tuple[StrictStr, ...]
Heads = tuple[int | None, ...]  # Not strict, since pandas writes 2.0 if any head is missing.
LabelledSpans = tuple[tuple[StrictStr, StrictInt, StrictInt], ...]
Probability = Annotated[float, Field(strict=True, ge=0, le=1)]


class _Object(BaseModel):
    model_config = ConfigDict(defer_build=True, extra="forbid")


class Spans(_Object):
    """A layer of labelled spans: each one's label, first word, and the word after its last."""

    spans: LabelledSpans


class Arcs(_Object):
    """A layer of labelled arcs."""

    heads: Heads
    relations: Strings


class Probabilities(_Object):
    """That the model's answers are right."""

    sentence: Probability
    tags: dict[str, tuple[Probability, ...]]
    brackets: tuple[Probability, ...] = Field(description="In the order that they open in `tree`.")
    lemmas: tuple[Probability, ...] = ()
    arcs: tuple[Probability, ...] = Field((), description="Of each word's head and relation.")
    other_layers: dict[str, tuple[Probability, ...]] = {}


class SentenceRecord(_Object):
    """A sentence, as in the `jsonl` format. A key that has no value is left out."""

    model_config = ConfigDict(extra="ignore")

    id: StrictStr | None = None
    document: StrictStr | None = None
    paragraph: StrictInt | None = Field(None, description="In its document, counted from 1.")
    words: Strings
    tags: dict[str, Strings] | None = None
    tree: StrictStr | None = Field(None, description="In bracket notation.")
    lemmas: Strings | None = None
    heads: Heads | None = Field(None, description="Words count from 1; the root's head is 0.")
    relations: Strings | None = None
    other_layers: dict[str, Strings | Spans | Arcs] | None = None
    multiwords: LabelledSpans | None = Field(
        None, description="Each token that stands for several words: its form, start and end."
    )
    text: StrictStr | None = None
    offsets: tuple[tuple[StrictInt, StrictInt], ...] | None = Field(
        None, description="Each word's start and end in its text, in code points."
    )
    spaces: tuple[StrictStr, StrictStr | None] | None = Field(
        None, description="The white space before and after `text`, unless that is one space after."
    )
    confidence: Probabilities | None = None
    copied: Strings | None = Field(None, description="The layers that were given, not predicted.")
    filled: dict[str, tuple[StrictInt, ...]] | None = Field(
        None, description="In layers that were partly given, the indices of the predicted values."
    )
    metadata: dict[str, Any] | None = Field(None, description="The other fields of its text's row.")


def as_record(sentence: Sentence) -> dict[str, Any]:
    """The keys of ``SentenceRecord``, after any others that the sentence was read with."""
    record = dict(sentence.extras.get("jsonl", {}))
    arcs = sentence.dependencies
    own = {
        # An id that was read as a number stays one.
        "id": None if "id" in record and str(record["id"]) == sentence.id else sentence.id,
        "document": sentence.document,
        "paragraph": sentence.paragraph,
        "words": sentence.words,
        "tags": sentence.tags or None,
        "tree": sentence.tree and format_tree(sentence),
        "lemmas": sentence.lemmas,
        **(_layer_record(arcs) if arcs else {}),
        "other_layers": {n: _layer_record(one) for n, one in sentence.other_layers.items()} or None,
        "multiwords": [list(multiword) for multiword in sentence.multiwords] or None,
        "text": sentence.text,
        "offsets": sentence.offsets,
        "spaces": None if sentence.spaces == USUAL_SPACES else sentence.spaces,
        "confidence": sentence.confidence and _confidence_record(sentence.confidence),
        "copied": list(sentence.copied or ()) or None,
        "filled": dict(sentence.filled) or None,
        "metadata": json.loads(as_json(dict(sentence.metadata))) if sentence.metadata else None,
        "conllu": conllu_writing.lines_of(sentence) if "conllu" in sentence.extras else None,
    }
    return record | {key: value for key, value in own.items() if value is not None}


def _layer_record(layer: Layer) -> Any:
    if isinstance(layer, Tree):
        return {"spans": [list(bracket) for bracket in layer.brackets]}
    if isinstance(layer, Dependencies):
        return {"heads": layer.heads, "relations": layer.relations}
    return layer


def layer_from_record(value: tuple[str, ...] | Spans | Arcs) -> Layer:
    if isinstance(value, Spans):
        return Tree(value.spans)  # type: ignore[arg-type]
    return Dependencies(value.heads, value.relations) if isinstance(value, Arcs) else value


def _confidence_record(confidence: Confidence) -> dict[str, Any]:
    optional = {
        "lemmas": _rounded(confidence.lemmas),
        "arcs": _rounded(confidence.arcs),
        "other_layers": {name: _rounded(own) for name, own in confidence.other_layers.items()},
    }
    return {
        "sentence": _rounded([confidence.sentence])[0],
        "tags": {name: _rounded(column) for name, column in confidence.tags.items()},
        "brackets": _rounded(confidence.brackets),
        **{key: value for key, value in optional.items() if value},
    }


def _rounded(probabilities: Iterable[float]) -> list[float]:
    return [float(f"{one:.4g}") for one in probabilities]
