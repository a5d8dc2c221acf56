from itertools import product

import networkx
import numpy as np
import pytest

from ramura.data.dependencies import tree_fault
from ramura.tasks.structs import spanning


def best_heads(scores):
    """Decoded twice in one batch, around a sentence of one word."""
    rows, length = np.concatenate([scores[1:], scores[:1], scores[1:]]), len(scores) - 1
    heads = spanning.best_heads(rows, np.array([length, 1, length])).tolist()
    assert heads == [*heads[:length], 0, *heads[:length]]
    return heads[:length]


def total(scores, heads):
    return scores[np.arange(1, len(scores)), list(heads)].sum()


@pytest.mark.parametrize("length", range(1, 6))
def test_the_tree_is_the_best_of_all_with_one_root(length):
    trees = [one for one in product(range(length + 1), repeat=length) if not tree_fault(one)]
    assert len(trees) == length ** (length - 1)  # Cayley's formula
    generator = np.random.default_rng(length)
    for trial in range(60):
        scores = generator.normal(0, 3, (length + 1, length + 1))
        scores[:, 0] += 5 * (trial % 2)  # Every word would like to be the root.
        scores = scores.round() if trial % 3 == 0 else scores  # Ties.
        found = tuple(best_heads(scores))
        assert found in trees
        assert total(scores, found) == pytest.approx(max(total(scores, one) for one in trees))


def test_nested_cycles_in_a_long_sentence_agree_with_networkx():
    generator = np.random.default_rng(0)
    scores = generator.normal(0, 1, (41, 41))
    scores += scores.T * 2  # Words that choose each other.
    scores[:, 0], scores[7, 0] = -1000, 0
    graph = networkx.DiGraph()
    graph.add_weighted_edges_from(
        (head, word, scores[word, head]) for word in range(1, 41) for head in range(41)
    )
    expected = networkx.maximum_spanning_arborescence(graph).size("weight")
    assert total(scores, best_heads(scores)) == pytest.approx(expected)
