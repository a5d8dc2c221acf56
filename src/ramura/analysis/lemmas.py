"""How well words are lemmatized, by how often they were seen in training."""

from collections.abc import Sequence
from typing import Any

from ramura.analysis.words import BANDS, Word, accuracy, confusions


def lemma_analysis(words: Sequence[Word], *, limit: int) -> dict[str, Any]:
    """``copying`` is the accuracy of the baseline that gives each word as its own lemma."""
    bands = {}
    for band, holds in BANDS.items():
        inside = [word for word in words if holds(word.frequency)]
        copied = accuracy(sum(word.form == word.gold for word in inside), len(inside))
        bands[band] = accuracy(sum(word.correct for word in inside), len(inside))
        bands[band]["copying"] = copied["accuracy"]
    return {
        "bands": bands,
        "confusions": confusions(words, limit),
        "unseen_confusions": confusions([word for word in words if not word.frequency], limit),
    }
