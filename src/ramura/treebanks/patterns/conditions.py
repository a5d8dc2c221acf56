"""What a pattern asks of a node. The parser builds a pattern from these parts."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ramura.treebanks.patterns.nodes import Nodes
from ramura.treebanks.patterns.relations import Relation

Names = Mapping[str, int]
Test = Callable[[Nodes, int], object]
Solver = Callable[[Nodes, int, Names], Iterable[Names]]
LabelTest = Callable[[str], bool]

_LABELS_REMEMBERED = 1 << 15


class Condition(NamedTuple):
    """A part of a pattern. One with no named nodes needs no backtracking, so it has a ``test``."""

    solve: Solver
    """From the nodes named so far, gives the named nodes of each way in which the node matches."""
    test: Test | None = None
    label_test: LabelTest | None = None
    """What the node's own label must pass, so that most nodes can be ruled out quickly."""


def _tested(test: Test, label_test: LabelTest | None = None) -> Condition:
    return Condition(
        lambda nodes, node, names: [names] if test(nodes, node) else [], test, label_test
    )


def _tests(parts: Sequence[Condition]) -> list[Test] | None:
    tests = [part.test for part in parts if part.test]
    return tests if len(tests) == len(parts) else None


def as_searched(label: str) -> str:
    """A label or word as patterns see it: accents composed, and ``(`` spelled ``-LRB-``."""
    return unicodedata.normalize("NFC", label).replace("(", "-LRB-").replace(")", "-RRB-")


ANYTHING = _tested(lambda nodes, node: True)


def labelled(accepts: Callable[[str], object]) -> Condition:
    @lru_cache(maxsize=_LABELS_REMEMBERED)
    def label_test(label: str) -> bool:
        return bool(accepts(as_searched(label)))

    return _tested(lambda nodes, node: label_test(nodes.labels[node]), label_test)


def one_of(labels: Iterable[str]) -> Condition:
    """As ``labelled``, but faster, for labels that ``as_searched`` gives for no other spelling."""
    wanted = frozenset(labels)
    return _tested(lambda nodes, node: nodes.labels[node] in wanted, wanted.__contains__)


def related(relation: Relation, target: Condition) -> Condition:
    """Some node that the relation leads to matches ``target``."""
    if not (matches := target.test):
        return Condition(
            lambda nodes, node, names: (
                found for at in relation(nodes, node) for found in target.solve(nodes, at, names)
            )
        )

    def test(nodes: Nodes, node: int) -> bool:
        for other in relation(nodes, node):  # noqa: SIM110 (any() is slower, in the inner loop)
            if matches(nodes, other):
                return True
        return False

    return _tested(test)


def all_of(parts: Sequence[Condition]) -> Condition:
    if len(parts) == 1:
        return parts[0]
    if tests := _tests(parts):

        def test(nodes: Nodes, node: int) -> bool:
            for one in tests:  # noqa: SIM110
                if not one(nodes, node):
                    return False
            return True

        return _tested(test, parts[0].label_test)

    def solve(nodes: Nodes, node: int, names: Names) -> Iterator[Names]:
        # Backtracking: ways[i] gives the ways to match the first i parts.
        ways = [iter([names])]
        while ways:
            if (found := next(ways[-1], None)) is None:
                ways.pop()
            elif len(ways) > len(parts):
                yield found
            else:
                ways.append(iter(parts[len(ways) - 1].solve(nodes, node, found)))

    return Condition(solve, None, parts[0].label_test)


def any_of(parts: Sequence[Condition]) -> Condition:
    if len(parts) == 1:
        return parts[0]
    if tests := _tests(parts):
        return _tested(lambda nodes, node: any(test(nodes, node) for test in tests))
    return Condition(
        lambda nodes, node, names: (
            found for part in parts for found in part.solve(nodes, node, names)
        )
    )


def negated(part: Condition) -> Condition:
    if test := part.test:
        return _tested(lambda nodes, node: not test(nodes, node))
    return Condition(
        lambda nodes, node, names: (
            [names] if first_solution(part, nodes, node, names) is None else []
        )
    )


def optional(part: Condition) -> Condition:
    """Always matches. The nodes that ``part`` names are kept if it matches too."""
    return Condition(lambda nodes, node, names: list(part.solve(nodes, node, names)) or [names])


def named(name: str) -> Condition:
    """Gives the node a name, which no other node may have."""
    return Condition(
        lambda nodes, node, names: [{**names, name: node}] if names.get(name, node) == node else []
    )


def same_node(name: str) -> Condition:
    return Condition(lambda nodes, node, names: [names] if names.get(name) == node else [])


def same_label(name: str) -> Condition:
    def solve(nodes: Nodes, node: int, names: Names) -> Iterator[Names]:
        labels = nodes.labels
        if name in names and as_searched(labels[names[name]]) == as_searched(labels[node]):
            yield names

    return Condition(solve)


def first_solution(condition: Condition, nodes: Nodes, node: int, names: Names) -> Names | None:
    return next(iter(condition.solve(nodes, node, names)), None)
