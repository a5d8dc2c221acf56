"""A sentence's phrases, tags and words as numbered nodes, and the ways from one to others."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from ramura.data.sentence import Sentence
from ramura.data.tree import Span


class Nodes:
    """Phrases are numbered first, parents before children; then the tags; then the words.

    The root wrapper is a phrase if the sentence would be written with one. Links between nodes are
    worked out when a pattern asks, since most patterns look at only a few.
    """

    __slots__ = ("_ends", "_parents", "_starts", "first_tag", "first_word", "labels", "length")

    def __init__(self, sentence: Sentence) -> None:
        tree, length = sentence.tree, len(sentence.words)
        phrases: Sequence[tuple[str, int, int]] = tree.brackets if tree else ()
        wrapper = tree.wrapper if tree else None
        has_root = length == 1 or (phrases and phrases[0][1:] == (0, length))
        if length and (wrapper is not None or not has_root):
            phrases = (("TOP" if wrapper is None else wrapper, 0, length), *phrases)
        labels, starts, ends = zip(*phrases, strict=True) if phrases else ((), (), ())
        self.labels: tuple[str, ...] = labels + sentence.main_tags() + sentence.words
        self.length = length
        self.first_tag = len(phrases)
        self.first_word = len(phrases) + length
        self._starts: tuple[int, ...] = starts
        self._ends: tuple[int, ...] = ends
        self._parents: list[int] | None = None

    def span(self, node: int) -> Span:
        if node < self.first_tag:
            return self._starts[node], self._ends[node]
        start = (node - self.first_tag) % self.length
        return start, start + 1

    def children(self, node: int) -> Sequence[int]:
        first_tag, starts = self.first_tag, self._starts
        if node >= first_tag:
            return (node + self.length,) if node < self.first_word else ()
        children, phrase, word, end = [], node + 1, starts[node], self._ends[node]
        while word < end:
            if phrase < first_tag and starts[phrase] == word:
                children.append(phrase)
                word = self._ends[phrase]
                phrase = bisect_left(starts, word, phrase)
            else:
                children.append(first_tag + word)
                word += 1
        return children

    def parent(self, node: int) -> Sequence[int]:
        """One node, or none for the root."""
        if node >= self.first_word:
            return (node - self.length,)
        if self._parents is None:
            of_phrases, innermost = [], [0] * self.length
            for phrase, (start, end) in enumerate(zip(self._starts, self._ends, strict=True)):
                of_phrases.append(innermost[start])
                innermost[start:end] = [phrase] * (end - start)
            self._parents = of_phrases + innermost
        return (self._parents[node],) if node else ()

    def ancestors(self, node: int) -> Iterator[int]:
        while node:
            (node,) = self.parent(node)
            yield node

    def descendants(self, node: int) -> Iterable[int]:
        if node >= self.first_tag:
            return self.children(node)
        start, end = self._starts[node], self._ends[node]
        phrases = range(node + 1, bisect_left(self._starts, end, node))
        return self._with_words(phrases, start, end)

    def words(self, node: int) -> Sequence[int]:
        """The words under a node. A word has none under it."""
        start, end = self.span(node) if node < self.first_word else (0, 0)
        return range(self.first_word + start, self.first_word + end)

    def left_sisters(self, node: int) -> Sequence[int]:
        family = self._family(node)
        return family[: family.index(node)]

    def right_sisters(self, node: int) -> Sequence[int]:
        family = self._family(node)
        return family[family.index(node) + 1 :]

    def following(self, node: int) -> Iterable[int]:
        _, end = self.span(node)
        phrases = range(bisect_left(self._starts, end), self.first_tag)
        return self._with_words(phrases, end, self.length)

    def immediately_following(self, node: int) -> Iterable[int]:
        _, end = self.span(node)
        phrases = range(bisect_left(self._starts, end), bisect_left(self._starts, end + 1))
        return self._with_words(phrases, end, min(end + 1, self.length))

    def preceding(self, node: int) -> Iterable[int]:
        start, _ = self.span(node)
        phrases = [phrase for phrase, end in enumerate(self._ends) if end <= start]
        return self._with_words(phrases, 0, start)

    def immediately_preceding(self, node: int) -> Iterable[int]:
        start, _ = self.span(node)
        phrases = [phrase for phrase, end in enumerate(self._ends) if end == start]
        return self._with_words(phrases, max(start - 1, 0), start)

    def _family(self, node: int) -> Sequence[int]:
        return self.children(self.parent(node)[0]) if node else (node,)

    def _with_words(self, phrases: Iterable[int], start: int, end: int) -> Iterable[int]:
        """The phrases, and the tags and words from ``start`` to ``end - 1``."""
        tags = range(self.first_tag + start, self.first_tag + end)
        return chain(phrases, tags, range(self.first_word + start, self.first_word + end))
