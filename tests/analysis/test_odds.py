import numpy as np
import pytest
from statsmodels.stats.contingency_tables import Table2x2

from ramura.analysis.unseen import (
    Estimate,
    equivalence_p,
    mantel_haenszel,
    odds_ratio_curve,
    verdict,
    woolf,
)
from ramura.analysis.words import Word


def words(frequency, right, wrong, *, category="N", repeats=1, word_class="content"):
    """So many types of one frequency, each always right or always wrong."""
    names = (f"{category}{frequency}-{number}" for number in range(right + wrong))
    return [
        Word(name, name, frequency, word_class, category, "A", "A" if number < right else "B")
        for number, name in enumerate(names)
    ] * repeats


def curve(found, top=1):
    return odds_ratio_curve(found, max_frequency=top, margin=1.5, samples=1000, seed=0)


def test_woolf_and_mantel_haenszel_worked_by_hand():
    table, other, empty = [[20, 5], [10, 15]], [[8, 0], [6, 6]], [[0, 0], [0, 0]]
    assert woolf(table) == pytest.approx((np.log(6), np.sqrt(1 / 20 + 1 / 5 + 1 / 10 + 1 / 15)))
    assert mantel_haenszel([table]) == pytest.approx(woolf(table))
    pooled = (20 * 15 / 50 + 8 * 6 / 20) / (5 * 10 / 50)
    assert mantel_haenszel([table, other, empty]).log == pytest.approx(np.log(pooled))
    assert mantel_haenszel([other]) is None


@pytest.mark.parametrize(("seen", "unseen"), [((900, 100), (890, 110)), ((90, 10), (89, 11))])
def test_equivalence_is_the_90_percent_interval_inside_the_margin(seen, unseen):
    low, high = Table2x2([seen, unseen]).oddsratio_confint(alpha=0.1)
    assert equivalence_p(woolf([seen, unseen]), max(high, 1 / low)) == pytest.approx(0.05)
    assert equivalence_p(Estimate(np.log(1.5), 0.1), 1.5) == pytest.approx(0.5)


def test_the_curve_accumulates_content_words_up_to_k():
    found = words(0, 30, 10) + words(1, 20, 5) + words(2, 40, 5) + words(9, 50, 0)
    first, second = curve(found + words(1, 0, 99, word_class="functional"), top=2)
    assert first.odds_ratio == pytest.approx((20 / 5) / (30 / 10))
    assert second.odds_ratio == pytest.approx((60 / 10) / (30 / 10))
    assert (second.max_frequency, second.seen.count) == (2, 70)


def test_a_zero_cell_is_corrected_and_flagged():
    (point,) = curve(words(0, 15, 5) + words(1, 20, 0))
    theirs = Table2x2([[20.5, 0.5], [15.5, 5.5]])
    assert point.zero_cell
    assert (point.low, point.high) == pytest.approx(theirs.oddsratio_confint())


def test_repeats_narrow_woolfs_interval_but_not_the_bootstrap():
    once, often = (
        curve(words(0, 150, 50, repeats=n) + words(1, 160, 40, repeats=n))[0] for n in (1, 16)
    )
    assert vars(often.type_bootstrap) == pytest.approx(vars(once.type_bootstrap))
    assert often.low > 1 > often.type_bootstrap.low
    assert "cannot tell" in verdict(often)


def test_stratifying_removes_a_difference_that_is_only_the_mix_of_categories():
    easy = words(0, 90, 10) + words(1, 900, 100)
    hard = words(0, 500, 500, category="V") + words(1, 50, 50, category="V")
    (point,) = curve(easy + hard)
    assert point.low > 3
    assert point.mantel_haenszel.odds_ratio == pytest.approx(1)


@pytest.mark.parametrize(
    ("unseen", "seen", "expected"),
    [
        ((1800, 200), (1800, 200), "are tagged as well as words seen once"),
        ((18, 2), (18, 2), "cannot tell"),
        ((150, 50), (190, 10), "tagged worse"),
        ((190, 10), (150, 50), "tagged better"),
        ((3, 1), (150, 50), "Not estimable: fewer than 10 words in a group (4 unseen"),
        ((10, 0), (1000, 1), "cannot tell"),
        ((0, 0), (0, 0), "Not estimable"),
        ((30, 0), (30, 0), "Not estimable: every word is right"),
    ],
)
def test_the_verdict(unseen, seen, expected):
    assert expected in verdict(curve(words(0, *unseen) + words(1, *seen))[0])


def test_the_verdict_does_not_rest_on_one_word_or_on_the_mix_of_categories():
    assert "distinct words" in verdict(curve(words(0, 0, 1, repeats=12) + words(1, 90, 10))[0])
    nouns = words(1, 297, 3) + words(0, 740, 110)
    adjectives = words(1, 503, 197, category="A") + words(0, 60, 90, category="A")
    assert "not within categories" in verdict(curve(nouns + adjectives)[0])
