"""What a Tregex pattern asks of a node. The parser builds a pattern from these parts."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ramura.treebanks.patterns.nodes import Nodes
from ramura.treebanks.patterns.relations import Relation

# The number of each named node, and the text of each variable, whose name starts with %.
Names = Mapping[str, Any]
Test = Callable[[Nodes, int], object]
Solver = Callable[[Nodes, int, Names], Iterable[Names]]
LabelTest = Callable[[str], object]

# A plain test of a node is this many times cheaper than a step of backtracking.
_TESTS_A_STEP = 8


class Condition(NamedTuple):
    """A part of a pattern. One that is tied to no other has a ``test``, and never backtracks."""

    solve: Solver
    """From the nodes named so far, gives the named nodes of each way in which the node matches."""
    test: Test | None = None
    label_test: LabelTest | None = None
    """What the node's own label must pass, so that most nodes can be ruled out quickly."""
    rest: Test | None = None
    """What is left of ``test`` once the label has passed, if anything is."""
    needed: tuple[frozenset[str], ...] = ()
    """A sentence cannot match unless it has a label from each of these sets."""


def _tested(
    test: Test,
    solve: Solver | None = None,
    label_test: LabelTest | None = None,
    rest: Test | None = None,
) -> Condition:
    """``solve`` is needed only to name the nodes of a match, so its first answer will do."""

    def solve_once(nodes: Nodes, node: int, names: Names) -> Iterable[Names]:
        if not test(nodes, node):
            return ()
        return islice(solve(nodes, node, names), 1) if solve else (names,)

    return Condition(solve_once, test, label_test, rest if label_test else test)


def _tests(parts: Sequence[Condition]) -> list[Test] | None:
    tests = [part.test for part in parts if part.test]
    return tests if len(tests) == len(parts) else None


def as_searched(label: str) -> str:
    """A label or word with its accents composed, and without the Penn Treebank's backslashes."""
    return unicodedata.normalize("NFC", label).replace("\\/", "/").replace("\\*", "*")


ANYTHING = _tested(lambda nodes, node: True)
ROOT = _tested(lambda nodes, node: node == 0)


def labelled(accepts: LabelTest) -> Condition:
    return _tested(lambda nodes, node: accepts(nodes.labels[node]), None, accepts)


def one_of(labels: frozenset[str]) -> Condition:
    """Faster than ``labelled``, for labels that ``as_searched`` gives for no other spelling."""
    return labelled(labels.__contains__)._replace(needed=(labels,))


def captured(variable: str, text_of: Callable[[str], str | None]) -> Condition:
    """Sets a variable to a part of the node's label, or checks that it is that already."""

    def solve(nodes: Nodes, node: int, names: Names) -> Iterator[Names]:
        text = text_of(nodes.labels[node])
        if names.get(variable) in (None, text):
            yield {**names, variable: text}

    return Condition(solve)


def remembered(part: Condition) -> Condition:
    """Tests each node once, so that nested relations add to the time and do not multiply it."""
    if not (test := part.test):
        return part

    def test_once(nodes: Nodes, node: int) -> object:
        if (answer := nodes.answers.get((test, node))) is None:
            answer = nodes.answers[test, node] = bool(test(nodes, node))
        return answer

    return _tested(test_once, part.solve, part.label_test, test_once)._replace(needed=part.needed)


def related(relation: Relation, target: Condition) -> Condition:
    """Some node that the relation leads to matches ``target``."""
    accepts = target.label_test

    def solve(nodes: Nodes, node: int, names: Names) -> Iterator[Names]:
        for other in relation(nodes, node):
            nodes.budget.spend()
            if accepts is None or accepts(nodes.labels[other]):
                yield from target.solve(nodes, other, names)

    if not target.test:
        return Condition(solve)
    rest = target.rest

    def test(nodes: Nodes, node: int) -> bool:
        labels, tried, found = nodes.labels, 0, False
        for other in relation(nodes, node):
            tried += 1
            if (not accepts or accepts(labels[other])) and (not rest or rest(nodes, other)):
                found = True
                break
        if tried >= _TESTS_A_STEP:
            nodes.budget.spend(tried // _TESTS_A_STEP)
        return found

    return _tested(test, solve)._replace(needed=target.needed)


def all_of(parts: Sequence[Condition]) -> Condition:
    if len(parts) == 1:
        return parts[0]

    def solve(nodes: Nodes, node: int, names: Names) -> Iterator[Names]:
        # Backtracking: ways[i] gives the ways to match the first i parts.
        ways = [iter([names])]
        while ways:
            nodes.budget.spend()
            if (found := next(ways[-1], None)) is None:
                ways.pop()
            elif len(ways) > len(parts):
                yield found
            else:
                ways.append(iter(parts[len(ways) - 1].solve(nodes, node, found)))

    if not (tests := _tests(parts)):
        return Condition(solve, None, parts[0].label_test)

    first = parts[0]
    rest = [first.rest, *tests[1:]] if first.rest else tests[1:]
    needed = tuple(labels for part in parts for labels in part.needed)
    return _tested(_every(tests), solve, first.label_test, _every(rest))._replace(needed=needed)


def _every(tests: Sequence[Test]) -> Test:
    def test(nodes: Nodes, node: int) -> bool:
        for one in tests:  # noqa: SIM110 (all() is slower, in the inner loop)
            if not one(nodes, node):
                return False
        return True

    return tests[0] if len(tests) == 1 else test


def any_of(parts: Sequence[Condition]) -> Condition:
    if len(parts) == 1:
        return parts[0]

    def solve(nodes: Nodes, node: int, names: Names) -> Iterator[Names]:
        for part in parts:
            yield from part.solve(nodes, node, names)

    if not (tests := _tests(parts)):
        return Condition(solve)
    return _tested(lambda nodes, node: any(test(nodes, node) for test in tests), solve)


def negated(part: Condition) -> Condition:
    if test := part.test:
        return _tested(lambda nodes, node: not test(nodes, node))

    def solve(nodes: Nodes, node: int, names: Names) -> Iterator[Names]:
        if first_solution(part, nodes, node, names) is None:
            yield names

    return Condition(solve)


def optional(part: Condition) -> Condition:
    """Always matches. The nodes that ``part`` names are kept if it matches too."""
    return any_of([part, negated(part)])


def named(name: str, *, is_used: bool) -> Condition:
    """Gives the node a name. ``is_used`` says that another part of the pattern has the name too."""

    def solve(nodes: Nodes, node: int, names: Names) -> Iterator[Names]:
        if names.get(name, node) == node:
            yield {**names, name: node}

    return Condition(solve) if is_used else _tested(lambda nodes, node: True, solve)


def same_node(name: str) -> Condition:
    return Condition(lambda nodes, node, names: [names] if names.get(name) == node else [])


def same_label(name: str, compared: Callable[[str], str]) -> Condition:
    def solve(nodes: Nodes, node: int, names: Names) -> Iterator[Names]:
        labels = nodes.labels
        if name in names and compared(labels[names[name]]) == compared(labels[node]):
            yield names

    return Condition(solve)


def first_solution(condition: Condition, nodes: Nodes, node: int, names: Names) -> Names | None:
    return next(iter(condition.solve(nodes, node, names)), None)
