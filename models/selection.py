"""Choosing the sentences of a large text that are most like a treebank's.

The teacher is slow, so it should annotate the text that helps most. This is Moore and Lewis's
(2010) selection, with unigrams.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

_TOKEN = re.compile(r"[^\W_]+|[^\w\s]")
# As in "J." and "St.".
_LONGEST_ABBREVIATION = 3


def most_like(paragraphs: Iterable[str], treebank: Iterable[str], words: int) -> list[str]:
    """The paragraphs, less their sentences that are least like the treebank's words.

    About so many words stay, in their order.
    """
    pool = [(number, one) for number, text in enumerate(paragraphs) for one in _sentences(text)]
    weights = _weights(_counts(treebank), _counts(one for _, one in pool))

    def likeness(index: int) -> float:
        tokens = _tokens(pool[index][1])
        return sum(weights[token] for token in tokens) / len(tokens)

    chosen = []
    for index in sorted(range(len(pool)), key=likeness, reverse=True):
        chosen.append(index)
        words -= len(pool[index][1].split())
        if words <= 0:
            break
    by_paragraph = groupby(sorted(chosen), lambda index: pool[index][0])
    return [" ".join(pool[index][1] for index in indices) for _, indices in by_paragraph]


def _sentences(paragraph: str) -> Iterator[str]:
    """Where an end is in doubt, two sentences stay together: the teacher divides them later."""
    words, start = paragraph.split(), 0
    for end, (word, following) in enumerate(pairwise(words), 1):
        abbreviation = word[0].isupper() and len(word) <= _LONGEST_ABBREVIATION
        if word[-1] in ".!?…" and following[0].isupper() and not abbreviation:
            yield " ".join(words[start:end])
            start = end
    yield " ".join(words[start:])


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.casefold())


def _counts(texts: Iterable[str]) -> Counter[str]:
    return Counter(token for text in texts for token in _tokens(text))


def _weights(treebank: Counter[str], pool: Counter[str]) -> dict[str, float]:
    """The log of each token's count in the treebank over the count that the pool would predict.

    Adding one to both leaves rare tokens near 0, so the chosen text keeps a wide vocabulary.
    """
    scale = treebank.total() / pool.total()
    return {
        token: math.log((treebank[token] + 1) / (count * scale + 1))
        for token, count in pool.items()
    }
