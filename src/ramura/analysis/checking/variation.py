"""The same words in the same context, annotated in two ways.

The context is one word on each side, after Dickinson and Meurers's variation n-grams. The words
are one word, the words of a bracket, or the words from a head to its dependent.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ramura.analysis.checking.suspects import Arc, Suspect, Value, value_at
from ramura.data.dependencies import ROOT, Dependencies
from ramura.data.formats.word_lines import word_line
from ramura.data.layers import is_tagged
from ramura.data.sentence import Sentence
from ramura.data.tree import Bracket, Tree

Text = tuple[str, ...]

_LONGEST = 40
_CONTEXT_COUNTED = 4


class _Place(NamedTuple):
    number: int
    sentence: Sentence
    text: Text
    """The sentence in lower case, between two empty words."""
    start: int


def inconsistent(sentences: Sequence[Sentence]) -> Iterator[tuple[int, Suspect]]:
    """Each annotation that another one of the same words is at least as common as.

    It comes after the index of its sentence.
    """
    for length, places in _repeated(sentences):
        layers = {
            name: one for place in places for name, one in place.sentence.annotation().items()
        }
        for name, layer in layers.items():
            if isinstance(layer, Tree):
                yield from _minority(places, name, 0, length)
            elif length == 1 or isinstance(layer, Dependencies):
                for word in {0, length - 1}:
                    yield from _minority(places, name, word, length)


def _repeated(sentences: Sequence[Sentence]) -> Iterator[tuple[int, list[_Place]]]:
    """The length and the places of each run of words that occurs twice with the same neighbours."""
    texts = [("", *map(str.lower, one.words), "") for one in sentences]
    by_start: dict[Text, list[_Place]] = defaultdict(list)
    for number, (sentence, text) in enumerate(zip(sentences, texts, strict=True)):
        for start in range(len(sentence.words)):
            by_start[text[start : start + 3]].append(_Place(number, sentence, text, start))
    waiting = [(1, places) for places in by_start.values() if len(places) > 1]
    while waiting:
        length, places = waiting.pop()
        yield length, places
        longer: dict[str, list[_Place]] = defaultdict(list)
        for place in places:
            if length < _LONGEST and place.start + length < len(place.sentence.words):
                longer[place.text[place.start + length + 2]].append(place)
        waiting += [(length + 1, own) for own in longer.values() if len(own) > 1]


def _annotation(place: _Place, name: str, word: int, length: int) -> Hashable:
    """What the run has in a layer, in a form that does not depend on its place; or ``None``."""
    layer, start = place.sentence.annotation().get(name), place.start
    if isinstance(layer, Tree):
        return tuple(one.label for one in layer.brackets if one[1:] == (start, start + length))
    if layer is None:
        return None
    value = value_at(layer, start + word)
    if isinstance(value, str):
        return value if is_tagged(name, value) else None
    if value.head == ROOT:
        return Arc(None, value.relation) if length == len(place.sentence.words) else None
    # An arc that leaves the run depends on words that the places do not share.
    inside = value.head is not None and start < value.head <= start + length
    return Arc((value.head or 0) - start, value.relation) if inside else None


def _minority(
    places: list[_Place], name: str, word: int, length: int
) -> Iterator[tuple[int, Suspect]]:
    found = [(place, _annotation(place, name, word, length)) for place in places]
    counts = Counter(value for _, value in found if value is not None)
    if len(counts) < 2:
        return
    for place, value in found:
        other = next(one for one, _ in counts.most_common(2) if one != value)
        if value is None or counts[value] > counts[other]:
            continue
        example = next(one for one, theirs in found if theirs == other)
        source, line = example.sentence.source, word_line(example.sentence, example.start + word)
        where = f"at {source.file}:{line}" if line else f"in sentence {example.number + 1}"
        if counts[other] > 1:
            where = f"{counts[other]} times, as {where}"
        evidence = math.log(counts[other] / counts[value]) + _shared_context(place, example, length)
        given, suggested = (_placed(one, place.start, length) for one in (value, other))
        reason = f"the same words have that {where}"
        span = place.start, place.start + length
        suspect = Suspect(
            place.sentence, name, *span, given, suggested, "variation", reason, evidence
        )
        if isinstance(given, Arc):
            suspect = replace(suspect, start=place.start + word, end=place.start + word + 1)
        yield place.number, suspect


def _placed(value: Hashable, start: int, length: int) -> Value:
    if isinstance(value, Arc):
        return Arc(ROOT if value.head is None else start + value.head, value.relation)
    if isinstance(value, tuple):
        return tuple(Bracket(label, start, start + length) for label in value)
    return str(value)


def _shared_context(first: _Place, second: _Place, length: int) -> float:
    """From 0 to 4: the more words around them are the same, the surer a difference is an error."""
    if first.text == second.text:
        return _CONTEXT_COUNTED
    shared = 0
    for offsets in (
        range(-1, -1 - _CONTEXT_COUNTED, -1),
        range(length + 2, length + 2 + _CONTEXT_COUNTED),
    ):
        for offset in offsets:
            a, b = first.start + offset, second.start + offset
            if (
                min(a, b) < 0
                or not first.text[a : a + 1]
                or first.text[a : a + 1] != second.text[b : b + 1]
            ):
                break
            shared += 1
    return shared / 2
