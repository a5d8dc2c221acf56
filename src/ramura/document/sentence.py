"""A sentence with its annotation: what every reader, model, scorer and writer takes or gives."""

import math
from collections.abc import Container, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from operator import attrgetter
from pkgutil import resolve_name
from typing import Any, NamedTuple

from ramura.document.dependencies import Dependencies
from ramura.document.phrase import Phrase, has_label
from ramura.document.tree import Span, Tree
from ramura.errors import InputError

NO_TAG = "_"
FEATURES = "feats"
# The layers of annotation that are not tag columns. Each is a field of ``Sentence``.
LAYERS = ("tree", "lemmas", "dependencies")

_END = attrgetter("end")
# Functions behind some methods. Their modules import this one, so they are looked up when called.
_TO_NLTK = "ramura.formats.nltk_trees:to_nltk"
_FROM_NLTK = "ramura.formats.nltk_trees:from_nltk"
_AS_SVG = "ramura.render.display:as_svg"
_AS_TEXT = "ramura.render.display:as_text"


class Source(NamedTuple):
    """Where a sentence starts."""

    file: str = "<memory>"
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"

    def error(self, cause: str) -> InputError:
        return InputError(self.file, self.line, cause)


class Multiword(NamedTuple):
    """One written token that stands for several words, as ``des`` does for ``de les``.

    Attributes:
        form: The token as it is written.
        start: The index of its first word.
        end: The index after its last word.
    """

    form: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Confidence:
    """Probabilities, from 0 to 1, that a model's answers are right."""

    sentence: float
    """That the whole tree is right. With no tree, that all the arcs are, or else all the tags."""
    tags: Mapping[str, tuple[float, ...]]
    """For each tag column, a probability for each word."""
    brackets: tuple[float, ...] = ()
    """One for each of the tree's brackets, in their order."""
    _: KW_ONLY
    lemmas: tuple[float, ...] = ()
    """One for each word."""
    arcs: tuple[float, ...] = ()
    """For each word, that both its head and its relation are right."""

    @classmethod
    def of_tags(cls, tags: Mapping[str, tuple[float, ...]]) -> "Confidence":
        return cls(math.prod(map(math.prod, tags.values()), start=1.0), tags)


@dataclass(frozen=True, slots=True)
class Sentence:
    """Words with their annotation. Two sentences are equal if their words, tags and tree are.

    Attributes:
        words: The words, as they were written.
        tags: For each tag column (``upos``, ``xpos``, ``feats``), a tag for each word.
        tree: The constituency ``Tree``, or ``None``.
        source: The ``file`` and ``line`` where the sentence starts.
        extras: Under a format's name, what its writer needs to give back the rest of the record.
        text: The sentence as it was written, or ``None``.
        offsets: If it was cut from raw text, each word's start and end in that whole input.
        confidence: The model's ``Confidence``, if that was asked for.
        lemmas: One for each word, with ``_`` where it is not known; or ``None``.
        dependencies: The ``Dependencies``, or ``None``.
        multiwords: A ``Multiword`` for each token that stands for several words.
    """

    words: tuple[str, ...]
    tags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    tree: Tree | None = None
    source: Source = field(default=Source(), compare=False)
    extras: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    _: KW_ONLY
    text: str | None = field(default=None, compare=False, repr=False)
    offsets: tuple[Span, ...] | None = field(default=None, compare=False, repr=False)
    confidence: Confidence | None = field(default=None, compare=False, repr=False)
    lemmas: tuple[str, ...] | None = field(default=None, compare=False, repr=False)
    dependencies: Dependencies | None = field(default=None, compare=False, repr=False)
    multiwords: tuple[Multiword, ...] = field(default=(), compare=False, repr=False)

    def __hash__(self) -> int:
        return hash(self.words)

    def __post_init__(self) -> None:
        given: object = self.words
        if isinstance(given, str):
            raise self.source.error(f"a sentence takes a list of words, not the text {given!r:.60}")
        object.__setattr__(self, "words", tuple(self.words))
        object.__setattr__(self, "tags", {name: tuple(tags) for name, tags in self.tags.items()})
        for name, tags in self.tags.items():
            if len(tags) != len(self.words):
                raise self.source.error(f"{len(tags)} {name} tags for {len(self.words)} words")
        heads = self.dependencies.heads if self.dependencies else None
        for name, items in (("offsets", self.offsets), ("lemmas", self.lemmas), ("heads", heads)):
            if items is not None and len(items) != len(self.words):
                raise self.source.error(f"{len(items)} {name} for {len(self.words)} words")
        if self.tree and max(map(_END, self.tree.brackets), default=0) > len(self.words):
            raise self.source.error(f"the tree reaches past the sentence's {len(self.words)} words")

    def layers(self) -> list[str]:
        """The layers that it has: tag columns, then ``tree``, ``lemmas``, ``dependencies``."""
        return [*self.tags, *(name for name in LAYERS if getattr(self, name) is not None)]

    def with_layers(self, names: Container[str]) -> "Sentence":
        """A copy that keeps only the layers in ``names``."""
        dropped: dict[str, Any] = {name: None for name in LAYERS if name not in names}
        return replace(self.with_columns(names), **dropped)

    def with_columns(self, names: Container[str]) -> "Sentence":
        """A copy that keeps only the tag columns in ``names``."""
        return replace(self, tags={name: tags for name, tags in self.tags.items() if name in names})

    def column(self, name: str) -> tuple[str, ...]:
        """The tags of the column ``name``, all ``_`` if the sentence lacks it."""
        return self.tags.get(name) or (NO_TAG,) * len(self.words)

    def main_column(self) -> str:
        """The tag column to use where only one fits: ``xpos``, or else the first."""
        return "xpos" if "xpos" in self.tags else next(iter(self.tags), "xpos")

    def main_tags(self) -> tuple[str, ...]:
        """The tags of ``main_column``."""
        return self.column(self.main_column())

    def phrases(self, *labels: str) -> list[Phrase]:
        """The tree's phrases, parents before children and left before right.

        Args:
            labels: Which phrases; by default all. ``"NP"`` also finds ``NP-SBJ`` and ``NP=2``.
        """
        brackets = self.tree.brackets if self.tree else ()
        probabilities = self.confidence.brackets if self.confidence else ()
        found = []
        for index, (label, start, end) in enumerate(brackets):
            if labels and not any(has_label(label, wanted) for wanted in labels):
                continue
            words = self.words[start:end]
            text, offsets = " ".join(words), None
            if self.offsets:
                origin, offsets = (
                    self.offsets[0][0],
                    (self.offsets[start][0], self.offsets[end - 1][1]),
                )
                if self.text:
                    text = self.text[offsets[0] - origin : offsets[1] - origin]
            probability = probabilities[index] if probabilities else None
            found.append(Phrase(label, start, end, words, text, offsets, probability))
        return found

    def to_nltk(self) -> Any:
        """The sentence as an ``nltk.Tree``, with each word as one leaf under its tag."""
        return resolve_name(_TO_NLTK)(self)

    @staticmethod
    def from_nltk(tree: Any) -> "Sentence":
        """The words, ``xpos`` tags and phrases of ``tree``, an ``nltk.Tree``."""
        return resolve_name(_FROM_NLTK)(tree)

    def _repr_svg_(self) -> str:
        """Jupyter shows a sentence as its tree."""
        return resolve_name(_AS_SVG)(self)

    def __str__(self) -> str:
        """The tree as indented text, and the dependencies if there are any."""
        return resolve_name(_AS_TEXT)(self)


def is_tagged(column: str, tag: str) -> bool:
    """``_`` means not annotated, except in ``feats``, where it means no features."""
    return tag != NO_TAG or column == FEATURES
