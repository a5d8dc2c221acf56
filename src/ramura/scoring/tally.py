"""Running every metric over aligned sentences."""

import logging
from collections.abc import Collection
from dataclasses import replace

from ramura.data.formats.base import COPIED
from ramura.data.sentence import Sentence
from ramura.scoring.other_layers import metric_classes
from ramura.scoring.totals import Scores
from ramura.tasks.base.alignment import Alignment
from ramura.tasks.base.convention import Convention

log = logging.getLogger(__name__)


class Tally:
    """Every metric's counts over some sentences, and over those within the convention's cutoff."""

    def __init__(self, convention: Convention) -> None:
        self._convention = convention
        self._metrics = [metric(convention) for metric in metric_classes()]
        self._short = None if convention.cutoff is None else Tally(replace(convention, cutoff=None))
        self.sentences = self.failed = 0

    def add(self, aligned: Alignment) -> None:
        aligned = replace(aligned, index=self.sentences)
        self.sentences += len(aligned.gold.sentences)
        self.failed += aligned.failed
        for metric in self._metrics:
            metric.add(aligned)
        if self._short:
            tags = aligned.gold.values(Sentence.main_tags)
            length = sum(tag not in self._convention.deleted_for_length for tag in tags)
            if length <= (self._convention.cutoff or 0):
                self._short.add(aligned)

    def scores(self, description: str, copied: Collection[str] = ()) -> Scores:
        scores = Scores(description, self.sentences, failed=self.failed, copied=tuple(copied))
        for metric in self._metrics:
            if (result := metric.result()) is not None:
                setattr(scores, metric.key, result)
                for layer, measures in metric.by_sentence().items():
                    scores._measures[layer] = list(measures)
                    for name, rows in measures.items():
                        counts = [rows.get(at, (0, 0, 0)) for at in range(self.sentences)]
                        scores.by_sentence[name] = counts
        if self._short:
            scores.cutoff = self._convention.cutoff
            scores.within_cutoff = self._short.scores(description)
        if copied:
            log.warning(
                "not scored, since predict copied them from its input: %s", ", ".join(copied)
            )
        return scores


def without_copied(predicted: Sentence, copied: dict[str, None]) -> Sentence:
    """The sentence without the layers that were not predicted. Their names go into ``copied``."""
    names = predicted.extras.get(COPIED)
    if not names:
        return predicted
    copied.update(dict.fromkeys(names))
    return predicted.with_layers(set(predicted.layers()) - set(names))
