"""A phrase of a sentence, with its words and its place in the text."""

from dataclasses import dataclass

from ramura.document.tree import Span


@dataclass(frozen=True, slots=True)
class Phrase:
    """One bracket of a tree, as ``Sentence.phrases`` gives it."""

    label: str
    """Such as ``NP``."""
    start: int
    """The index of the first word."""
    end: int
    """The index after the last word."""
    words: tuple[str, ...]
    """The words that it covers."""
    text: str
    """As it was written if the sentence has offsets, and otherwise the words joined by spaces."""
    offsets: Span | None = None
    """The start and end character in the whole input, if the sentence was cut from raw text."""
    probability: float | None = None
    """That the bracket is right, if the model was asked for its confidence."""

    def __str__(self) -> str:
        return self.text


def has_label(label: str, wanted: str) -> bool:
    """Whether a label is the wanted one, perhaps with function tags or an index after it."""
    return label == wanted or label.startswith((f"{wanted}-", f"{wanted}="))
