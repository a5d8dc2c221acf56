"""Reading a pattern, by recursive descent.

patterns    = (macro | pattern) (";" (macro | pattern))*
macro       = "@ " NAME pattern
pattern     = expression (":" expression)*
expression  = node [relations]
relations   = conjunction ("|" conjunction)*
conjunction = relation (["&"] relation)*
relation    = ["!" | "?"] ("[" relations "]" | OPERATOR node)
node        = "(" expression ")" | ["!"] ("=" NAME | "~" NAME | labels ["=" NAME])
labels      = ["@"] label ("|" label)*
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.cells import cell_len

from ramura.data.schemes.scheme import cut
from ramura.support.errors import UsageError
from ramura.treebanks.patterns import conditions
from ramura.treebanks.patterns.conditions import (
    ANYTHING,
    Condition,
    all_of,
    any_of,
    negated,
    related,
)
from ramura.treebanks.patterns.relations import every_node, find_relation, nth_child, repeated

_MAX_NESTING = 50
_NAME = r"\w+"
_LITERAL = r"""[^][\s;:.,&|<>(){}$!@%'^="/~][^][\s;:.,&|<>(){}$!@%'^=]*"""
_OPERATOR = r"==|<=|<\.\.\.|[<>.,]\+(?=\()|[$%][.,+-]*|[<>]+(?:-?[0-9]+|[-,'`:#])?|[.,]+"
_PLAIN_LABELS = re.compile(r"[A-Za-z0-9]+(\|[A-Za-z0-9]+)*")
_RELATION_START = rf"[!?]?\s*(?:\[|{_OPERATOR})"


class PatternError(UsageError):
    """A search pattern that cannot be read.

    Attributes:
        pattern: The pattern.
        position: The index of the character at fault.
        cause: What is wrong.
    """

    def __init__(self, pattern: str, position: int, cause: str) -> None:
        super().__init__(pattern, position, cause)
        self.pattern = pattern
        self.position = position
        self.cause = cause

    def __str__(self) -> str:
        line = re.sub(r"\s", " ", self.pattern)
        caret = " " * cell_len(line[: self.position]) + "^"
        return f"bad pattern at character {self.position + 1}: {self.cause}\n  {line}\n  {caret}"


class _Parser:
    def __init__(self, text: str) -> None:
        self.names: list[str] = []
        self._visible_names: list[str] = []
        self._macros: dict[str, tuple[Condition, list[str]]] = {}
        self._text, self._at, self._token_start, self._depth = text, 0, 0, 0

    def _peek(self, expected: str) -> re.Match[str] | None:
        """Pass over spaces, and match a regular expression without moving past it."""
        self._at = len(self._text) - len(self._text[self._at :].lstrip())
        return re.compile(expected, re.DOTALL).match(self._text, self._at)

    def _take(self, expected: str) -> re.Match[str] | None:
        if found := self._peek(expected):
            self._token_start, self._at = found.span()
        return found

    def _fault(self, cause: str, at: int | None = None) -> PatternError:
        return PatternError(self._text, self._token_start if at is None else at, cause)

    def _expected(self, what: str, advice: str = "") -> PatternError:
        found = self._peek(rf"{_LITERAL}|.")
        seen = f"found {found[0]!r}" if found else "the pattern ends"
        return self._fault(f"expected {what}, but {seen}{advice}", self._at)

    @contextmanager
    def _closed_by(self, bracket: str) -> Iterator[None]:
        """Read what lies between the bracket that was just taken and its partner."""
        opened = self._token_start
        self._depth += 1
        if self._depth > _MAX_NESTING:
            raise self._fault(f"brackets are nested deeper than the limit of {_MAX_NESTING}")
        yield
        if self._peek(r"\Z"):
            raise self._fault(f"this {self._text[opened]!r} is not closed", opened)
        if not self._take(re.escape(bracket)):
            raise self._expected(f"a relation or {bracket!r}")
        self._depth -= 1

    def patterns(self) -> Condition:
        patterns: list[Condition] = []
        while not (patterns and self._peek(r"\Z")):
            self._visible_names = []
            if macro := self._take(rf"@\s+({_LITERAL})"):
                self._macros[macro[1]] = self._pattern(), self._visible_names
            else:
                patterns.append(self._pattern())
            if not self._take(r";+|\Z"):
                raise self._expected("a relation, such as < or $")
        return any_of(patterns)

    def _pattern(self) -> Condition:
        parts = [self._expression()]
        while self._take(":"):
            parts.append(related(every_node, self._expression()))
        return all_of(parts)

    def _expression(self) -> Condition:
        node = self._node()
        return all_of([node, self._relations()]) if self._peek(_RELATION_START) else node

    def _relations(self) -> Condition:
        choices = [self._conjunction()]
        while self._take(r"\|\|?"):
            choices.append(self._conjunction())
        return any_of(choices)

    def _conjunction(self) -> Condition:
        parts = [self._relation()]
        while self._take("&") or self._peek(_RELATION_START):
            parts.append(self._relation())
        return all_of(parts)

    def _relation(self) -> Condition:
        if self._take(r"\?"):
            return conditions.optional(self._plain_relation())
        if not self._take("!"):
            return self._plain_relation()
        # A node named under a negation is never found, so its name ends with the negation.
        visible, reported = len(self._visible_names), len(self.names)
        relation = negated(self._plain_relation())
        del self._visible_names[visible:], self.names[reported:]
        return relation

    def _plain_relation(self) -> Condition:
        if self._take(r"\["):
            with self._closed_by("]"):
                return self._relations()
        if not (taken := self._take(_OPERATOR)):
            raise self._expected("a relation, such as < or $")
        operator = taken[0]
        if operator == "<...":
            return self._exact_children()
        is_chain = operator in ("<+", ">+", ".+", ",+")
        if not (relation := find_relation(operator[0] if is_chain else operator)):
            reason = ": Ramura has no head rules" if "#" in operator else ""
            raise self._fault(f"there is no relation {operator}{reason}")
        if is_chain:
            if not (through := self._node().test):
                raise self._fault("the nodes of a chain cannot use names", taken.end())
            relation = repeated(relation, through)
        return related(relation, self._node())

    def _exact_children(self) -> Condition:
        if not self._take(r"\{"):
            raise self._expected("'{' and a list of children")
        with self._closed_by("}"):
            children = [self._expression()]
            while self._take(";"):
                children.append(self._expression())
        parts = [related(nth_child(number), child) for number, child in enumerate(children, 1)]
        return all_of([*parts, negated(related(nth_child(len(children) + 1), ANYTHING))])

    def _node(self) -> Condition:
        if self._take(r"\("):
            with self._closed_by(")"):
                return self._expression()
        negative = self._take("!")
        if reference := self._take(rf"([=~])({_NAME})"):
            sign, name = reference.groups()
            if name not in self._visible_names:
                raise self._fault(f"no earlier node is named {name}; name one as in NP={name}")
            node = (conditions.same_node if sign == "=" else conditions.same_label)(name)
        else:
            node = self._labels()
        parts = [negated(node) if negative else node]
        if naming := self._take(rf"=({_NAME})"):
            self.names.append(naming[1])
            self._visible_names.append(naming[1])
            parts.append(conditions.named(naming[1]))
        return all_of(parts)

    def _labels(self) -> Condition:
        self._peek("")
        macros, tests, basic, start = [], [], False, self._at
        while True:
            if (use := self._peek(rf"@({_LITERAL})")) and use[1] in self._macros:
                self._at = use.end()
                macros.append(self._macros[use[1]][0])
                self._visible_names += self._macros[use[1]][1]
            else:
                basic = bool(self._take("@")) or basic
                tests.append((self._label(), basic))
            if not self._take(rf"\|(?!\||\s*{_RELATION_START})"):
                break
        if _PLAIN_LABELS.fullmatch(written := self._text[start : self._at].rstrip()):
            return conditions.one_of(written.split("|"))
        labels = conditions.labelled(
            lambda label: any(test(cut(label, "-=") if basic else label) for test, basic in tests)
        )
        return any_of([labels, *macros] if tests else macros)

    def _label(self) -> Callable[[str], object]:
        if regex := self._take(r"(i@)?/((?:[^/\\]|\\.)*)/"):
            if self._peek("#[0-9]"):
                raise self._fault("variable groups are not supported", self._at)
            try:
                source = unicodedata.normalize("NFC", regex[2])
                return re.compile(source, re.IGNORECASE if regex[1] else 0).search
            except (re.error, OverflowError, RecursionError) as error:
                cause, at = getattr(error, "msg", error), getattr(error, "pos", None) or 0
                raise self._fault(f"regular expression: {cause}", regex.start(2) + at) from None
        if quoted := self._take(r'(i@)?"((?:[^"\\]|\\.)*)"'):
            text = conditions.as_searched(re.sub(r'\\(["\\])', r"\1", quoted[2]))
            return (lambda label: label.casefold() == text.casefold()) if quoted[1] else text.__eq__
        if unclosed := self._take(r'(?:i@)?(["/])'):
            raise self._fault(f"this {unclosed[1]} is not closed", unclosed.start(1))
        if not (literal := self._take(_LITERAL)):
            raise self._expected("a node", '; quote a label with punctuation, as in "PRP$" or ","')
        if literal[0] in ("*", "__"):
            return lambda _: True
        return conditions.as_searched(literal[0]).__eq__


def parse_pattern(text: str) -> tuple[Condition, tuple[str, ...]]:
    """What a pattern asks of its first node, and the names that it gives to nodes."""
    parser = _Parser(text)
    return parser.patterns(), tuple(dict.fromkeys(parser.names))
