"""Reading a pattern of Tregex, with those additions of TGrep2 that Tregex has no other use for.

patterns    = (macro | choices) (";" (macro | choices))*
macro       = "@ " NAME choices
choices     = expression ("|" expression)*
expression  = node [relations]
relations   = conjunction ("|" conjunction)*
conjunction = relation (["&"] relation)*
relation    = ["!" | "?"] ("[" relations "]" | "(" relations ")" | OPERATOR node)
node        = "(" choices ")" | ["!"] ["@"] ("=" NAME | "~" NAME | labels) ["=" NAME]
labels      = label ("|" label)* ("#" NUMBER "%" NAME)*, with no space around a "|"
"""

import logging
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import regex

from ramura.data.heads import basic_category
from ramura.treebanks.patterns import conditions
from ramura.treebanks.patterns.conditions import (
    ANYTHING,
    Condition,
    LabelTest,
    all_of,
    any_of,
    as_searched,
    negated,
    related,
    remembered,
)
from ramura.treebanks.patterns.needs import NODES, Need
from ramura.treebanks.patterns.relations import chain, find_relation, nth_child
from ramura.treebanks.patterns.syntax import Scanner

log = logging.getLogger(__name__)

_MAX_NESTING = 50
_LABELS_REMEMBERED = 1 << 15
_NAME = r"\w[\w-]*"
_LITERAL = r"[^][\s;:.,&|<>(){}$!?@%#=/~]+"
_CHAIN = r"[<>.,]\+"
# A number or an apostrophe belongs to the operator only if a node follows it.
_BEFORE_NODE = r"(?=[\s(/\"])(?![!?(\s]*[][<>$%.,:|&);}]|\s*(?:==|\Z))"
_SUFFIX = rf"-?[0-9]+|(?:-?\s+-?[0-9]+|'){_BEFORE_NODE}|[-,`:#]"
_OPERATOR = rf"==|<=|<\.\.\.|{_CHAIN}|[$%][.,+-]*|[<>]+(?:{_SUFFIX})?|[.,]+|:"
_RELATION_START = rf"[!?(\s]*(?:\[|{_OPERATOR})"
# Labels that ``as_searched`` gives for no other spelling.
_PLAIN_LABELS = re.compile(r"[A-Za-z0-9]+(\|[A-Za-z0-9]+)*")
_POSIX_CLASSES = "Lower|Upper|Alpha|Digit|Alnum|Punct|Graph|Print|Blank|Cntrl|XDigit|Space"
_JAVA_ESCAPE = re.compile(rf"\\Q(.*?)(?:\\E|\Z)|\\([pP])\{{({_POSIX_CLASSES})\}}|\\(.)", re.DOTALL)


def _from_java(source: str, *, only_ascii: bool) -> str:
    r"""A regular expression of Java, where classes such as ``\w`` hold only ASCII by default."""

    def translated(escape: re.Match[str]) -> str:
        quoted, sign, posix, letter = escape.groups()
        if quoted is not None:
            return regex.escape(quoted)
        if not only_ascii or not (posix or letter in "wdsWDS"):
            return escape[0]
        members = f"[:{posix.lower()}:]" if posix else "\\" + letter.lower()
        complement = "^" if (sign or letter).isupper() else ""
        return rf"[{complement}{members}&&\p{{ASCII}}]"

    return _JAVA_ESCAPE.sub(translated, source.replace("(?U)", ""))


def _category(label: str) -> str:
    return basic_category(as_searched(label))


class Tregex(NamedTuple):
    """A pattern as it was read."""

    condition: Condition
    """What it asks of its first node."""
    names: tuple[str, ...]
    needs: list[Need]
    uses_heads: bool


class _Parser(Scanner):
    def __init__(self, text: str, used_names: Collection[str] = ()) -> None:
        super().__init__(text)
        self.mentions: Counter[str] = Counter()
        self.warnings: list[str] = []
        self._names: list[str] = []
        self._needs: list[Need] = []
        self._visible_names: list[str] = []
        self._macros: dict[str, tuple[Condition, list[str]]] = {}
        self._last_negated: Condition | None = None
        self._used_names, self._uses_heads, self._depth = used_names, False, 0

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
        self._need(re.escape(bracket), f"a relation or {bracket!r}")
        self._depth -= 1

    def patterns(self) -> Tregex:
        patterns: list[Condition] = []
        while not (patterns and self._peek(r"\Z")):
            self._visible_names = []
            if macro := self._take(rf"@\s+({_LITERAL})(?!\S)(?!\s*(?:{_RELATION_START}|\||\Z))"):
                self._macros[macro[1]] = remembered(self._choices()), self._visible_names
            else:
                patterns.append(self._choices())
            self._need(r";+|\Z", "a relation, such as < or $")
        names = tuple(dict.fromkeys(self._names))
        return Tregex(any_of(patterns), names, self._needs, self._uses_heads)

    def _choices(self) -> Condition:
        choices = [self._node_with_relations()]
        while self._take(r"\|"):
            choices.append(self._node_with_relations())
        return any_of(choices)

    def _node_with_relations(self) -> Condition:
        node = self._node()
        return all_of([node, self._relations()]) if self._peek(_RELATION_START) else node

    def _relations(self) -> Condition:
        choices = [self._conjunction()]
        while self._take(rf"\|\|?(?={_RELATION_START})"):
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
        if not (negation := self._take("!")):
            return self._plain_relation()
        visible, reported = len(self._visible_names), len(self._names)
        if self._peek("!") or (relation := self._plain_relation()) is self._last_negated:
            raise self._fault(
                "Tregex reads two negations as one; leave out one or both", negation.start()
            )
        # A node named under a negation is never found, so its name ends there.
        del self._visible_names[visible:], self._names[reported:]
        self._last_negated = negated(relation)
        return self._last_negated

    def _plain_relation(self) -> Condition:
        if bracket := self._take(r"[\[(]"):
            with self._closed_by("]" if bracket[0] == "[" else ")"):
                return self._relations()
        operator = "".join(self._need(_OPERATOR, "a relation, such as < or $")[0].split())
        if operator == "<...":
            return self._exact_children()
        if re.fullmatch(_CHAIN, operator):
            return related(chain(operator[0], self._link()), self._node())
        if not (relation := find_relation(operator)):
            raise self._fault(f"there is no relation {operator}")
        self._uses_heads |= "#" in operator
        return related(relation, self._node())

    def _link(self) -> conditions.Test:
        """What the nodes inside a chain must be."""
        start = self._at
        if self._take(r"\["):
            with self._closed_by("]"):
                link = self._node()
        elif self._peek(r"\("):
            link = self._node()
        else:
            link = negated(self._labels()) if self._take("!") else self._labels()
        if not link.test:
            raise self._fault("the nodes of a chain cannot use names", start)
        return link.test

    def _exact_children(self) -> Condition:
        self._need(r"\{", "'{' and a list of children")
        with self._closed_by("}"):
            children = [] if self._peek(r"\}") else [self._choices()]
            while self._take(";"):
                children.append(self._choices())
        parts = [related(nth_child(number), child) for number, child in enumerate(children, 1)]
        return all_of([*parts, negated(related(nth_child(len(children) + 1), ANYTHING))])

    def _node(self) -> Condition:
        if self._take(r"\("):
            with self._closed_by(")"):
                return remembered(self._choices())
        negative = self._take("!")
        if reference := self._take(rf"(@?)\s*([=~])\s*({_NAME})"):
            basic, sign, name = reference.groups()
            if name not in self._visible_names:
                raise self._fault(f"no earlier node is named {name}; name one as in NP={name}")
            self.mentions[name] += 1
            if sign == "=":
                node = conditions.same_node(name)
            else:
                node = conditions.same_label(name, _category if basic else as_searched)
        elif self._take("@?_ROOT_"):
            node = conditions.ROOT
        else:
            node = self._labels()
        parts = [negated(node) if negative else node]
        if naming := self._take(rf"=\s*({_NAME})"):
            name = naming[1]
            self.mentions[name] += 1
            self._names.append(name)
            self._visible_names.append(name)
            parts.append(conditions.named(name, is_used=name in self._used_names))
        return all_of(parts)

    def _labels(self) -> Condition:
        self._peek("")
        start, compared = self._at, as_searched
        macros: list[Condition] = []
        tests: list[tuple[LabelTest, Callable[[str], str]]] = []
        while not (tests or macros) or self._take_bar(start):
            if (use := self._peek(rf"@({_LITERAL})")) and use[1] in self._macros:
                self._at = use.end()
                macros.append(self._macros[use[1]][0])
                self._visible_names += self._macros[use[1]][1]
            else:
                compared = _category if self._take("@") else compared
                test, groups = self._label()
                tests.append((test, compared))
        if not tests:
            return any_of(macros)

        @lru_cache(maxsize=_LABELS_REMEMBERED)
        def accepts(label: str) -> Any:
            return next(filter(None, (test(seen(label)) for test, seen in tests)), None)

        written = self._text[start : self._at]
        plain = frozenset(written.split("|")) if _PLAIN_LABELS.fullmatch(written) else None
        self._needs.append(Need(NODES, written, plain.__contains__ if plain else accepts))
        parts = [
            any_of([conditions.one_of(plain) if plain else conditions.labelled(accepts), *macros])
        ]
        while variable := self._take(rf"#\s*([0-9]{{1,9}})\s*(%)\s*({_NAME})"):
            group = int(variable[1])
            if len(tests) > 1 or macros or (groups is not None and group > groups):
                raise self._fault(f"this label has no group {group}")

            def text_of(label: str, group: int = group) -> str | None:
                return compared(label) if groups is None else accepts(label)[group]

            parts.append(conditions.captured(f"%{variable[3]}", text_of))
        return all_of(parts)

    def _take_bar(self, start: int) -> bool:
        """Take a ``|`` that joins two labels. Any other stands between relations or patterns."""
        if not re.match(rf"\|(?![|(]|{_RELATION_START})", self._text[self._at :]):
            return False
        if not self._depth and re.fullmatch(r"@?(/.*/|__)", self._text[start : self._at]):
            self.warnings.append(
                "as in Tregex, a | after a regular expression starts another pattern; "
                "for either label, write /A|B/"
            )
            return False
        self._at += 1
        return True

    def _label(self) -> tuple[LabelTest, int | None]:
        """The test of one label, and if it is a regular expression, the number of its groups."""
        if written := self._take(r"(i@)?/((?:[^/\\]|\\.)*)/"):
            return self._regular_expression(written[2], regex.IGNORECASE if written[1] else 0)
        if quoted := self._take(r'(i@)?"((?:[^"\\]|\\.)*)"'):
            text = as_searched(re.sub(r'\\(["\\])', r"\1", quoted[2]))
            if quoted[1]:
                return lambda label: label.casefold() == text.casefold(), None
            return text.__eq__, None
        if unclosed := self._take(r'(?:i@)?(/|"(?=\w))'):
            raise self._fault(f"this {unclosed[1]} is not closed", unclosed.start(1))
        if not (literal := self._take(_LITERAL)):
            raise self._expected("a node", '; quote a label with punctuation, as in "PRP$" or ","')
        return (lambda _: True) if literal[0] == "__" else as_searched(literal[0]).__eq__, None

    def _regular_expression(self, source: str, flags: int) -> tuple[LabelTest, int]:
        flags |= regex.VERSION1
        exact = _from_java(source, only_ascii="(?U)" not in source)
        wide = _from_java(source, only_ascii=False)
        expression = self._expression(exact, flags)
        unicode = self._expression(wide, flags) if wide != exact else None

        def test(label: str) -> Any:
            nonlocal unicode
            found = expression.match(label, whole=False)
            if (
                unicode
                and not label.isascii()
                and bool(found) != bool(unicode.match(label, whole=False))
            ):
                unicode = None
                log.warning(
                    r"as in Tregex, classes such as \w hold only ASCII, which matters for %r; "
                    "for all alphabets, write /(?U)%s/",
                    *(label, source),
                )
            return found

        return test, expression.groups


def read_tregex(text: str) -> Tregex:
    # A first reading finds the names that tie parts together. Only those need backtracking.
    first = _Parser(text)
    first.patterns()
    for warning in dict.fromkeys(first.warnings):
        log.warning("%s", warning)
    return _Parser(text, [name for name, count in first.mentions.items() if count > 1]).patterns()
