import chart_reference as reference
import numpy as np
import pytest
from brute_force import all_trees, binary_trees, spans_of

from ramura.tasks.structs import cpu
from ramura.tasks.structs.layout import SpanLayout


def random_batch(seed, lengths, scale=2.0):
    layout = SpanLayout.of(lengths)
    scores = np.random.default_rng(seed).normal(0, scale, len(layout.start))
    tables = [
        {span: scores[layout.index(number, *span)] for span in spans_of(length)}
        for number, length in enumerate(lengths)
    ]
    return layout, scores, tables


def chosen_spans(layout, scores, number):
    chosen = cpu.cky(scores, layout.lengths)
    return [(layout.start[i], layout.end[i]) for i in chosen if layout.sentence[i] == number]


def test_the_enumeration_counts_catalan_many_binary_trees():
    assert [len(binary_trees(n)) for n in range(1, 6)] == [1, 1, 2, 5, 14]


@pytest.mark.parametrize("seed", range(5))
def test_cky_finds_the_best_of_all_binary_trees(seed):
    lengths = [3, 1, 5, 2, 4]
    layout, scores, tables = random_batch(seed, lengths)
    for number, (length, table) in enumerate(zip(lengths, tables, strict=True)):
        best = max(binary_trees(length), key=lambda tree: sum(table[span] for span in tree))
        parents_first = sorted(best, key=lambda span: (span[0], -span[1]))
        assert chosen_spans(layout, scores, number) == parents_first
        assert reference.best_binary_tree(table, length)[1] == set(best)


@pytest.mark.parametrize(("seed", "scale"), [(0, 1), (1, 3), (2, 400)])
def test_inside_outside_sums_over_all_trees(seed, scale):
    lengths = [4, 1, 5, 2]
    layout, scores, tables = random_batch(seed, lengths, scale)
    partitions, marginals = cpu.inside_outside(scores, layout.lengths)
    for number, (length, table) in enumerate(zip(lengths, tables, strict=True)):
        trees = all_trees(length)
        totals = np.array([sum(table[span] for span in tree) for tree in trees])
        partition = np.logaddexp.reduce(totals)
        assert partitions[number] == pytest.approx(partition)
        assert reference.log_partition(table, length) == pytest.approx(partition)
        for span in table:
            expected = np.exp(totals - partition)[[span in tree for tree in trees]].sum()
            assert marginals[layout.index(number, *span)] == pytest.approx(expected, abs=1e-9)


def test_the_kernels_agree_with_the_reference_on_a_long_sentence():
    layout, scores, (table,) = random_batch(7, [30])
    assert set(chosen_spans(layout, scores, 0)) == reference.best_binary_tree(table, 30)[1]
    partitions, _ = cpu.inside_outside(scores, layout.lengths)
    assert partitions[0] == pytest.approx(reference.log_partition(table, 30))


@pytest.mark.parametrize("value", [np.nan, -np.inf, 0.0])
def test_cky_gives_a_whole_tree_for_any_scores(value):
    layout = SpanLayout.of([6])
    assert len(set(cpu.cky(np.full(21, value), layout.lengths))) == 11
