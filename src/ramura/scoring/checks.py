"""Errors and warnings for scores that would mislead."""

import logging

from ramura.data.layers import is_filled
from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.scoring.totals import Scores
from ramura.support.errors import InputError, RamuraError
from ramura.tasks.base.convention import Convention

log = logging.getLogger(__name__)


class Checks:
    """Sees each pair of sentences as it is scored, and reports what it found in ``finish``."""

    def __init__(self, convention: Convention, scheme: Scheme | None) -> None:
        self._convention = convention
        self._scheme = scheme
        self._other_words: list[InputError] = []
        self._first_failed: Sentence | None = None
        self._layers: tuple[set[str], set[str]] = set(), set()
        self._whole_tags = [False, False]
        self._spmrl_features = False

    def tolerate(self, error: InputError) -> None:
        """Accept a prediction with other words than gold, as often as ``MAX_ERROR`` allows."""
        self._other_words.append(error)
        limit = self._convention.max_errors
        if len(self._other_words) <= limit:
            return
        first = self._other_words[0]
        if self._convention.file is None:
            advice = "if the system cut the text into words itself, use ramura score --raw"
        else:
            advice = f"more sentences differ than MAX_ERROR allows ({limit})"
        raise InputError(first.file, first.line, f"{first.cause}; {advice}") from None

    def add(self, gold: Sentence, predicted: Sentence, *, failed: bool) -> None:
        if failed and self._first_failed is None:
            self._first_failed = predicted
        if self._layers[0].isdisjoint(self._layers[1]):  # They are named if nothing is scored.
            for known, one in zip(self._layers, (gold, predicted), strict=True):
                known.update(name for name, layer in one.annotation().items() if is_filled(layer))
        if (scheme := self._scheme) and scheme.category_length:
            for side, one in enumerate((gold, predicted)):
                tags = () if self._whole_tags[side] else one.column(scheme.class_column)
                self._whole_tags[side] |= any(scheme.category(tag) != tag for tag in tags)
        if self._convention.file is not None and not self._convention.spmrl:
            self._spmrl_features |= any("##" in tag for tag in gold.main_tags())

    def finish(self, scores: Scores) -> None:
        if not scores.sentences:
            raise RamuraError("there are no sentences to score")
        if len(self._other_words) == scores.sentences:
            raise self._other_words[0]
        if not scores._headlines():
            gold, predicted = (", ".join(sorted(one)) or "only words" for one in self._layers)
            raise RamuraError(
                f"nothing to score: the gold sentences have {gold}, and the predictions have "
                f"{predicted}"
            )
        for error in self._other_words[:10]:
            log.warning("%s", error)
        if self._first_failed:
            log.warning(
                "%d of %d predictions failed, and count as misses; the first is at %s",
                *(scores.failed, scores.sentences, self._first_failed.source),
            )
        if scores.tags and self._whole_tags == [True, False]:
            log.warning(
                "the predicted tags look like categories of the gold ones; add --tags category"
            )
        if self._spmrl_features:
            log.warning(
                "the tags carry SPMRL's ##features##, which EVALB compares; to count as "
                "EVALB_SPMRL does, put 'spmrl' in the name of the parameter file"
            )
