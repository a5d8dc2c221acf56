"""What swaps of phrases and swaps of subtrees share."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from ramura.data.dependencies import Dependencies
from ramura.data.sentence import Sentence
from ramura.data.tree import Span, Tree

_MANY_WORDS = 8

Value = TypeVar("Value")


def rough_size(words: int) -> int:
    """Sizes are alike within a factor of two, and so are all from ``_MANY_WORDS`` up."""
    return min(words, _MANY_WORDS).bit_length()


class Splice(NamedTuple):
    """A donor's words in ``part`` take the place of a host's in ``hole``."""

    hole: Span
    part: Span

    def values(self, own: Sequence[Value], given: Sequence[Value]) -> tuple[Value, ...]:
        (start, end), (first, last) = self
        return (*own[:start], *given[first:last], *own[end:])

    def sentence(
        self,
        host: Sentence,
        donor: Sentence,
        *,
        tree: Tree | None = None,
        dependencies: Dependencies | None = None,
    ) -> Sentence:
        """The spliced words, tags and lemmas, with the parse that is given."""
        columns = {**host.tags, **donor.tags}
        return Sentence(
            self.values(host.words, donor.words),
            {name: self.values(host.column(name), donor.column(name)) for name in columns},
            tree,
            lemmas=host.lemmas and donor.lemmas and self.values(host.lemmas, donor.lemmas),
            dependencies=dependencies,
        )
