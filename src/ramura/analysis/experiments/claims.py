"""Testing a study's claims: each one holds, does not hold, or cannot be told."""

import logging
import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import TypedDict

import numpy as np

from ramura.analysis.dimensions import DimensionFindings, dimension_findings
from ramura.analysis.experiments.study_file import Claim
from ramura.analysis.experiments.summary import Group, difference, mean_score, one_seed
from ramura.analysis.seeds import Estimate, Statistic, estimate, log_odds, percentage
from ramura.analysis.words import CLASSES, MIN_WORDS

log = logging.getLogger(__name__)


class ClaimRow(TypedDict):
    claim: str
    treebank: str
    system: str
    versus: str | None
    quantity: str
    above: float | None
    below: float | None
    value: float | None
    low: float | None
    high: float | None
    verdict: str
    one_seed: list[str]


def judge_claims(claims: Sequence[Claim], groups: Sequence[Group]) -> Iterator[ClaimRow]:
    """A row for each claim and each system that it is about."""
    by_name = {(group.treebank, group.system): group for group in groups}
    for claim in claims:
        for group in groups:
            named = group.system in claim.systems if claim.systems else group.system != claim.versus
            if not named or group.treebank not in (claim.treebanks or [group.treebank]):
                continue
            other = by_name[group.treebank, claim.versus] if claim.versus else None
            sides = [group] if other is None or other is group else [group, other]
            found = _quantity(claim, group, other) if all(s.results for s in sides) else None
            of_two_runs = claim.quantity.startswith("common")
            yield {
                "claim": claim.text,
                "treebank": group.treebank,
                "system": group.system,
                "versus": claim.versus,
                "quantity": claim.quantity,
                "above": claim.above,
                "below": claim.below,
                "value": found.value if found else None,
                "low": found.low if found else None,
                "high": found.high if found else None,
                "verdict": verdict(claim, found),
                "one_seed": [s.system for s in sides] if of_two_runs else one_seed(*sides),
            }


def verdict(claim: Claim, found: Estimate | None) -> str:
    """By whether the whole interval lies inside the claim's bounds, or outside them."""
    above = -math.inf if claim.above is None else claim.above
    below = math.inf if claim.below is None else claim.below
    # An interval of no width comes from too little data, as when no word is tagged wrongly.
    if found and found.high - found.low > 1e-9:
        if above < found.low and found.high < below:
            return "holds"
        if found.high < above or found.low > below:
            return "does not hold"
    return "cannot be told"


def _quantity(claim: Claim, group: Group, other: Group | None) -> Estimate | None:
    if claim.quantity == "score":
        if not group.counts(claim.measure):
            log.warning("%s has no counts of '%s' for a claim", group.system, claim.measure)
        return (
            difference(other, group, claim.measure) if other else mean_score(group, claim.measure)
        )
    if other and claim.quantity.startswith("common"):
        return _of_dimensions(claim, group, other)
    sides = [_of_words(claim, side) for side in (group, other) if side]
    known = [side for side in sides if side]
    if len(known) < len(sides) or (other and not _same_words(group, other)):
        return None
    found = estimate(*known)
    if claim.quantity == "odds_ratio":
        value, low, high = map(math.exp, found[:3])
        return Estimate(value, low, high, found.p_value)
    return found if other or claim.against else found.as_percentage()


def _of_dimensions(claim: Claim, group: Group, other: Group) -> Estimate | None:
    """For the first two runs whose tag heads started from different weights."""
    ours, theirs = (
        [d for r in g.results.values() if (d := r.dimensions())] for g in (group, other)
    )
    for first, second in product(ours, theirs):
        if first.start != second.start:
            return mean_over_categories(
                dimension_findings({"a": first, "b": second}), claim.quantity
            )
    names = f"{group.system} and {other.system}"
    log.warning("a claim on the dimensions of %s needs runs with different seeds", names)
    return None


def mean_over_categories(found: DimensionFindings, quantity: str) -> Estimate | None:
    """For two runs, with Student's interval over the categories."""
    shared = [one.common for one in found.categories.values() if one.common]
    if len(shared) < 2:
        return None
    if quantity == "common_mass":
        values = np.array([max(one.mass.values()) for one in shared])
    else:
        values = np.array([len(one.dimensions) - one.chance_dimensions for one in shared])
    influence = (values - values.mean()) / len(values)
    return estimate(Statistic(values.mean(keepdims=True), influence[None]))


def _same_words(first: Group, second: Group) -> bool:
    analyses = [result.analyses for group in (first, second) for result in group.results.values()]
    return first.same_tags(second) and len({a.records[0].column for a in analyses if a}) == 1


def _of_words(claim: Claim, group: Group) -> Statistic | None:
    """The accuracy or the log odds in one frequency band, less that in the other band if any."""
    bands = [_accuracy(claim, group, band) for band in (claim.frequency, claim.against) if band]
    known = [band for band in bands if band]
    if len(known) < len(bands):
        return None
    if claim.quantity == "odds_ratio":
        if any(np.isin(band.values, (0, 100)).any() for band in known):
            return None
        known = list(map(log_odds, known))
    return known[0] - known[1] if claim.against else known[0]


def _accuracy(claim: Claim, group: Group, band: Sequence[int]) -> Statistic | None:
    """Its units are word types, since the errors on one word's occurrences are not independent."""
    lowest, highest = (*band, math.inf)[:2]
    parts, wholes = [], []
    for result in group.results.values():
        if not (types := result.analyses and result.analyses.types):
            return None
        frequency = np.array(types.frequency)
        chosen = np.isin(types.word_class, CLASSES[claim.words])
        chosen &= (lowest <= frequency) & (frequency <= highest)
        parts.append(chosen * (types.single_piece_correct if claim.single_piece else types.correct))
        wholes.append(chosen * (types.single_piece_total if claim.single_piece else types.total))
    enough = np.count_nonzero(wholes, axis=1).min() >= MIN_WORDS
    return percentage(parts, wholes) if enough else None
