"""Which treebanks annotate alike, and so can teach the same labels."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from ramura.data.layers import NO_TAG, is_tagged
from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence

Teachers = dict[str, tuple[str, ...]]
"""For each layer, the names of the treebanks that it is learnt from."""

# The standard for words is shared or kept apart as if it were a layer of this name.
WORDS = "<words>"
# How much of one treebank another may lack, and still agree with it. UD treebanks of different
# languages lack up to 8% of each other's UPOS tags and relations, and over half of the words.
# Unrelated sets of phrase labels differ by only 6%, since all have S, NP and VP.
_FOREIGN_LABELS, _FOREIGN_PHRASES, _FOREIGN_WORDS = 0.15, 0.03, 0.45
# The share of one treebank's words that another may have often, and always divide in another way.
_DIVIDED_OTHERWISE, _OFTEN = 0.01, 3


class Usage:
    """How often a treebank uses each label of each layer, and each word."""

    def __init__(self, sentences: Sequence[Sentence], scheme: Scheme) -> None:
        self.spelling = scheme.spelling
        self.labels: dict[str, Counter[str]] = {}
        self.phrasal: set[str] = set()
        self.lexical: set[str] = set()
        """The layers, such as lemmas, whose values belong to words and form no closed set."""
        self.readings = Counter[tuple[str, ...]]()
        """The letters of each word, pair of words and multiword token, then its words."""
        for one in sentences:
            for layer, labels in _labels(one):
                if filled := [label for label in labels if label != NO_TAG]:
                    self.labels.setdefault(layer, Counter()).update(filled)
            self.phrasal.update(one.span_layers())
            self.lexical.update(one.word_layers().keys() - one.tags.keys())
            words = [word.lower() for word in one.words]
            self.labels.setdefault(WORDS, Counter()).update(words)
            self.readings.update((_letters(word), word) for word in words)
            self.readings.update((_letters(a + b), a, b) for a, b in pairwise(words))
            self.readings.update((form.lower(), *words[a:b]) for form, a, b in one.multiwords)

    def agrees(self, other: "Usage", layer: str) -> bool:
        """Whether both follow one standard in a layer that both have."""
        if layer == WORDS or layer in self.lexical:
            return self._same_words(other) and other._same_words(self)
        limit = _FOREIGN_PHRASES if layer in self.phrasal else _FOREIGN_LABELS
        ours, theirs = self.labels[layer], other.labels[layer]
        return max(_foreign_share(ours, theirs), _foreign_share(theirs, ours)) <= limit

    def resembles(self, other: "Usage") -> bool:
        """Whether both have roughly one language and the same tag sets, however small they are."""
        return all(
            _foreign_share(self.labels[layer], other.labels[layer]) <= _FOREIGN_WORDS
            for layer in self.labels.keys() & other.labels.keys()
        )

    def _same_words(self, other: "Usage") -> bool:
        ours, theirs = self.labels[WORDS], other.labels[WORDS]
        if self.spelling != other.spelling or _foreign_share(ours, theirs) > _FOREIGN_WORDS:
            return False
        known = {reading[0] for reading, count in other.readings.items() if count >= _OFTEN}
        contradicted = sum(
            count
            for reading, count in self.readings.items()
            if reading[0] in known and reading not in other.readings
        )
        return contradicted <= _DIVIDED_OTHERWISE * ours.total()


def _letters(text: str) -> str:
    return text.replace(" ", "").replace("_", "")


def _labels(sentence: Sentence) -> Iterator[tuple[str, Iterable[str]]]:
    yield from sentence.word_layers().items()
    for layer, tree in sentence.span_layers().items():
        yield layer, (bracket.label for bracket in tree.brackets)
    for layer, arcs in sentence.arc_layers().items():
        pairs = zip(arcs.heads, arcs.relations, strict=True)
        # Subtypes are left out. An arc with no relation still counts as annotation.
        yield (
            layer,
            (label.split(":")[0].strip(NO_TAG) for head, label in pairs if head is not None),
        )


def _foreign_share(counts: Counter[str], known: Counter[str]) -> float:
    """The share of ``counts`` that ``known`` lacks, less what more of its own text would bring.

    That is Good and Turing's estimate, with a margin for the chance of small samples.
    """
    unseen = sum(count for label, count in counts.items() if label not in known) / counts.total()
    expected = (sum(count == 1 for count in known.values()) + 1) / known.total()
    margin = 3 * (expected / min(counts.total(), known.total())) ** 0.5
    return unseen - expected - margin


def _groups(usages: Mapping[str, Usage], layer: str) -> list[tuple[str, ...]]:
    """The treebanks that have the layer. Each joins the first earlier one that it agrees with."""
    found: dict[str, tuple[str, ...]] = {}
    for name, usage in usages.items():
        if layer in usage.labels:
            first = next((other for other in found if usages[other].agrees(usage, layer)), name)
            found[first] = (*found.get(first, ()), name)
    return list(found.values())


def who_teaches(usages: Mapping[str, Usage]) -> dict[str, Teachers]:
    """For each treebank, those that agree with it.

    A treebank that lacks a layer takes it from the first that has it, if possible with its words.
    """
    taught: dict[str, Teachers] = {name: {} for name in usages}
    layers = [WORDS, *(layer for usage in usages.values() for layer in usage.labels)]
    for layer in dict.fromkeys(layers):
        found = _groups(usages, layer)
        for name, own in taught.items():
            nearest = (name, *own.get(WORDS, ()), *usages)
            own[layer] = next(group for near in nearest for group in found if near in group)
    return taught


def pooled_teachers(treebanks: Mapping[str, Sequence[Sentence]]) -> Teachers:
    """Under ``pool_treebanks``: all teach every layer, but for a column with another tag set."""
    layers = {layer for own in treebanks.values() for one in own for layer in one.layers()}
    teachers = dict.fromkeys(layers, tuple(treebanks))
    known: dict[str, set[str]] = {}
    for name, own in treebanks.items():
        for column in {column for one in own for column in one.tags}:
            tags = [
                tag for one in own for tag in one.tags.get(column, ()) if is_tagged(column, tag)
            ]
            first = known.setdefault(column, set(tags))
            if sum(tag in first for tag in tags) < 0.9 * len(tags):
                teachers[column] = tuple(other for other in teachers[column] if other != name)
    return teachers
