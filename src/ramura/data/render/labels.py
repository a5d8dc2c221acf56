"""The texts that stand for a sentence's words, tags and phrases, with differences marked."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ramura.data import notes
from ramura.data.layers import FEATURES, NO_TAG, WordLayer
from ramura.data.render.picture import BOX_HEIGHT, Kind, Mark, Picture, Text
from ramura.data.render.scripts import runs_right_to_left
from ramura.data.tree import Tree

if TYPE_CHECKING:
    from ramura.data.sentence import Sentence

PROBABILITY_HEIGHT = 12


class Label(NamedTuple):
    """A text, and the model's probability for it, which is drawn underneath."""

    text: Text
    probability: Text | None = None

    @classmethod
    def of(cls, text: Text, probabilities: Sequence[float], index: int) -> Label:
        if not probabilities:
            return cls(text)
        return cls(text, Text(f"{probabilities[index]:.0%}", "probability"))

    @property
    def width(self) -> float:
        return max(text.width for text in self if text)

    @property
    def extra_height(self) -> float:
        return PROBABILITY_HEIGHT if self.probability else 0

    def put(self, picture: Picture, x: float, y: float) -> None:
        picture.put(self.text, x, y)
        if self.probability:
            picture.put(self.probability, x, y + PROBABILITY_HEIGHT + 1)


def tag_column(preferred: str, *sentences: Sentence) -> str:
    """The tag column to draw: the preferred one if all the sentences have it, else another."""
    first, *others = sentences
    shared = [name for name in first.tags if all(name in other.tags for other in others)]
    columns = sorted(shared or first.tags, key=lambda name: (name != preferred, name == FEATURES))
    return columns[0] if columns else preferred


def drawn_layers(sentence: Sentence, *others: Sentence) -> dict[str, WordLayer]:
    """The rows to draw under arcs: glosses, one tag column, and the other word layers."""
    column, glosses = tag_column("upos", sentence, *others), notes.glosses(sentence)
    layers = {notes.GLOSS: glosses} if glosses else {}
    for name, values in sentence.word_layers().items():
        if name == column or name not in sentence.tags:
            layers[name] = values
    return layers


def _text(value: str, kind: Kind, word: int) -> Text:
    return Text(value, kind, {"label": value, "start": word, "end": word + 1})


def word_row(words: Sequence[str]) -> list[Label]:
    return [Label(_text(word, "word", index)) for index, word in enumerate(words)]


def gloss_row(sentence: Sentence) -> list[Label]:
    """A label for each word, or none at all if the sentence has no glosses."""
    glosses = notes.glosses(sentence) or ()
    return [Label(_text(gloss, "gloss", index)) for index, gloss in enumerate(glosses)]


def layer_row(
    name: str, sentence: Sentence, other: Sentence | None, mark: Mark | None
) -> list[Label]:
    """A label for each word. One is marked if it differs from its known value in ``other``."""
    if name == notes.GLOSS and name not in sentence.word_layers():
        return gloss_row(sentence)
    kind: Kind = "value" if name in sentence.word_layers().keys() - sentence.tags.keys() else "tag"
    values = sentence.word_layers().get(name) or sentence.column(name)
    others = (other or sentence).word_layers().get(name, values)
    probabilities = sentence.confidence.by_layer().get(name, ()) if sentence.confidence else ()
    row = []
    for index, (value, theirs) in enumerate(zip(values, others, strict=True)):
        text = _text(value, kind, index)
        if value != theirs and NO_TAG not in (value, theirs):
            text.mark = mark
        row.append(Label.of(text, probabilities, index))
    return row


def tag_labels(sentence: Sentence, other: Sentence | None, mark: Mark | None) -> list[Label]:
    """The tags that stand in a constituency tree."""
    return layer_row(tag_column("xpos", sentence, other or sentence), sentence, other, mark)


def phrase_labels(sentence: Sentence, other: Sentence | None, mark: Mark | None) -> list[Label]:
    """A label for each bracket. One is marked if ``other`` lacks that bracket."""
    tree = sentence.tree or Tree()
    found = tree.found_in((other or sentence).tree or Tree())
    probabilities = sentence.confidence.brackets if sentence.confidence else ()
    labels = []
    for index, bracket in enumerate(tree.brackets):
        data = {"index": index, **bracket._asdict()}
        text = Text(bracket.label, "phrase", data, None if found[index] else mark)
        labels.append(Label.of(text, probabilities, index))
    return labels


def finished(picture: Picture, sentence: Sentence) -> Picture:
    """The picture in the sentence's direction, with any translations underneath."""
    if runs_right_to_left(sentence.words):
        picture.mirror()
    left, top, width, height = picture.bounds()
    for line, translation in enumerate(notes.translations(sentence)):
        y = top + height + (line + 0.5) * BOX_HEIGHT
        picture.put(Text(translation, "translation"), left + width / 2, y)
    return picture
