"""A piece of annotation that may be wrong, and the change that would mend it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ramura.data.dependencies import ROOT, Dependencies
from ramura.data.layers import Layer
from ramura.data.sentence import Sentence
from ramura.data.tree import Bracket, Tree
from ramura.treebanks.typos import Typo, values_of

_WORDS_QUOTED = 7
_TYPO_EVIDENCE = 14.0


Kind = Literal["typo", "variation", "model"]


class Arc(NamedTuple):
    head: int | None
    relation: str


Value = str | Arc | tuple[Bracket, ...]
"""What a word has in a word layer or an arc layer, or some brackets of a span layer."""


@dataclass
class Suspect:
    sentence: Sentence
    layer: str
    start: int
    end: int
    given: Value
    suggested: Value
    kind: Kind
    reason: str
    evidence: float
    """For its being wrong, on the scale of log odds."""

    def corrected(self) -> Sentence:
        """The sentence with the suggestion taken. A new bracket displaces those that it crosses."""
        old, new, at = self.sentence.annotation()[self.layer], self.suggested, self.start
        layer: Layer
        if isinstance(old, Tree):
            added, kept, place = brackets_in(new), list(old.brackets), len(old.brackets)
            for one in brackets_in(self.given):
                place = min(place, kept.index(one))
                kept.remove(one)
            kept[place:place] = added  # A unary chain keeps its order.
            fitting = (one for one in kept if not any(cross(one, other) for other in added))
            layer = Tree(tuple(fitting), old.wrapper)
        elif isinstance(old, Dependencies):
            assert isinstance(new, Arc)
            heads = (*old.heads[:at], new.head, *old.heads[at + 1 :])
            layer = Dependencies(
                heads, (*old.relations[:at], new.relation, *old.relations[at + 1 :])
            )
        else:
            layer = (*old[:at], str(new), *old[at + 1 :])
        return self.sentence.annotated({self.layer: layer})

    def describe(self, value: Value) -> str:
        words = self.sentence.words
        if isinstance(value, str):
            return value
        if not isinstance(value, Arc):
            shown = (f"[{label} {quoted(words[start:end])}]" for label, start, end in value)
            return " ".join(shown) or "no bracket"
        head, relation = value
        if head is None:
            return relation
        if head == ROOT:
            return relation if relation == "root" else f"{relation} of the root"
        return f"{relation} of {words[head - 1] if 0 < head <= len(words) else '?'} ({head})"


def brackets_in(value: Value) -> tuple[Bracket, ...]:
    return () if isinstance(value, str | Arc) else value


def quoted(words: Sequence[str]) -> str:
    return " ".join(words if len(words) <= _WORDS_QUOTED else [*words[:4], "…", *words[-2:]])


def cross(one: Bracket, other: Bracket) -> bool:
    return (
        one.start < other.start < one.end < other.end
        or other.start < one.start < other.end < one.end
    )


def value_at(layer: Sequence[str] | Dependencies, word: int) -> str | Arc:
    if isinstance(layer, Dependencies):
        return Arc(layer.heads[word], layer.relations[word])
    return layer[word]


def misspelt(sentence: Sentence, typos: Sequence[Typo]) -> Iterator[Suspect]:
    """Each place where the sentence has one of the typos."""
    layers = sentence.annotation()
    for name, value, meant in typos:
        layer = layers.get(name, ())
        for at in (at for at, one in enumerate(values_of(layer)) if one == value):
            span = at, at + 1
            change: tuple[Value, Value] = value, meant
            if isinstance(layer, Tree):
                bracket = layer.brackets[at]
                span, change = bracket[1:], ((bracket,), (bracket._replace(label=meant),))
            elif isinstance(layer, Dependencies):
                change = Arc(layer.heads[at], value), Arc(layer.heads[at], meant)
            reason = "it looks like a typo"
            yield Suspect(sentence, name, *span, *change, "typo", reason, _TYPO_EVIDENCE)
