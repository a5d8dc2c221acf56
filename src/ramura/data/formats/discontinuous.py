"""Making a ``Sentence`` of a syntax graph, whose phrases may have gaps, as in NEGRA and TIGER."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

from ramura.data.formats.base import Parsed
from ramura.data.formats.notation import MAX_DEPTH
from ramura.data.layers import NO_TAG
from ramura.data.sentence import Sentence, assemble
from ramura.data.tree import Bracket
from ramura.support.errors import InputError, Source

log = logging.getLogger(__name__)

LAYERS = ("xpos", "morph", "lemmas", "tree")
_EMPTY = ("", "-", "--")
_HEAD_EDGE = "HD"
_MADE_CONTINUOUS = "made continuous"


@dataclass(eq=False)
class Node:
    """A word, with its tag as ``label``, or a phrase. ``parent`` is ``None`` at the top."""

    label: str
    edge: str = ""
    parent: str | None = None
    word: str = ""
    lemma: str = ""
    morph: str = ""
    # Set while the tree is built.
    start: int = 0
    end: int = 0
    children: list["Node"] = field(default_factory=list, repr=False)


def to_sentence(
    words: list[Node],
    phrases: Mapping[str, Node],
    source: Source,
    id: str | None,
    document: str | None = None,
) -> Sentence:
    """The words under a continuous tree. ``phrases`` maps the ids in ``parent`` to their nodes."""
    for node in (*words, *phrases.values()):
        if node.parent is not None and node.parent not in phrases:
            raise source.error(f"the phrase {node.parent!r:.40} is named but not defined")
    depths = _depths(phrases, source)
    _lower_unattached(words, phrases, depths)
    root = Node("")

    def parent_of(node: Node) -> Node:
        return root if node.parent is None else phrases[node.parent]

    for at, word in enumerate(words):
        word.start, word.end = at, at + 1
        parent_of(word).children.append(word)
    bottom_up = [phrases[key] for key in sorted(phrases, key=depths.__getitem__, reverse=True)]
    raised = False
    for phrase in bottom_up:
        if phrase.children:
            outside = _keep_one_run(phrase)
            parent_of(phrase).children += [phrase, *outside]
            raised = raised or bool(outside)
    brackets: list[Bracket | None] = [
        Bracket(_with_function(phrase), phrase.start, phrase.end)
        for phrase in reversed(bottom_up)
        if phrase.children
    ]
    tags, morphs, lemmas = (
        tuple(NO_TAG if cell in _EMPTY else cell for cell in column)
        for column in ([w.label for w in words], [w.morph for w in words], [w.lemma for w in words])
    )
    bare = assemble([word.word for word in words], list(tags), brackets, source)
    return Sentence(
        bare.words,
        {**bare.tags, **({"morph": morphs} if set(morphs) - {NO_TAG} else {})},
        bare.tree,
        source,
        {_MADE_CONTINUOUS: raised},
        lemmas=lemmas if set(lemmas) - {NO_TAG} else None,
        id=id,
        document=document,
    )


def _with_function(phrase: Node) -> str:
    return phrase.label if phrase.edge in _EMPTY else f"{phrase.label}-{phrase.edge}"


def _depths(phrases: Mapping[str, Node], source: Source) -> dict[str | None, int]:
    depths: dict[str | None, int] = {None: 0}
    for first in phrases:
        path: list[str] = []
        key: str | None = first
        while key is not None and key not in depths:
            if len(path) >= min(len(phrases), MAX_DEPTH):
                raise source.error(f"the phrases form a cycle, or are over {MAX_DEPTH:,} deep")
            path.append(key)
            key = phrases[key].parent
        depths |= {one: depths[key] + up for up, one in enumerate(reversed(path), 1)}
    return depths


def _lower_unattached(
    words: list[Node], phrases: Mapping[str, Node], depths: Mapping[str | None, int]
) -> None:
    """Punctuation hangs from the root. Move it to the lowest phrase over both its neighbours."""
    roots = (None, *(key for key, phrase in phrases.items() if phrase.label == "VROOT"))
    attached = [at for at, word in enumerate(words) if word.parent not in roots]
    for left, right in pairwise(attached):
        one, two = words[left].parent, words[right].parent
        while right - left > 1 and one != two:
            if depths[one] < depths[two]:
                one, two = two, one
            assert one is not None
            one = phrases[one].parent
        for word in words[left + 1 : right]:
            word.parent = one


def _keep_one_run(phrase: Node) -> list[Node]:
    """Keep the adjacent children that hold the head, or else the most words. Return the others."""
    runs: list[list[Node]] = []
    for child in sorted(phrase.children, key=lambda node: node.start):
        if not runs or runs[-1][-1].end != child.start:
            runs.append([])
        runs[-1].append(child)

    def rank(run: list[Node]) -> tuple[bool, int]:
        return any(node.edge == _HEAD_EDGE for node in run), run[-1].end - run[0].start

    phrase.children = kept = max(runs, key=rank)
    phrase.start, phrase.end = kept[0].start, kept[-1].end
    return [node for run in runs if run is not kept for node in run]


def counting_changes(items: Iterable[Sentence | InputError], file: str) -> Parsed:
    """Pass the items on, and say at the end how many trees were made continuous."""
    trees = changed = 0
    for item in items:
        if isinstance(item, Sentence):
            trees += 1
            changed += item.extras[_MADE_CONTINUOUS]
        yield item
    if changed:
        log.warning(
            "%s: %d of %d trees are discontinuous, and were made continuous by raising children; "
            "scores on them are not those of discontinuous parsing",
            *(file, changed, trees),
        )
