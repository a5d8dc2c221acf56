import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from ramura.analysis.seeds import Statistic, estimate, log_odds, percentage


def experiments(trials, seeds, *, seed_effect, gap=0.0, quirks=0.0):
    """Pairs of systems on 100 sentences that differ in length and in difficulty.

    Effects are in log odds. ``quirks`` makes a system better on some sentences with every seed.
    """
    generator = np.random.default_rng(seeds)
    for _ in range(trials):
        sizes, ease = generator.integers(3, 25, 100), generator.normal(1.4, 0.8, 100)
        odds = ease + generator.normal(0, seed_effect, (2, seeds, 1))
        odds += generator.normal(0, quirks, (2, 1, 100)) + np.array([gap, 0])[:, None, None]
        right = generator.binomial(sizes, expit(odds))
        yield [percentage(one, np.broadcast_to(sizes, one.shape)) for one in right]


def called_different(pairs):
    return np.mean([estimate(*pair).p_value < 0.05 for pair in pairs])


@pytest.mark.parametrize("seeds", [2, 3, 5])
@pytest.mark.parametrize("seed_effect", [0, 0.2])
def test_one_recipe_is_called_different_from_itself_about_5_percent_of_the_time(seeds, seed_effect):
    assert 0.025 <= called_different(experiments(600, seeds, seed_effect=seed_effect)) <= 0.075


def test_a_test_of_seeds_alone_mistakes_the_luck_of_the_sentences_for_a_difference():
    pairs = list(experiments(300, 5, seed_effect=0, quirks=0.6))
    values = np.array([[system.values for system in pair] for pair in pairs])
    assert (stats.ttest_ind(values[:, 0], values[:, 1], axis=1).pvalue < 0.05).mean() > 0.3
    assert 0.01 <= called_different(pairs) <= 0.075


def test_resampling_two_seeds_finds_false_differences():
    found = []
    for first, second in experiments(300, 2, seed_effect=0.2):
        means = [np.array([*one.values, *[one.values.mean()] * 2]) for one in (first, second)]
        low, high = np.percentile(np.subtract.outer(*means), [2.5, 97.5])
        found.append(low > 0 or high < 0)
    assert np.mean(found) > 0.2


@pytest.mark.parametrize(("seeds", "gap"), [(2, 0.8), (3, 0.4), (5, 0.3)])
def test_a_real_difference_is_found(seeds, gap):
    assert called_different(experiments(100, seeds, seed_effect=0.05, gap=gap)) > 0.85


def test_with_no_luck_in_the_sentences_it_is_students_test():
    first, second = np.array([80.1, 81.3, 80.6]), np.array([78.9, 80.0, 79.2])
    ours = estimate(*(Statistic(values, np.zeros((3, 50))) for values in (first, second)))
    theirs = stats.ttest_ind(first, second)
    assert ours.p_value == pytest.approx(theirs.pvalue)
    assert (ours.low, ours.high) == pytest.approx(theirs.confidence_interval())


def test_with_one_seed_it_is_the_paired_test_over_sentences():
    right = np.random.default_rng(0).binomial(10, [[0.8], [0.77]], (2, 200))
    ours = estimate(*(percentage([row], [[10] * 200]) for row in right))
    theirs = stats.ttest_rel(*(10.0 * right))
    assert ours.p_value == pytest.approx(theirs.pvalue)
    assert (ours.low, ours.high) == pytest.approx(theirs.confidence_interval())


def test_the_odds_ratio_of_independent_words_has_woolfs_interval():
    seen, right = np.arange(2000) < 1200, np.arange(2000) % 10 > np.repeat([0, 2], [1200, 800])
    odds = [log_odds(percentage([right & band], [band])) for band in (seen, ~seen)]
    found = estimate(odds[0] - odds[1])
    error = np.sqrt(1 / 1080 + 1 / 120 + 1 / 560 + 1 / 240)
    assert found.value == pytest.approx(np.log(1080 / 120 / (560 / 240)))
    assert found.high - found.value == pytest.approx(1.96 * error, rel=0.002)
