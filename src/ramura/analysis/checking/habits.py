"""How usual a sentence's annotation is, by the counts of the treebank's other sentences.

A model that disagrees with the treebank is most often wrong itself. The annotation around the
place tells the two cases apart: an error leaves a tag, a relation or a phrase in odd company.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence

from ramura.analysis.checking.suspects import Suspect
from ramura.data.dependencies import Dependencies
from ramura.data.layers import LEMMAS
from ramura.data.sentence import Sentence
from ramura.data.tree import Tree

Event = tuple[str, Hashable, Hashable]
"""A kind of choice, the context in which it is made, and what was chosen."""


class Habits:
    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self._counts: Counter[Hashable] = Counter()
        for sentence in sentences:
            self._counts.update(_keys(_events(sentence)))

    def gains(self, sentence: Sentence, suspects: Sequence[Suspect]) -> Iterator[float]:
        """For each suspect, the log of how many times more usual the corrected sentence is."""
        if not suspects:
            return
        events = Counter(_events(sentence))
        own = Counter(_keys(events.elements()))

        def log_probability(event: Event) -> float:
            """Smoothed towards the choice's frequency in any context. The sentence is left out."""
            both, context, choice, kind = (self._counts[key] - own[key] for key in _keys([event]))
            return math.log((both + 3 * (choice + 0.5) / (kind + 20)) / (context + 3))

        for suspect in suspects:
            difference = Counter(_events(suspect.corrected()))
            difference.subtract(
                events if suspect.sentence is sentence else _events(suspect.sentence)
            )
            yield sum(times * log_probability(one) for one, times in difference.items() if times)


def _keys(events: Iterable[Event]) -> Iterator[Hashable]:
    for kind, context, choice in events:
        yield from ((kind, context, choice), (kind, context), (kind, ..., choice), kind)


def _events(sentence: Sentence) -> Iterator[Event]:
    words = [word.lower() for word in sentence.words]
    tags = sentence.tags.get("upos") or sentence.main_tags()
    for name, layer in sentence.annotation().items():
        if isinstance(layer, Tree):
            yield from _span_events(name, layer, tags)
        elif isinstance(layer, Dependencies):
            yield from _arc_events(name, layer, words, tags)
        else:
            for word, tag, value in zip(words, tags, layer, strict=True):
                yield f"{name} of a word", word, value
                if layer is not tags and name != LEMMAS:
                    yield f"{name} of a tag", tag, value
    for before, tag in zip(("", *tags), (*tags, ""), strict=True):
        yield "next tag", before, tag


def _arc_events(
    name: str, arcs: Dependencies, words: list[str], tags: tuple[str, ...]
) -> Iterator[Event]:
    for at, (head, relation) in enumerate(zip(arcs.heads, arcs.relations, strict=True)):
        if head is None or not 0 < head <= len(words):
            continue
        governor, distance = head - 1, head - 1 - at
        reach = distance > 0, abs(distance).bit_length()
        yield f"{name} of a word", words[at], relation
        yield f"{name} between tags", (tags[at], tags[governor], distance > 0), relation
        yield f"{name} head", (relation, tags[at]), tags[governor]
        yield f"{name} reach", relation, reach
        yield f"{name} above", relation, arcs.relations[governor]
        low, high = sorted((at + 1, head))
        crosses = any(not low <= (one or 0) <= high for one in arcs.heads[low : high - 1])
        yield f"{name} crossing", (), crosses


def _span_events(name: str, tree: Tree, tags: tuple[str, ...]) -> Iterator[Event]:
    """Each phrase chooses its children from left to right, and then to end."""
    open_phrases = [["", "("]]
    for event, index in tree.walk(len(tags)):
        if event == "close":
            child = ")"
        else:
            child = tags[index] if event == "word" else tree.brackets[index].label
        label, before = open_phrases[-1]
        yield f"{name} child", (label, before), child
        open_phrases[-1][1] = child
        if event == "open":
            open_phrases.append([child, "("])
        elif event == "close":
            open_phrases.pop()
