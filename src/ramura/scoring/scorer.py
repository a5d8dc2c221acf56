"""Scoring two streams of sentences against each other."""

import logging
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from ramura.document.sentence import NO_TAG, Sentence
from ramura.errors import InputError, RamuraError
from ramura.schemes.scheme import Scheme, Spelling, TagLevel
from ramura.scoring import metrics
from ramura.scoring.pairing import WordPairing, as_failed
from ramura.scoring.totals import Scores
from ramura.tasks.base.alignment import Alignment
from ramura.tasks.base.convention import Convention
from ramura.tasks.constituency.metric import SentenceCounts, count_brackets

log = logging.getLogger(__name__)

# The key of ``Sentence.extras`` that names the layers which ``predict`` copied from its input.
COPIED = "copied"


class Tally:
    """Every metric's counts over some sentences, and over those within the convention's cutoff."""

    def __init__(self, convention: Convention) -> None:
        self._convention = convention
        self._metrics = [metric(convention) for metric in metrics.metric_classes()]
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
                for name, rows in metric.by_sentence().items():
                    scores.by_sentence[name] = [
                        rows.get(at, (0, 0, 0)) for at in range(self.sentences)
                    ]
        if self._short:
            scores.cutoff = self._convention.cutoff
            scores.within_cutoff = self._short.scores(description)
        if copied:
            log.warning(
                "not scored, since predict copied them from its input: %s", ", ".join(copied)
            )
        return scores


def describe(convention: Convention, scheme: Scheme | None, level: TagLevel) -> str:
    tags = "the scheme's tag categories" if level == "category" else "whole tags"
    return "; ".join([convention.describe(), *([f"scheme {scheme.name}"] if scheme else []), tags])


def without_copied(predicted: Sentence, copied: dict[str, None]) -> Sentence:
    """The sentence without the layers that were not predicted. Their names go into ``copied``."""
    names = predicted.extras.get(COPIED)
    if not names:
        return predicted
    copied.update(dict.fromkeys(names))
    return predicted.with_layers(set(predicted.layers()) - set(names))


def score_sentences(
    gold: Iterable[Sentence],
    predicted: Iterable[Sentence],
    *,
    scheme: Scheme | None,
    convention: Convention | None = None,
    level: TagLevel = "whole",
    on_sentence: Callable[[SentenceCounts], None] | None = None,
    on_aligned: Callable[[Alignment], None] | None = None,
) -> Scores:
    """Score predictions for the gold words. ``scheme`` has already cleaned both sides.

    Every sentence counts: a prediction with no words is a failed one, and all of it is wrong.
    ``on_aligned`` is called with each pair of sentences, as the metrics see it.
    """
    convention = convention or Convention()
    if scheme:
        scheme.check_level(level)
    pairing = WordPairing(convention, scheme.spelling if scheme else Spelling())
    everything, as_evalb = Tally(convention), Tally(convention)
    checks = _Checks(convention, scheme)
    copied: dict[str, None] = {}
    for number, (truth, answer) in enumerate(pairing.sentences(gold, predicted), 1):
        if scheme:
            truth, answer = scheme.at_level(truth, level), scheme.at_level(answer, level)
        try:
            aligned, evalb_scores_it = pairing.words(truth, answer, number)
        except InputError as error:
            checks.tolerate(error)
            answer = as_failed(truth, answer)
            aligned, evalb_scores_it = pairing.words(truth, answer, number)
        if (own := without_copied(answer, copied)) is not answer:
            aligned = replace(aligned, predicted=replace(aligned.predicted, sentences=[own]))
        checks.add(truth, own, failed=aligned.failed)
        everything.add(aligned)
        if convention.file is not None and evalb_scores_it:
            as_evalb.add(aligned)
        if on_aligned:
            on_aligned(aligned)
        if on_sentence:
            on_sentence(*count_brackets(aligned, convention))
    description = describe(convention, scheme, level)
    scores = everything.scores(description, copied)
    if convention.file is not None and as_evalb.sentences < everything.sentences:
        scores.evalb = as_evalb.scores(description)
    checks.finish(scores)
    return scores


class _Checks:
    """Watches the sentences for what would make their scores misleading."""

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
        for side, sentence in enumerate((gold, predicted)):
            empty = {name for name, tags in sentence.tags.items() if set(tags) <= {NO_TAG}}
            self._layers[side].update(set(sentence.layers()) - empty)
            self._whole_tags[side] = self._whole_tags[side] or self._has_whole_tags(sentence)
        if self._convention.file is not None and not self._convention.spmrl:
            self._spmrl_features |= any("##" in tag for tag in gold.main_tags())

    def _has_whole_tags(self, sentence: Sentence) -> bool:
        scheme = self._scheme
        if scheme is None or not scheme.category_length:
            return False
        return any(scheme.category(tag) != tag for tag in sentence.column(scheme.class_column))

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
