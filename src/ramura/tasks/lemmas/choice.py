"""Choosing a word's lemma, from the network's scripts and from what training showed."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import mul

from ramura.data.subwords.addresses import is_address
from ramura.tasks.lemmas.analogies import Analogies, Evidence
from ramura.tasks.lemmas.lexicon import Lexicon

Tags = tuple[str, ...]
Shares = Mapping[str, float]
"""Lemmas with their probabilities."""

# The weights of a log-linear model, fitted on Tamil, French and German dev sets together.
# Fitting them on each treebank's own gains under 0.2 points of accuracy.
_WEIGHTS = Evidence(
    same_tags=0.22,
    any_tags=0.3,
    stem=2.24,
    known=1.6,
    ending=0.2,
    unchanged=0.64,
    seen=1.56,
    seen_with_tags=0.59,
)
_NETWORK_WEIGHT, _NETWORK_FLOOR = 0.28, 0.003


class Chooser:
    """Weighs the network's lemmas, the word's own in training, and those of words like it."""

    least_share = 0.001
    """A script to which the network gives less is not tried."""

    def __init__(self, lexicon: Lexicon, columns: Sequence[str]) -> None:
        self._analogies = Analogies(lexicon, columns)
        self._scores = lru_cache(maxsize=50_000)(self._scores_without_network)

    def settled(self, word: str, tags: Tags) -> str | None:
        """The word's lemma, if the network has no say in it."""
        return word if is_address(word) else self._analogies.settled(word, tags)

    def _scores_without_network(self, word: str, tags: Tags, others: Tags) -> dict[str, float]:
        found = self._analogies.candidates(word, tags, others)
        return {lemma: sum(map(mul, _WEIGHTS, evidence)) for lemma, evidence in found.items()}

    def shares(self, word: str, tags: Tags, network: Shares) -> Shares:
        if is_address(word):
            return {word: 1.0}
        weights = {
            lemma: math.exp(score) * (network.get(lemma, 0) + _NETWORK_FLOOR) ** _NETWORK_WEIGHT
            for lemma, score in self._scores(word, tags, tuple(sorted(network))).items()
        }
        total = sum(weights.values())
        return {lemma: weight / total for lemma, weight in weights.items()}


class EndsChooser:
    """For ``lemma_edits = "ends"``: the network decides, but prefers the word's own lemmas."""

    least_share = 0.0
    _FLOOR, _SEEN_FACTOR = 0.01, 20.0

    def __init__(self, lexicon: Lexicon) -> None:
        self._words = lexicon.words

    def settled(self, word: str, tags: Tags) -> None:
        return None

    def shares(self, word: str, tags: Tags, network: Shares) -> Shares:
        weights, readings = (
            dict(network),
            self._words.get(word) or self._words.get(word.lower(), ()),
        )
        for lemma in dict.fromkeys(one.lemma for one in readings):
            weights[lemma] = (weights.get(lemma, 0) + self._FLOOR) * self._SEEN_FACTOR
        total = sum(weights.values()) + self._FLOOR
        return {lemma: weight / total for lemma, weight in weights.items()}
