"""Every tree over a few words, by enumeration."""

from itertools import combinations


def spans_of(length):
    return list(combinations(range(length + 1), 2))


def all_trees(length):
    """Every set of spans of which no two cross."""
    trees = [()]
    for start, end in spans_of(length):
        trees += [
            (*tree, (start, end))
            for tree in trees
            if not any(left < start < right < end for left, right in tree)
        ]
    return trees


def binary_trees(length):
    return [tree for tree in all_trees(length) if len(tree) == 2 * length - 1]
