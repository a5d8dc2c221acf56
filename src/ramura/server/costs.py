"""Estimates of the model's work, in units of about one byte of ordinary text.

They decide how a request is cut into steps and whether it is accepted, so they need only be right
to within a small factor.
"""

from collections.abc import Sequence

from ramura.tasks.base.task import MAX_PARSE_WORDS

_OVERHEAD = 10


def text_cost(text: str) -> int:
    """The cost of splitting a text into sentences and words."""
    return _OVERHEAD + len(text.encode())


def sentence_cost(words: Sequence[str], *, confidence: bool) -> int:
    """The cost of annotating a sentence.

    The encoder takes linear time, scoring the pairs of words quadratic time, and summing over all
    trees, which only probabilities need, cubic time.
    """
    # Longer sentences are only tagged, which takes linear time.
    length = len(words) if len(words) <= MAX_PARSE_WORDS else 0
    cost = text_cost(" ".join(words)) + length**2 // 300
    return cost + length**3 // 50_000 if confidence else cost
