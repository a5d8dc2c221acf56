"""A sentence with its annotation: what every reader, model, scorer and writer takes or gives."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from operator import itemgetter
from typing import Any, NamedTuple

from ramura.data import nltk_trees
from ramura.data.dependencies import Dependencies
from ramura.data.heads import head_words
from ramura.data.layers import NAMED_LAYERS, NO_TAG, Confidence, Layer, WordLayer
from ramura.data.render import display
from ramura.data.text.passages import Place
from ramura.data.tree import WRAPPERS, Bracket, Phrase, Span, Tree, has_label
from ramura.support.errors import Source

_LABEL, _END = itemgetter(0), itemgetter(2)
Spaces = tuple[str, str | None]
USUAL_SPACES: Spaces = ("", " ")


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


def first_misplaced(multiwords: Iterable[tuple[str, int, int]], length: int) -> int | None:
    """The index of the first token that overlaps an earlier one, or is not within the words."""
    covered = 0
    for index, (_, start, end) in enumerate(multiwords):
        if not covered <= start < end <= length:
            return index
        covered = end
    return None


@dataclass(frozen=True, slots=True)
class Sentence:
    """Words with their annotation. Two sentences are equal if their words and annotation are.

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
        other_layers: Any further annotation by name: a tuple with a string for each word, a
            ``Tree`` of labelled spans, or ``Dependencies`` for labelled arcs.
        document: The name of the document that it is from, or ``None``.
        paragraph: The number of its paragraph in that document, counted from 1, or ``None``.
        id: Its identifier, such as a CoNLL-U ``sent_id``, or ``None``.
        treebank: In training, the name of the treebank that it is from.
        metadata: The other fields of the table's row, or of the ``(text, metadata)`` pair, that
            it is from.
        spaces: In raw text, the white space before it that no other sentence has, and that after
            it. With ``text``, these rebuild the input. At the text's very end, it is ``None``.
        copied: The layers that a model's input had and the model did not predict. They are never
            scored. It is ``None`` for a sentence that has not been through a model.
        filled: The indices of the words, or of the tree's brackets, whose values a model filled
            in among given ones, by tag column, ``lemmas``, ``heads``, ``relations`` or ``tree``.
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
    lemmas: WordLayer | None = field(default=None, repr=False)
    dependencies: Dependencies | None = field(default=None, repr=False)
    multiwords: tuple[Multiword, ...] = field(default=(), repr=False)
    other_layers: Mapping[str, Layer] = field(default_factory=dict, repr=False)
    document: str | None = field(default=None, compare=False, repr=False)
    paragraph: int | None = field(default=None, compare=False, repr=False)
    id: str | None = field(default=None, compare=False, repr=False)
    treebank: str | None = field(default=None, compare=False, repr=False)
    metadata: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    spaces: Spaces = field(default=USUAL_SPACES, compare=False, repr=False)
    copied: tuple[str, ...] | None = field(default=None, compare=False, repr=False)
    filled: Mapping[str, tuple[int, ...]] = field(default_factory=dict, compare=False, repr=False)

    def __hash__(self) -> int:
        return hash(self.words)

    def __post_init__(self) -> None:
        given: object = self.words
        if isinstance(given, str):
            raise self.source.error(f"a sentence takes a list of words, not the text {given!r:.60}")
        # Readers and models give tuples already, and make a great many sentences.
        for name in ("words", "multiwords", "lemmas"):
            if type(value := getattr(self, name)) is not tuple and value is not None:
                object.__setattr__(self, name, tuple(value))
        object.__setattr__(self, "tags", {name: tuple(tags) for name, tags in self.tags.items()})
        if self.other_layers:
            others = {
                n: tuple(x) if isinstance(x, list) else x for n, x in self.other_layers.items()
            }
            object.__setattr__(self, "other_layers", others)
            if taken := others.keys() & {*self.tags, *NAMED_LAYERS}:
                raise self.source.error(f"two layers are named {min(taken)}")
        self._check_lengths()

    def _check_lengths(self) -> None:
        length = len(self.words)
        if self.offsets is not None and len(self.offsets) != length:
            raise self.source.error(f"{len(self.offsets)} offsets for {length} words")
        for name, layer in self.annotation().items():
            if isinstance(layer, Tree):
                if max(map(_END, layer.brackets), default=0) > length:
                    raise self.source.error(
                        f"the {name} reaches past the sentence's {length} words"
                    )
            elif isinstance(layer, Dependencies):
                if len(layer.heads) != length:
                    raise self.source.error(f"{len(layer.heads)} heads for {length} words")
            elif len(layer) != length:
                values = f"{name} tags" if name in self.tags else name
                raise self.source.error(f"{len(layer)} {values} for {length} words")

    @property
    def place(self) -> Place:
        """Its ``document`` and ``paragraph``."""
        return Place(self.document, self.paragraph)

    def annotation(self) -> dict[str, Layer]:
        """Every layer that it has, by name, in the order of ``layers``."""
        found: dict[str, Layer] = dict(self.tags)
        for name in NAMED_LAYERS:
            if (layer := getattr(self, name)) is not None:
                found[name] = layer
        found.update(self.other_layers)
        return found

    def layers(self) -> list[str]:
        """Its layers' names: tag columns, ``tree``, ``lemmas``, ``dependencies``, then others."""
        return list(self.annotation())

    def word_layers(self) -> dict[str, WordLayer]:
        """The layers with a value for each word, such as tag columns and ``lemmas``."""
        return {name: one for name, one in self.annotation().items() if isinstance(one, tuple)}

    def span_layers(self) -> dict[str, Tree]:
        """The layers of labelled spans, such as ``tree``."""
        return {name: one for name, one in self.annotation().items() if isinstance(one, Tree)}

    def arc_layers(self) -> dict[str, Dependencies]:
        """The layers of labelled arcs, such as ``dependencies``."""
        return {n: one for n, one in self.annotation().items() if isinstance(one, Dependencies)}

    def annotated(self, layers: Mapping[str, Layer], **fields: Any) -> "Sentence":
        """A copy with these ``layers`` added or replaced, and new values for any other ``fields``.

        A layer is a tag column only if ``tags`` has its name, here or among the ``fields``.
        """
        tags, others = dict(fields.pop("tags", self.tags)), dict(self.other_layers)
        for name, layer in layers.items():
            if name in NAMED_LAYERS:
                fields[name] = layer
            elif name in tags:
                tags[name] = layer
            else:
                others[name] = layer
        return replace(self, tags=tags, other_layers=others, **fields)

    def with_layers(self, names: Container[str]) -> "Sentence":
        """A copy that keeps only the layers in ``names``."""
        dropped: dict[str, Any] = {name: None for name in NAMED_LAYERS if name not in names}
        tags = {name: layer for name, layer in self.tags.items() if name in names}
        others = {name: layer for name, layer in self.other_layers.items() if name in names}
        return replace(self, tags=tags, other_layers=others, **dropped)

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
        heads = head_words(self.tree, self.main_tags()) if self.tree else ()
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
            head = heads[index]
            word = None if head is None else self.words[head]
            found.append(Phrase(label, start, end, words, text, offsets, probability, word, head))
        return found

    def to_nltk(self) -> Any:
        """The sentence as an ``nltk.Tree``, with each word as one leaf under its tag."""
        return nltk_trees.to_nltk(self.words, self.main_tags(), self.tree or Tree())

    @staticmethod
    def from_nltk(tree: Any) -> "Sentence":
        """The words, ``xpos`` tags and phrases of ``tree``, an ``nltk.Tree``."""
        return assemble(*nltk_trees.from_nltk(tree), Source())

    def _repr_svg_(self) -> str:
        """Jupyter shows a sentence as its tree."""
        return display.as_svg(self)

    def __str__(self) -> str:
        """The tree as indented text, and the dependencies if there are any."""
        return display.as_text(self)


def assemble(
    words: list[str],
    tags: list[str],
    slots: list[Bracket | None],
    source: Source,
    *,
    checked: bool = False,
) -> Sentence:
    """A sentence from its brackets, parents first. The root wrapper is taken off.

    With ``checked``, the brackets are known to nest, and to run from left to right.
    """
    brackets = tuple(filter(None, slots))
    outer = 0
    for label, start, end in brackets:
        if label.upper() not in WRAPPERS or (start, end) != (0, len(words)):
            break
        outer += 1
    if not all(map(_LABEL, brackets[outer:])):
        raise source.error("a bracket inside the tree has no label")
    tree = (Tree._of_checked if checked else Tree)(
        brackets[outer:], brackets[0].label if outer else None
    )
    tagged = tags.count(NO_TAG) < len(tags)
    # The historical Penn treebanks end each tree with ``(ID name)``, outside its phrases.
    has_id = tags[-1:] == ["ID"] and 0 < max(map(_END, tree.brackets), default=0) < len(words)
    columns = {"xpos": tuple(tags)} if tagged else {}
    return Sentence(tuple(words), columns, tree, source, id=words[-1] if has_id else None)
