"""The annotation that a model finds improbable, with what the model would put there."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ramura.analysis.checking.suspects import Suspect, cross, value_at
from ramura.data.sentence import Sentence
from ramura.data.tree import Bracket, Tree

_SMALLEST = 1e-6


def doubted(
    sentence: Sentence, answer: Sentence, given: Mapping[str, Sequence[float | None]]
) -> Iterator[Suspect]:
    """``given`` has the probability of each of the sentence's values, by layer."""
    answers: dict[str, Any] = answer.annotation()
    sure = answer.confidence.by_layer() if answer.confidence else {}
    for name, layer in sentence.annotation().items():
        theirs = answers.get(name)
        if name not in given or theirs is None:
            continue
        if isinstance(layer, Tree):
            ours = _unmatched(layer, theirs, given[name])
            for group in _conflicts(ours, _unmatched(theirs, layer, sure.get(name, ()))):
                yield _bracket_suspect(sentence, name, *group)
            continue
        for at, probability in enumerate(given[name]):
            old, new = value_at(layer, at), value_at(theirs, at)
            if probability is not None and old != new:
                evidence = _log(sure[name][at]) - _log(probability)
                reason = _reason(probability, sure[name][at])
                yield Suspect(sentence, name, at, at + 1, old, new, "model", reason, evidence)


def _log(probability: float) -> float:
    return math.log(max(probability, _SMALLEST))


def _reason(given: float, suggested: float) -> str:
    return f"the model gives {given:.1%} to the first and {suggested:.1%} to the second"


Weighed = list[tuple[Bracket, float]]


def _unmatched(tree: Tree, other: Tree, probabilities: Sequence[float | None]) -> Weighed:
    rows = zip(tree.brackets, tree.found_in(other), probabilities, strict=False)
    return [(bracket, share or 0.0) for bracket, found, share in rows if not found]


def _conflicts(ours: Weighed, theirs: Weighed) -> list[tuple[Weighed, Weighed]]:
    """Group the brackets that only one tree has, so that each group can be swapped on its own."""

    def rivals(one: Bracket, other: Bracket) -> bool:
        moved = one.label == other.label and (one.start == other.start or one.end == other.end)
        return moved or one[1:] == other[1:] or cross(one, other)

    groups: list[tuple[Weighed, Weighed]] = [([one], []) for one in ours]
    for new in theirs:
        joined: tuple[Weighed, Weighed] = [], [new]
        apart = []
        for old, others in groups:
            if any(rivals(new[0], bracket) for bracket, _ in old):
                joined = joined[0] + old, others + joined[1]
            else:
                apart.append((old, others))
        groups = [*apart, joined]
    return groups


def _bracket_suspect(sentence: Sentence, layer: str, old: Weighed, new: Weighed) -> Suspect:
    """Having no bracket is as probable as the other side's brackets are not."""
    ours, theirs = [share for _, share in old], [share for _, share in new]
    given, suggested = min(ours or [1 - max(theirs)]), min(theirs or [1 - max(ours)])
    before, after = (tuple(bracket for bracket, _ in side) for side in (old, new))
    start, end = min(b.start for b in before + after), max(b.end for b in before + after)
    reason, evidence = _reason(given, suggested), _log(suggested) - _log(given)
    return Suspect(sentence, layer, start, end, before, after, "model", reason, evidence)
