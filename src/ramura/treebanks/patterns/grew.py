"""Reading a request of Grew: ``pattern``, ``with``, ``without`` and ``global``."""

import operator
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import regex

from ramura.data.layers import NO_TAG
from ramura.treebanks.patterns.graphs import (
    Binding,
    Clauses,
    Constraint,
    Graph,
    Link,
    Solver,
    edge_features,
)
from ramura.treebanks.patterns.limits import Budget
from ramura.treebanks.patterns.needs import RELATIONS, Need
from ramura.treebanks.patterns.syntax import PatternError, Scanner

ValueTest = Callable[[str | None], object]

_MAX_NAMES = 100
_VALUES_REMEMBERED = 1 << 15
_SKIPPED = r"(?:\s|%[^\n]*+)*+"
_NAME = r"[^\W\d]\w*\$?"
_FEATURE = r"\w[\w:-]*"
_VALUE = r"-?\w(?:[\w:@']|-(?![\[>])|\.(?=\d))*"
_STRING = r'"((?:[^"\\]|\\.)*)"'
_COMPARISON = "<=|>=|<>|=|<|>"
_COMPARISONS: Mapping[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ORDERS: Mapping[str, Callable[[int, int], bool]] = {
    "<": lambda a, b: a + 1 == b,
    ">": lambda a, b: a == b + 1,
    "<<": operator.lt,
    ">>": operator.gt,
}
# Between two edges, each given by its left and right end.
_PLACES: Mapping[str, Callable[[int, int, int, int], bool]] = {
    "><": lambda a, b, c, d: a < c < b < d or c < a < d < b,
    "<<": lambda a, b, c, d: c <= a and b <= d and (a, b) != (c, d),
    "<>": lambda a, b, c, d: b <= c or d <= a,
}
_LACKING = {
    r"(rule|commands|package|strat|include|import)\b": "rewriting rules",
    r"(lexicon\b|#BEGIN)": "lexicons",
    r"(global\.)?is_(not_)?(tree|forest|cyclic)\b": "is_tree, is_forest and is_cyclic",
    r"(proj_size|cont_proj_size|constituent_size|height)\s*\(": "proj_size, height and other sizes",
    r"(E:|enhanced\s*(=|<>|(?=[],])))": "enhanced dependencies",
    r"__(RAW_)?MISC__": "__MISC__ and __RAW_MISC__",
}


def is_grew(text: str) -> bool:
    return bool(re.match(rf"{_SKIPPED}\w+(\s+\w+)?\s*\{{", text))


def _from_ocaml(source: str) -> str:
    r"""A regular expression of OCaml, where ``\|`` and ``\(`` are operators and ``|`` is not."""

    def translated(token: re.Match[str]) -> str:
        if token[0].startswith("["):
            return token[0].replace("\\", "\\\\")
        character = token[0][-1]
        if token[0].startswith("\\") and character in "|()":
            return character
        return token[0] if character in "b123456789" else re.escape(character)

    return re.sub(r"\[\^?\]?[^]]*\]|\\.|[|(){}]", translated, source)


def _as_number(text: str | None) -> float:
    """Anything else is not a number, and so neither less nor more than one."""
    return float(text) if text and re.fullmatch(r"-?\d+(\.\d+)?", text) else float("nan")


class Grew(NamedTuple):
    """A request as it was read."""

    names: tuple[str, ...]
    edges: set[str]
    needs: list[Need]
    solver: Solver
    filters: list[tuple[bool, Solver]]
    """Each ``with`` and ``without``, and whether it must match."""

    def bindings(self, graph: Graph, budget: Budget) -> Iterator[Binding]:
        for binding in self.solver.solutions(graph, {}, budget):
            if all(
                wanted == (next(solver.solutions(graph, binding, budget), None) is not None)
                for wanted, solver in self.filters
            ):
                yield binding


class _Parser(Scanner):
    _SKIPPED = re.compile(_SKIPPED)

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._clauses = self._pattern = Clauses()
        self._edges: set[str] = set()
        self._nodes: set[str] = set()
        self._needs: list[Need] = []
        # Names may be declared after their use, so uses are checked at the end.
        self._uses: list[tuple[Clauses, str, int, bool | None]] = []

    def request(self) -> Grew:
        filters = []
        while not self._peek(r"\Z"):
            self._refuse_what_is_lacking()
            item = self._need(
                r"(pattern|without|with|global)\b", "pattern, with, without or global"
            )[0]
            self._clauses = Clauses() if item.startswith("with") else self._pattern
            if item.startswith("with"):
                filters.append((item == "with", self._clauses))
            self._need(r"\{", "'{'")
            while not self._take(r"\}"):
                self._refuse_what_is_lacking()
                if item == "global" or self._peek(r"!?\s*(meta|global)\."):
                    self._global()
                else:
                    self._clause()
                self._need(r";+|(?=\})", "';' or '}'")
        self._check_uses()
        names = tuple(dict.fromkeys(self._pattern.names))
        solvers = [(wanted, Solver(clauses, names, self._edges)) for wanted, clauses in filters]
        return Grew(
            names, self._edges, self._needs, Solver(self._pattern, (), self._edges), solvers
        )

    def _lacking(self, what: str, at: int) -> PatternError:
        return self._fault(f"Ramura does not have Grew's {what}", at)

    def _refuse_what_is_lacking(self) -> None:
        for sign, what in _LACKING.items():
            if self._peek(rf"{sign}(?!\s*(\[|-[\[>]|[=<.]))"):
                raise self._lacking(what, self._at)

    def _check_uses(self) -> None:
        for clauses, name, at, is_edge in self._uses:
            if name not in clauses.names and name not in self._pattern.names:
                cause = f"no node or edge is named {name}; declare a node as in {name} []"
                raise self._fault(
                    f"{cause}. Ramura does not have Grew's lexicons"
                    if self._text.startswith(".", at + len(name))
                    else cause,
                    at,
                )
            if is_edge is not None and is_edge != (name in self._edges):
                raise self._fault(f"{name} must be {'an edge' if is_edge else 'a node'} here", at)

    def _declare(self, name: str, *, is_edge: bool = False) -> None:
        if name in (self._nodes if is_edge else self._edges):
            raise self._fault(f"{name} names both a node and an edge")
        (self._edges if is_edge else self._nodes).add(name)
        self._clauses.names.append(name)
        if len(self._edges | self._nodes) > _MAX_NAMES:
            raise self._fault(f"there are more names than the limit of {_MAX_NAMES}")

    def _use(self, name: re.Match[str], *, is_edge: bool | None = None) -> str:
        self._uses.append((self._clauses, name[0], name.start(), is_edge))
        return name[0]

    def _require(self, names: tuple[str, ...], holds: Callable[..., object]) -> None:
        self._clauses.constraints.append(Constraint(names, holds))

    def _clause(self) -> None:
        if distance := self._take(r"(length|delta)\s*\("):
            self._distance(distance[1])
        elif self._peek(rf"!?\s*{_NAME}\."):
            self._comparison()
        elif self._peek(rf"({_NAME}\s*:\s*)?({_NAME}|\*)\s*-[\[>]"):
            self._edge()
        elif self._peek(rf"{_NAME}\s*\["):
            self._node()
        else:
            self._order()

    def _node(self) -> None:
        name = self._need(_NAME, "a name")[0]
        self._declare(name)
        choices = [self._feature_structure()]
        while self._take(r"\|"):
            choices.append(self._feature_structure())
        self._require(
            (name,),
            lambda graph, node: any(
                all(test(graph.values(feature)[node]) for feature, test in tests)
                for tests in choices
            ),
        )

    def _feature_structure(self) -> list[tuple[str, ValueTest]]:
        self._need(r"\[", "'['")
        tests = [] if self._peek(r"\]") else self._features(of_edge=False)
        self._need(r"\]", "',' or ']'")
        return tests

    def _features(self, *, of_edge: bool) -> list[tuple[str, ValueTest]]:
        tests: list[tuple[str, ValueTest]] = []
        while not tests or self._take(","):
            absent = bool(self._take("!"))
            self._refuse_what_is_lacking()
            feature = self._need(_FEATURE, "the name of a feature")[0]
            if of_edge and feature not in ("1", "2", "deep"):
                raise self._fault(f"an edge has the features 1, 2 and deep, but no {feature}")
            if self._peek(r"\["):
                raise self._fault("a layered feature is written as in Number__psor")
            tests.append((feature, self._value_test(None if of_edge else feature, absent=absent)))
        return tests

    def _value_test(self, field: str | None, *, absent: bool = False) -> ValueTest:
        """What follows the name of a feature. The data is watched for the values of ``field``."""
        sign = None if absent else self._take("=|<>")
        if not sign or (sign[0] == "=" and self._take(r"\*")):
            self._needs += [Need(field, "", lambda _: True)] if field else []
            return lambda value: (value is None) == absent
        accepts, wanted = self._values(field), sign[0] == "="
        return lambda value: value is not None and accepts(value) == wanted

    def _values(self, field: str | None) -> Callable[[str], bool]:
        tests: list[Callable[[str], object]] = []
        while not tests or self._take(r"\|"):
            tests.append(self._value())
            if field:
                self._needs.append(Need(field, self._text[self._token_start : self._at], tests[-1]))
        return lru_cache(_VALUES_REMEMBERED)(lambda value: any(test(value) for test in tests))

    def _value(self) -> Callable[[str], object]:
        if ocaml := self._take(f"re{_STRING}"):
            expression = self._expression(_from_ocaml(ocaml[1]))
        elif pcre := self._take(r"/((?:[^/\\]|\\.)*)/(i?)"):
            expression = self._expression(pcre[1], regex.IGNORECASE if pcre[2] else 0)
        else:
            value = self._need(f"{_STRING}|{_VALUE}", 'a value, such as VERB or "être"')
            if value[1] is None and self._peek(r"\.\w"):
                raise self._lacking(
                    "lexicons; put a value with a full stop in quotes", value.start()
                )
            text = value[0] if value[1] is None else re.sub(r'\\(["\\])', r"\1", value[1])
            return unicodedata.normalize("NFC", text).__eq__
        return lambda value: expression.match(value, whole=True)

    def _edge(self) -> None:
        named = self._take(rf"({_NAME})\s*:")
        source = self._need(rf"{_NAME}|\*", "a node")[0]
        dominates = self._take("->>")
        accepts = (lambda _: True) if dominates or self._take("->") else self._edge_label()
        target = self._need(rf"{_NAME}|\*", "a node or *")[0]
        if ("*" in (source, target) and (named or dominates or source == target)) or (
            named and dominates
        ):
            raise self._fault(
                "a named edge is a single one between two named nodes, and ->> takes no *"
            )
        self._needs.append(Need(RELATIONS, "", lambda _: True))
        for name in [end for end in (source, target) if end != "*"]:
            self._declare(name)

        def enters(graph: Graph, node: int) -> object:
            return graph.heads[node] is not None and accepts(
                graph.values(RELATIONS)[node] or NO_TAG
            )

        if dominates:
            self._require((source, target), Graph.dominates)
        elif source == "*":
            self._require((target,), enters)
        elif target == "*":
            self._require(
                (source,),
                lambda graph, node: any(enters(graph, one) for one in graph.dependents[node]),
            )
        else:
            self._require((target,), enters)
            self._require((source, target), lambda graph, head, node: graph.heads[node] == head)
            self._clauses.links += [
                Link(source, target, lambda graph, node: graph.dependents[node]),
                Link(target, source, lambda graph, node: [graph.heads[node] or 0]),
            ]
        if named:
            self._declare(named[1], is_edge=True)
            self._require((target, named[1]), lambda graph, node, edge: node == edge)
            self._clauses.links.append(Link(target, named[1], lambda graph, node: [node]))

    def _edge_label(self) -> Callable[[str], object]:
        self._need(r"-\[", "an edge")
        negative, start = bool(self._take(r"\^")), self._at
        self._refuse_what_is_lacking()
        if self._peek(r"!|\w+\s*(=|<>)"):
            tests = self._features(of_edge=True)

            def accepts(relation: str) -> bool:
                return all(test(edge_features(relation).get(feature)) for feature, test in tests)

            self._needs.append(Need(RELATIONS, self._text[start : self._at].strip(), accepts))
            labels: Callable[[str], bool] = lru_cache(_VALUES_REMEMBERED)(accepts)
        else:
            labels = self._values(RELATIONS)
        self._need(r"\]->", "']->'")
        return lambda relation: labels(relation) != negative

    def _operand(self) -> tuple[str, str, Callable[[Graph, int], str | None]]:
        """A name, its feature, and the way to that feature's value."""
        name = self._use(self._need(_NAME, "a name"))
        self._need(r"\.", "'.'")
        self._refuse_what_is_lacking()
        feature = self._need(_FEATURE, "the name of a feature")[0]

        def value(graph: Graph, node: int) -> str | None:
            return (
                graph.edge_value(node, feature)
                if name in self._edges
                else graph.values(feature)[node]
            )

        return name, feature, value

    def _comparison(self) -> None:
        absent = bool(self._take("!"))
        name, feature, left = self._operand()
        field = (
            None
            if feature in ("label", "1", "2", "deep", "length", "delta", "id", "__id__", "head")
            else feature
        )
        if absent or not (sign := self._take(rf"(?:{_COMPARISON})(?=\s*{_NAME}\.)|<=|>=|<(?!>)|>")):
            test = self._value_test(field, absent=absent)
            self._require((name,), lambda graph, node: test(left(graph, node)))
            return
        self._needs += [Need(field, "", lambda _: True)] if field else []

        def compare(first: str | None, second: str | None) -> bool:
            if sign[0] in ("=", "<>"):
                return None not in (first, second) and _COMPARISONS[sign[0]](first, second)
            return _COMPARISONS[sign[0]](_as_number(first), _as_number(second))

        if number := self._take(r"-?\d+(\.\d+)?"):
            self._require((name,), lambda graph, node: compare(left(graph, node), number[0]))
        else:
            other, _, right = self._operand()
            self._require(
                (name, other), lambda graph, a, b: compare(left(graph, a), right(graph, b))
            )

    def _distance(self, kind: str) -> None:
        first = self._use(self._need(_NAME, "a node"), is_edge=False)
        self._need(",", "','")
        second = self._use(self._need(_NAME, "a node"), is_edge=False)
        self._need(r"\)", "')'")
        compare = _COMPARISONS[self._need(_COMPARISON, "a comparison")[0]]
        number = int(self._need(r"-?\d{1,9}", "a number")[0])
        self._require(
            (first, second),
            lambda graph, a, b: compare(abs(b - a) if kind == "length" else b - a, number),
        )

    def _order(self) -> None:
        left = self._need(_NAME, "a clause, such as X [upos=VERB], or '}'")
        sign = self._need("<<|>>|><|<>|<|>", "'[', an edge, or an order such as <<")[0]
        right = self._need(_NAME, "a name")
        first, second = left[0], right[0]
        # Only << takes either kind. An edge that comes second must be declared before it.
        of_edges = sign in ("><", "<>") or (sign == "<<" and second in self._edges)
        in_edge = of_edges and sign == "<<" and first not in self._edges
        names = (
            self._use(left, is_edge=of_edges and not in_edge),
            self._use(right, is_edge=of_edges),
        )
        if in_edge:
            self._require(
                names,
                lambda graph, node, edge: (
                    graph.edge_ends(edge)[0] < node < graph.edge_ends(edge)[1]
                ),
            )
        elif of_edges:
            self._require(
                names, lambda graph, a, b: _PLACES[sign](*graph.edge_ends(a), *graph.edge_ends(b))
            )
        else:
            self._require(names, lambda graph, a, b: _ORDERS[sign](a, b))

    def _global(self) -> None:
        if projective := self._take(r"(?:global\.)?is_(not_)?projective\b"):
            self._needs.append(Need(RELATIONS, "", lambda _: True))
            self._require((), lambda graph: graph.is_projective() != bool(projective[1]))
            return
        absent = bool(self._take("!"))
        key = self._need(rf"(?:meta\.)?({_FEATURE})", "is_projective, or a key such as sent_id")[1]
        test = self._value_test(f"meta.{key}", absent=absent)
        self._require((), lambda graph: test(graph.metadata.get(key)))


def read_grew(text: str) -> Grew:
    return _Parser(text).request()
