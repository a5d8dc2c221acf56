"""Scoring two streams of sentences against each other."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from ramura.data.schemes.scheme import Scheme, Spelling, TagLevel
from ramura.data.sentence import Sentence
from ramura.scoring.checks import Checks
from ramura.scoring.copies import check_for_copies
from ramura.scoring.pairing import WordPairing, as_failed
from ramura.scoring.tally import Tally, without_copied
from ramura.scoring.totals import Scores
from ramura.support.errors import InputError
from ramura.tasks.base.alignment import Alignment
from ramura.tasks.base.convention import Convention


def describe(convention: Convention, scheme: Scheme | None, level: TagLevel) -> str:
    tags = "the scheme's tag categories" if level == "category" else "whole tags"
    cleaning = f"; scheme {scheme.name}" if scheme else ""
    return f"{convention.describe()}{cleaning}; {tags}"


def score_sentences(
    gold: Iterable[Sentence],
    predicted: Iterable[Sentence],
    *,
    scheme: Scheme | None,
    convention: Convention | None = None,
    level: TagLevel = "whole",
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
    checks = Checks(convention, scheme)
    copied: dict[str, None] = {}
    sample = Sentence(()), Sentence(())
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
        sample = sample if aligned.failed else (truth, answer)
        everything.add(aligned)
        if convention.file is not None and evalb_scores_it:
            as_evalb.add(aligned)
        if on_aligned:
            on_aligned(aligned)
    description = describe(convention, scheme, level)
    scores = everything.scores(description, copied)
    if convention.file is not None and as_evalb.sentences < everything.sentences:
        scores.evalb = as_evalb.scores(description)
    checks.finish(scores)
    check_for_copies(scores, *sample)
    return scores
