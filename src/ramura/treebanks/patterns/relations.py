"""The operators of a pattern. For ``A op B``, each gives the nodes that B may be, from A."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from ramura.treebanks.patterns.nodes import Nodes

Relation = Callable[[Nodes, int], Iterable[int]]

_NUMBERED = re.compile(r"(<|>|<<<)(-?[1-9][0-9]{0,8})")


def _nth(items: Sequence[int], number: int) -> Sequence[int]:
    """The item with that number, from 1 or back from -1, if there is one."""
    return items[number - 1 : number] if number > 0 else items[number : number + 1 or None]


def nth_child(number: int) -> Relation:
    return lambda nodes, node: _nth(nodes.children(node), number)


def _only_child(nodes: Nodes, node: int) -> Sequence[int]:
    children = nodes.children(node)
    return children if len(children) == 1 else ()


def _upwards(child_relation: Relation) -> Relation:
    """The inverse of a relation that leads to children."""
    return lambda nodes, node: [
        parent for parent in nodes.parent(node) if node in child_relation(nodes, parent)
    ]


def _repeated(step: Relation, through: Callable[[Nodes, int], object] | None = None) -> Relation:
    """One or more steps. The nodes on the way, but not the last, must pass ``through``."""

    def reach(nodes: Nodes, node: int) -> Iterator[int]:
        pending, seen = [node], set()
        while pending:
            for other in step(nodes, pending.pop()):
                if other not in seen:
                    seen.add(other)
                    yield other
                    if through is None or through(nodes, other):
                        pending.append(other)

    return reach


def chain(direction: str, through: Callable[[Nodes, int], object]) -> Relation:
    """``<+``, ``>+``, ``.+`` or ``,+``. Tregex's ``,+`` follows first children, not last."""
    step = Nodes.left_edge_of_preceding if direction == "," else _RELATIONS[direction]
    return _repeated(step, through)


_SPELLINGS: dict[str, Relation] = {
    "<": Nodes.children,
    ">": Nodes.parent,
    "<<": Nodes.descendants,
    ">>": Nodes.ancestors,
    "<<<": Nodes.words,
    "<,": nth_child(1),
    ">,": _upwards(nth_child(1)),
    "<- <' <`": nth_child(-1),
    ">- >' >`": _upwards(nth_child(-1)),
    "<:": _only_child,
    ">:": _upwards(_only_child),
    "<<, <<1": _repeated(nth_child(1)),
    ">>,": _repeated(_upwards(nth_child(1))),
    "<<- <<' <<`": _repeated(nth_child(-1)),
    ">>- >>' >>`": _repeated(_upwards(nth_child(-1))),
    "<<:": _repeated(_only_child),
    ">>:": _repeated(_upwards(_only_child)),
    ".": Nodes.immediately_following,
    ",": Nodes.immediately_preceding,
    "..": Nodes.following,
    ",,": Nodes.preceding,
    "$": lambda nodes, node: (*nodes.left_sisters(node), *nodes.right_sisters(node)),
    "$. $+": Nodes.next_sister,
    "$, $-": Nodes.previous_sister,
    "$.. $++": Nodes.right_sisters,
    "$,, $--": Nodes.left_sisters,
    "<#": Nodes.head_child,
    ">#": _upwards(Nodes.head_child),
    "<<#": _repeated(Nodes.head_child),
    ">>#": _repeated(_upwards(Nodes.head_child)),
    ":": lambda nodes, _: range(len(nodes.labels)),
    "==": lambda _, node: (node,),
    "<=": lambda nodes, node: (node, *nodes.children(node)),
}
_RELATIONS = {name: found for names, found in _SPELLINGS.items() for name in names.split()}


def find_relation(operator: str) -> Relation | None:
    """The relation that an operator stands for. ``%`` is ``$`` that needs no quoting in a shell."""
    if relation := _RELATIONS.get(operator.replace("%", "$")):
        return relation
    if not (numbered := _NUMBERED.fullmatch(operator)):
        return None
    number = int(numbered[2])
    if numbered[1] == "<<<":  # In Tregex, a word is its own first word.
        return lambda nodes, node: _nth(nodes.words(node) or [node], number)
    return nth_child(number) if numbered[1] == "<" else _upwards(nth_child(number))
