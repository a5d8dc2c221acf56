"""Scoring two streams of sentences against each other."""

import logging
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from ramura.data.schemes.scheme import Scheme, Spelling, TagLevel
from ramura.data.sentence import Sentence
from ramura.scoring.checks import Checks
from ramura.scoring.other_layers import metric_classes
from ramura.scoring.pairing import WordPairing, as_failed
from ramura.scoring.totals import Scores
from ramura.support.errors import InputError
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
        aligned.index = self.sentences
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
        if copied:
            log.warning(
                "not scored, since predict copied them from its input: %s", ", ".join(copied)
            )
        scores = self.without(copied, description)
        scores.copied = tuple(copied)
        return scores

    def without(self, layers: Collection[str], description: str) -> Scores:
        """A layer that is missing from only some predictions would look mostly wrong."""
        scores = Scores(description, self.sentences, failed=self.failed)
        for metric in self._metrics:
            metric.leave_out(layers)
            result, by_layer = metric.result(), metric.by_sentence()
            if isinstance(result, dict):
                result = {name: own for name, own in result.items() if name not in layers}
            elif result is None or any(layer in layers for layer in by_layer):
                continue
            setattr(scores, metric.key, result)
            for layer in (layer for layer in by_layer if layer not in layers):
                scores._measures[layer] = list(by_layer[layer])
                for name, rows in by_layer[layer].items():
                    counts = [rows.get(at, (0, 0, 0)) for at in range(self.sentences)]
                    scores.by_sentence[name] = counts
        if self._short:
            scores.cutoff = self._convention.cutoff
            scores.within_cutoff = self._short.without(layers, description)
        return scores


def without_copied(predicted: Sentence, copied: dict[str, None]) -> Sentence:
    """The sentence without the layers that were not predicted. Their names go into ``copied``."""
    if not (names := predicted.copied):
        return predicted
    copied.update(dict.fromkeys(names))
    return predicted.with_layers(set(predicted.layers()) - set(names))


def describe(convention: Convention, scheme: Scheme | None, level: TagLevel) -> str:
    tags = "the scheme's tag categories" if level == "category" else "whole tags"
    cleaning = f"; scheme {scheme.name}" if scheme else ""
    return f"{convention.describe()}{cleaning}; {tags}"


class Scorer:
    """Scores predictions for the gold words. ``scheme`` has already cleaned both sides.

    Every sentence counts: a prediction with no words is a failed one, and all of it is wrong.
    """

    def __init__(
        self, scheme: Scheme | None, convention: Convention | None = None, level: TagLevel = "whole"
    ) -> None:
        if scheme:
            scheme.check_level(level)
        self._scheme, self._level, self._convention = scheme, level, convention or Convention()
        self._everything, self._as_evalb = Tally(self._convention), Tally(self._convention)
        self._checks = Checks(self._convention, scheme)
        self._copied: dict[str, None] = {}

    def count(
        self, gold: Iterable[Sentence], predicted: Iterable[Sentence]
    ) -> Iterator[tuple[Sentence, Sentence]]:
        """Each pair as it is counted. A failed prediction has no words."""
        scheme, level = self._scheme, self._level
        pairing = WordPairing(self._convention, scheme.spelling if scheme else Spelling())
        for number, (truth, answer) in enumerate(pairing.sentences(gold, predicted), 1):
            if scheme and level != "whole":
                truth, answer = scheme.at_level(truth, level), scheme.at_level(answer, level)
            try:
                aligned, evalb_scores_it = pairing.words(truth, answer, number)
            except InputError as error:
                self._checks.tolerate(error)
                answer = as_failed(truth, answer)
                aligned, evalb_scores_it = pairing.words(truth, answer, number)
            # Copied tags are dropped only now, since they say which words EVALB deletes.
            answer = without_copied(answer, self._copied)
            aligned.predicted.sentences = [answer]
            self._checks.add(truth, answer, failed=aligned.failed)
            self._everything.add(aligned)
            if self._convention.file is not None and evalb_scores_it:
                self._as_evalb.add(aligned)
            yield truth, Sentence(()) if aligned.failed else answer

    def scores(self) -> Scores:
        description = describe(self._convention, self._scheme, self._level)
        scores = self._everything.scores(description, self._copied)
        if self._convention.file is not None and self._as_evalb.sentences < scores.sentences:
            scores.evalb = self._as_evalb.without(self._copied, description)
        self._checks.finish(scores)
        return scores


def score_sentences(
    gold: Iterable[Sentence],
    predicted: Iterable[Sentence],
    *,
    scheme: Scheme | None,
    convention: Convention | None = None,
    level: TagLevel = "whole",
) -> Scores:
    scorer = Scorer(scheme, convention, level)
    for _ in scorer.count(gold, predicted):
        pass
    return scorer.scores()
