import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import bootstrap
from statsmodels.stats.multitest import multipletests

from ramura.analysis import significance
from ramura.analysis.significance import holm
from ramura.analysis.tallies import LabelCounts


def tallies(matched, size=10):
    """For each sentence: gold, missed and added, each for NP and VP."""
    return [[(size, 0), (size - right, 0), (size - right, 0)] for right in matched]


def compare_systems(systems, **options):
    counts = {
        name: LabelCounts(["NP", "VP"], *map(csr_array, np.swapaxes(rows, 0, 1)))
        for name, rows in systems.items()
    }
    return significance.compare_systems({"f1": counts}, **options)["f1"]


def test_holm_scales_each_p_value_by_its_rank_and_keeps_their_order():
    adjusted = holm([0.04, 0.001, 0.5, 0.02, 0.02, 0.9])
    assert adjusted == pytest.approx([0.12, 0.006, 1, 0.1, 0.1, 1])
    assert holm([]) == []
    many = np.random.default_rng(0).random(50) ** 4
    assert holm(many) == pytest.approx(multipletests(many, method="holm")[1])


def test_the_paired_interval_equals_scipys():
    generator = np.random.default_rng(0)
    first = generator.integers(2, 9, 200)
    second = first + generator.choice([-1, 0, 1], 200, p=[0.1, 0.6, 0.3])
    result = compare_systems({"a": tallies(first), "b": tallies(second)}, samples=9999, seed=0)
    (pair,) = result.pairs
    theirs = bootstrap((10.0 * (second - first),), np.mean, method="percentile", rng=generator)
    assert pair.difference == pytest.approx(10 * (second - first).mean())
    assert (pair.low, pair.high) == pytest.approx(theirs.confidence_interval, abs=0.11)
    # Unpaired, these two could not be told apart.
    assert result.systems["a"].high > result.systems["b"].low
    assert pair.p_value < 0.01
    assert result.by_label["NP"].pairs[0].difference == pair.difference


def test_equal_systems_do_not_differ_and_rare_labels_are_not_tested():
    same = [*tallies([3, 5, 7]), [(0, 1), (0, 1), (0, 0)]]
    result = compare_systems({"a": same, "b": same, "c": same}, samples=200, seed=0)
    assert [(pair.difference, pair.p_value) for pair in result.pairs] == [(0, 1)] * 3
    assert (list(result.by_label), result.too_rare) == (["NP"], {"VP": 1})


@pytest.mark.parametrize(("sentences", "low", "high"), [(2, 0.5, 0.5), (200, 0, 1e-9)])
def test_p_is_bounded_by_the_evidence_and_not_by_the_resamples(sentences, low, high):
    systems = {"a": tallies([2, 3] * (sentences // 2)), "b": tallies([9] * sentences)}
    assert low <= compare_systems(systems, samples=100, seed=0).pairs[0].p_value <= high
