"""Which child heads a phrase, by a treebank's marks or by rules such as Collins's."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

from ramura.data.tree import Bracket, Tree
from ramura.support.settings import Settings, read_toml

_SCHEMES = Path(__file__).parent / "schemes" / "built_in"
_DIRECTIONS = ("left", "right", "left-any", "right-any")
# A label that starts with one of these signs, as -NONE- does, runs on past its partner.
_CATEGORY = re.compile(r"(?:([-=|#^~_\[])(?:[^-=|#^~_\[]+\1)?)?[^-=|#^~_\[]*")


@lru_cache(maxsize=4096)
def basic_category(label: str) -> str:
    """The label without function tags, indices and other annotations, as Tregex cuts it."""
    found = _CATEGORY.match(label)
    return found[0] if found else label


def _checked(rule: str) -> str:
    if any("".join(step.split()[:1]) not in _DIRECTIONS for step in rule.split(";")):
        raise ValueError(f"each step must start with one of {', '.join(_DIRECTIONS)}")
    return rule


Rule = Annotated[str, AfterValidator(_checked)]


class HeadRules(Settings):
    """The ``heads`` table of a scheme. ``docs/treebanks.md`` has each key."""

    mark: re.Pattern[str] | None = None
    rules: Mapping[str, Rule] = {}
    default: Rule = "left"
    conjunctions: tuple[str, ...] = ()
    not_conjuncts: tuple[str, ...] = ()
    tags: re.Pattern[str] | None = None

    @cached_property
    def _steps(self) -> dict[str | None, list[list[str]]]:
        rules = [*self.rules.items(), (None, self.default)]
        return {label: [step.split() for step in rule.split(";")] for label, rule in rules}

    def suit(self, tags: Sequence[str]) -> bool:
        """Whether most of the tags are of the tag set that the rules were written for."""
        if self.tags is None:
            return True
        return 2 * sum(bool(self.tags.fullmatch(basic_category(tag))) for tag in tags) > len(tags)

    def head_child(self, label: str, children: Sequence[str]) -> int:
        """The index of the head among the labels of a phrase's children."""
        if len(children) == 1:
            return 0
        for index, child in enumerate(children):
            if self.mark and self.mark.fullmatch(child):
                return index
        categories = list(map(basic_category, children))
        steps = self._steps.get(basic_category(label)) or self._steps[None]
        for direction, *wanted in steps:
            order = range(len(children))[:: 1 if direction.startswith("left") else -1]
            found = [index for index in order if categories[index] in wanted]
            if not direction.endswith("any"):
                found.sort(key=lambda index: wanted.index(categories[index]))
            if found:
                return self._first_conjunct(found[0], categories)
        return order[0]

    def head_words(
        self, tree: Tree, tags: Sequence[str], known: Mapping[Bracket, int]
    ) -> list[int]:
        """For each bracket, the index of its head word, unless that is ``known`` already."""
        heads = [0] * len(tree.brackets)
        # For each open phrase, the label and head word of each child so far.
        open_phrases: list[list[tuple[str, int]]] = [[]]
        for event, index in tree.walk(len(tags)):
            if event == "open":
                open_phrases.append([])
            elif event == "word":
                open_phrases[-1].append((tags[index], index))
            else:
                bracket, (labels, words) = (
                    tree.brackets[index],
                    zip(*open_phrases.pop(), strict=True),
                )
                heads[index] = known.get(bracket, words[self.head_child(bracket.label, labels)])
                open_phrases[-1].append((bracket.label, heads[index]))
        return heads

    def _first_conjunct(self, head: int, categories: Sequence[str]) -> int:
        is_conjunct = head >= 2 and categories[head - 1] in self.conjunctions
        return head - 2 if is_conjunct and categories[head - 2] not in self.not_conjuncts else head


class Heads(NamedTuple):
    """A tree's head rules. Cleaning cuts head marks, so ``marked`` keeps the head words."""

    rules: HeadRules | None
    marked: Mapping[Bracket, int] = {}


@cache
def _built_in_rules() -> list[HeadRules]:
    """The built-in schemes' rules, starting with those of the default scheme."""
    files = sorted(_SCHEMES.glob("*.toml"), key=lambda file: (file.stem != "penn", file))
    tables = (read_toml(file).get("heads") for file in files)
    return [HeadRules.model_validate(table) for table in tables if table]


def suited_rules(tags: Sequence[str]) -> HeadRules:
    """For a tree that was read under no scheme: the built-in rules for its tags, or Collins's."""
    return next((rules for rules in _built_in_rules() if rules.suit(tags)), _built_in_rules()[0])


def head_words(tree: Tree, tags: Sequence[str]) -> Sequence[int | None]:
    """For each bracket, the index of its head word, or ``None`` if no rules suit the tree."""
    rules, marked = tree.heads or Heads(suited_rules(tags))
    if rules is None or not (marked or rules.suit(tags)):
        return [None] * len(tree.brackets)
    return rules.head_words(tree, tags, marked)
