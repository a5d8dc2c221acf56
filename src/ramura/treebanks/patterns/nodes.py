"""A sentence's phrases, tags and words as numbered nodes, and the ways from one to others."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from ramura.data.heads import HeadRules, suited_rules
from ramura.data.sentence import Sentence
from ramura.data.tree import Bracket, Span
from ramura.support.errors import UsageError
from ramura.treebanks.patterns.limits import Budget


class Nodes:
    """Phrases are numbered first, parents before children; then the tags; then the words.

    The root wrapper is a phrase if the sentence would be written with one. Links between nodes are
    worked out when a pattern asks, since most patterns look at only a few.
    """

    def __init__(self, sentence: Sentence, budget: Budget, column: str | None = None) -> None:
        self.sentence, self.budget, self.column = sentence, budget, column or sentence.main_column()
        tree, length = sentence.tree, len(sentence.words)
        phrases: Sequence[tuple[str, int, int]] = tree.brackets if tree else ()
        wrapper = tree.wrapper if tree else None
        has_root = length == 1 or (phrases and phrases[0][1:] == (0, length))
        if length and (wrapper is not None or not has_root):
            phrases = (("TOP" if wrapper is None else wrapper, 0, length), *phrases)
        labels, starts, ends = zip(*phrases, strict=True) if phrases else ((), (), ())
        self.labels: tuple[str, ...] = labels + sentence.column(self.column) + sentence.words
        self.length = length
        self.first_tag = len(phrases)
        self.first_word = len(phrases) + length
        self._starts: tuple[int, ...] = starts
        self._ends: tuple[int, ...] = ends
        self._parents: list[int] | None = None
        self._children: dict[int, list[int]] = {}
        self._head_rules: HeadRules | None = None
        self.answers: dict[tuple[object, int], bool] = {}
        """Whether a node passed a test, for those parts of a pattern that remember it."""

    def span(self, node: int) -> Span:
        if node < self.first_tag:
            return self._starts[node], self._ends[node]
        start = (node - self.first_tag) % self.length
        return start, start + 1

    def children(self, node: int) -> Sequence[int]:
        first_tag, starts = self.first_tag, self._starts
        if node >= first_tag:
            return (node + self.length,) if node < self.first_word else ()
        if node in self._children:
            return self._children[node]
        children = self._children[node] = []
        phrase, word, end = node + 1, starts[node], self._ends[node]
        if phrase == first_tag or starts[phrase] >= end:  # It holds only tags.
            children += range(first_tag + word, first_tag + end)
            return children
        while word < end:
            if phrase < first_tag and starts[phrase] == word:
                children.append(phrase)
                word = self._ends[phrase]
                phrase = bisect_left(starts, word, phrase)
            else:
                children.append(first_tag + word)
                word += 1
        return children

    def head_rules(self) -> HeadRules:
        if self._head_rules is None:
            heads = self.sentence.tree and self.sentence.tree.heads
            self._head_rules = heads.rules if heads else suited_rules(self.sentence.main_tags())
        if self._head_rules is None:
            raise UsageError("this scheme has no head rules; add a [heads] table to a copy of it")
        return self._head_rules

    def head_child(self, node: int) -> Sequence[int]:
        """One node, or none for a word."""
        children, tree = self.children(node), self.sentence.tree
        if len(children) < 2:
            return children
        bracket = Bracket(self.labels[node], *self.span(node))
        if tree and tree.heads and (word := tree.heads.marked.get(bracket)) is not None:
            return [next(child for child in children if self.span(child)[1] > word)]
        tags = self.sentence.main_tags()  # The rules are for these, whichever column is searched.
        labels = [
            self.labels[at] if at < self.first_tag else tags[at - self.first_tag] for at in children
        ]
        return [children[self.head_rules().head_child(bracket.label, labels)]]

    def head_word(self, node: int) -> int:
        while node < self.first_tag:
            (node,) = self.head_child(node)
        return self.span(node)[0]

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

    def next_sister(self, node: int) -> Sequence[int]:
        """A node has one if it is the highest to end where it does, before the sentence's end."""
        _, end = self.span(node)
        if end == self.length or node != self._highest_ending(end):
            return ()
        return (self._highest_starting(end),)

    def previous_sister(self, node: int) -> Sequence[int]:
        start, _ = self.span(node)
        if start == 0 or node != self._highest_starting(start):
            return ()
        return (self._highest_ending(start),)

    def _highest_starting(self, start: int) -> int:
        phrase = bisect_left(self._starts, start)
        return phrase if self._starts[phrase : phrase + 1] == (start,) else self.first_tag + start

    def _highest_ending(self, end: int) -> int:
        return self._ends.index(end) if end in self._ends else self.first_tag + end - 1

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

    def left_edge_of_preceding(self, node: int) -> Iterator[int]:
        """The largest node that ends just before this one, its first child, and so on down."""
        start, _ = self.span(node)
        found: Sequence[int] = [self._highest_ending(start)] if start else []
        while found:
            yield found[0]
            found = self.children(found[0])[:1]

    def _family(self, node: int) -> Sequence[int]:
        return self.children(self.parent(node)[0]) if node else (node,)

    def _with_words(self, phrases: Iterable[int], start: int, end: int) -> Iterable[int]:
        """The phrases, and the tags and words from ``start`` to ``end - 1``."""
        tags = range(self.first_tag + start, self.first_tag + end)
        return chain(phrases, tags, range(self.first_word + start, self.first_word + end))
