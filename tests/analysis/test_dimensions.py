from itertools import count

import numpy as np
import pytest

from ramura.analysis.dimensions import dimension_findings, linear_cka, model_dimensions

GENERATOR = np.random.default_rng(0)
HIDDEN, WEIGHTS = GENERATOR.normal(1, 1, (60, 40)), GENERATOR.normal(size=(2, 40))
PREDICTED, CORRECT = np.arange(60) % 2, np.arange(60) % 5 > 0
SEEDS = count()
CATEGORIES = ["N", "V"] * 30


def evidence(order=slice(None), kept=60):
    weights = WEIGHTS[PREDICTED][:, order]
    return model_dimensions(
        CATEGORIES, HIDDEN[:, order], weights, CORRECT, np.arange(60) < kept, (next(SEEDS), 0)
    )


def test_probabilities_count_the_top_ten_of_rightly_tagged_words():
    counts = [0] * 40
    rows = [row for row in range(50) if CATEGORIES[row] == "V" and CORRECT[row]]
    for row in rows:
        for dimension in sorted(range(40), key=lambda d: HIDDEN[row, d] * WEIGHTS[1, d])[-10:]:
            counts[dimension] += 1
    profile = dimension_findings({"a": evidence(kept=50)}).categories["V"].models["a"]
    assert profile.probabilities == pytest.approx([count / sum(counts) for count in counts])
    assert profile.words == len(rows)


def test_renumbered_dimensions_overlap_by_chance_though_cka_is_1():
    generator = np.random.default_rng(1)
    results = [
        dimension_findings({"a": evidence(), "b": evidence(generator.permutation(40))})
        for _ in range(300)
    ]
    common = [result.categories["N"].common for result in results]
    sizes, masses = [len(c.dimensions) for c in common], [c.mass["a"] for c in common]
    assert np.mean(sizes) == pytest.approx(common[0].chance_dimensions, rel=0.1)
    assert np.mean(masses) == pytest.approx(common[0].chance_mass["a"], rel=0.1)
    assert results[0].linear_cka == pytest.approx(1)


def test_cka_equals_its_definition_by_gram_matrices():
    other = HIDDEN[:, :7] + GENERATOR.normal(size=(60, 7))
    first, second = (x @ x.T * (1 - np.eye(60)) for x in (HIDDEN, other))

    def hsic(a, b):
        return np.trace(a @ b) + a.sum() * b.sum() / (59 * 58) - 2 * (a @ b).sum() / 58

    expected = hsic(first, second) / np.sqrt(hsic(first, first) * hsic(second, second))
    assert abs(linear_cka(*GENERATOR.normal(size=(2, 100, 384)))) < 0.05
    assert linear_cka(HIDDEN, other) == pytest.approx(expected)


def test_too_few_words_or_unequal_widths_give_no_overlap():
    for other in (evidence(kept=6), evidence(slice(20))):
        result = dimension_findings({"a": evidence(), "b": other})
        assert result.categories["N"].common is None


def test_heads_that_started_alike_get_no_common_dimensions():
    first = evidence()
    second = evidence(slice(None, None, -1))._replace(start=first.start)
    found = dimension_findings({"a": first, "b": second})
    assert (found.same_start, found.categories["N"].common) == (True, None)
    assert found.linear_cka == pytest.approx(1)
