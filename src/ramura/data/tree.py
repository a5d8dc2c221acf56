"""A constituency tree, held as a flat list of brackets so that no walk needs recursion."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TYPE_CHECKING, Literal, NamedTuple

from ramura.support.errors import RamuraError

if TYPE_CHECKING:
    from ramura.data.heads import Heads

Span = tuple[int, int]
Chain = tuple[str, ...]

# Labels that only wrap a whole tree, in upper case.
WRAPPERS = {"", "TOP", "ROOT", "VROOT", "S1"}


class Bracket(NamedTuple):
    """A phrase in a ``Tree``.

    Attributes:
        label: Such as ``NP``.
        start: The index of its first word.
        end: The index after its last word.
    """

    label: str
    start: int
    end: int


def unmatched(gold: Sequence[Bracket], predicted: Sequence[Bracket]) -> list[Collection[Bracket]]:
    """The missed and the added brackets. A label repeated on a span must be predicted as often."""
    if gold == predicted:
        return [(), ()]
    truths, answers = set(gold), set(predicted)
    if len(truths) == len(gold) and len(answers) == len(predicted):
        return [truths - answers, answers - truths]
    wanted, found = Counter(gold), Counter(predicted)
    return [list((wanted - found).elements()), list((found - wanted).elements())]


def _first_misplaced(brackets: Iterable[Bracket]) -> Bracket | None:
    """The first bracket that is empty, out of order, or crosses an earlier one."""
    open_ends: list[int] = []
    last_start = 0
    for bracket in brackets:
        _, start, end = bracket
        while open_ends and open_ends[-1] <= start:
            open_ends.pop()
        if not last_start <= start < end or (open_ends and end > open_ends[-1]):
            return bracket
        open_ends.append(end)
        last_start = start
    return None


@dataclass(frozen=True, slots=True)
class Tree:
    """A constituency tree. Trees that differ only in their wrapper are equal.

    Attributes:
        brackets: A ``Bracket`` for each phrase, parents before children and left before right.
            Tags and the root wrapper are not brackets.
        wrapper: The label around the whole tree, such as ``TOP`` or ``ROOT``, kept for writing.
            It is empty for a bracket with no label, and ``None`` if there is no wrapper.
        heads: The head rules of the scheme that it was cleaned by, or ``None``.
    """

    brackets: tuple[Bracket, ...] = ()
    wrapper: str | None = field(default="TOP", compare=False)
    heads: "Heads | None" = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        brackets = tuple(self.brackets)
        if set(map(type, brackets)) != {Bracket}:
            brackets = tuple(Bracket(*bracket) for bracket in brackets)
        if _first_misplaced(brackets):  # Those of a file are in order, so most trees skip the sort.
            brackets = tuple(sorted(brackets, key=lambda b: (b.start, -b.end)))
            if bracket := _first_misplaced(brackets):
                raise RamuraError(f"{bracket} is empty, or crosses another bracket")
        object.__setattr__(self, "brackets", brackets)

    @classmethod
    def _of_checked(cls, brackets: tuple[Bracket, ...], wrapper: str | None) -> "Tree":
        """Skips the checks, which would be a tenth of the time that reading brackets takes."""
        tree = object.__new__(cls)
        for name, value in (("brackets", brackets), ("wrapper", wrapper), ("heads", None)):
            object.__setattr__(tree, name, value)
        return tree

    @classmethod
    def of_chains(
        cls,
        spans: Iterable[tuple[int, int, int]],
        chains: Sequence[Chain],
        wrapper: str | None = "TOP",
    ) -> "Tree":
        """Build a tree from ``spans``: each is a start, an end and an index into ``chains``."""
        brackets = [Bracket(label, start, end) for start, end, at in spans for label in chains[at]]
        return cls(tuple(brackets), wrapper)

    def found_in(self, other: "Tree") -> list[bool]:
        """For each bracket, whether ``other`` has it. Each of its brackets matches only once."""
        unmatched, found = Counter(other.brackets), []
        for bracket in self.brackets:
            found.append(unmatched[bracket] > 0)
            unmatched[bracket] -= 1
        return found

    def chains(self) -> dict[Span, Chain]:
        """The labels on each span, outermost first: a unary chain is one entry."""
        chains: dict[Span, Chain] = {}
        for label, start, end in self.brackets:
            chains[start, end] = (*chains.get((start, end), ()), label)
        return chains

    def keep_words(self, kept: Sequence[bool]) -> "Tree":
        """The tree over the words for which ``kept`` is true, less the phrases left empty."""
        position = [0, *accumulate(map(int, kept))]
        moved = (Bracket(b.label, position[b.start], position[b.end]) for b in self.brackets)
        return Tree(tuple(b for b in moved if b.start < b.end), self.wrapper)

    def walk(self, length: int) -> Iterator[tuple[Literal["open", "word", "close"], int]]:
        """Walk the tree over ``length`` words. Each event has its bracket's or word's index."""
        opened: list[int] = []
        upcoming = 0
        for word in range(length):
            while upcoming < len(self.brackets) and self.brackets[upcoming].start == word:
                yield "open", upcoming
                opened.append(upcoming)
                upcoming += 1
            yield "word", word
            while opened and self.brackets[opened[-1]].end == word + 1:
                yield "close", opened.pop()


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
    head: str | None = field(default=None, compare=False)
    """The head word, by the scheme's head rules. It is ``None`` if no rules suit the tags."""
    head_index: int | None = field(default=None, compare=False)
    """The index of that word in the sentence."""

    def __str__(self) -> str:
        return self.text


def has_label(label: str, wanted: str) -> bool:
    """Whether a label is the wanted one, perhaps with function tags or an index after it."""
    return label == wanted or label.startswith((f"{wanted}-", f"{wanted}="))
