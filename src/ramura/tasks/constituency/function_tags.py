"""Function tags, such as the ``-SBJ`` of ``NP-SBJ``: what a scheme cuts from labels and tags."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ramura.data.schemes.scheme import Scheme, TagLevel, cut
from ramura.data.sentence import Sentence
from ramura.data.tree import Tree
from ramura.tasks.base.arrays import on_host
from ramura.tasks.constituency.decoding import SpanScorer

_EXTRAS_KEY = "function tags"


class Function(NamedTuple):
    """A phrase's label or a word's tag, and the ending that a scheme cut from it, if any."""

    label: str
    ending: str
    on_word: bool

    @property
    def bearer(self) -> tuple[str, bool]:
        """The label or tag that carries the ending. Only its own endings compete for it."""
        return self.label, self.on_word


def _ending(label: str, marks: str) -> str:
    ending = label[len(cut(label, marks)) :]
    return ending and re.sub(rf"[{re.escape(marks)}]\d+\b", "", ending)


def function_tags(
    raw: Sentence, scheme: Scheme, level: TagLevel = "whole"
) -> list[tuple[int, int, Function]]:
    """The start and end of the cleaned tree's brackets and words, with what was cut from each.

    Indices are left out: ``NP-SBJ-2`` gives ``-SBJ``.
    """
    sentence = scheme.keep_real_words(raw)
    if sentence.tree is None:
        return []
    found = [
        (start, end, Function(label, _ending(whole, scheme.cut_labels_at), on_word=False))
        for whole, start, end in sentence.tree.brackets
        if (label := scheme.clean_label(whole)) is not None
    ]
    for at, tag in enumerate(scheme.at_level(scheme.clean(raw), level).tags.get("xpos", ())):
        ending = _ending(sentence.tags["xpos"][at], scheme.cut_tags_at)
        found.append((at, at + 1, Function(tag, ending, on_word=True)))
    return found


def attach(sentence: Sentence, found: Sequence[tuple[int, int, Function]]) -> Sentence:
    """A cleaned training sentence that carries its function tags beside its labels."""
    return replace(sentence, extras={**sentence.extras, _EXTRAS_KEY: found})


def attached(sentence: Sentence) -> Sequence[tuple[int, int, Function]]:
    return sentence.extras.get(_EXTRAS_KEY, ())


def inventory(sentences: Iterable[Sentence]) -> tuple[Function, ...]:
    """The endings, the empty one included, of each label or tag that ever has one."""
    seen = {function for one in sentences for _, _, function in attached(one)}
    marked = {one.bearer for one in seen if one.ending}
    return tuple(sorted(one for one in seen if one.bearer in marked))


def mark(
    scorer: SpanScorer,
    functions: Sequence[Function],
    trees: Sequence[Tree],
    tags: list[str],
    lengths: Sequence[int],
) -> tuple[list[Tree], list[str]]:
    """The trees and the batch's tags, each label with the best ending that it can take."""
    choices: dict[tuple[str, bool], list[int]] = {}
    for index, one in enumerate(functions):
        choices.setdefault(one.bearer, []).append(index)
    spans = [(n, start, end) for n, tree in enumerate(trees) for _, start, end in tree.brackets]
    bearers = [(label, False) for tree in trees for label, _, _ in tree.brackets]
    if tags:
        spans += [(n, at, at + 1) for n, length in enumerate(lengths) for at in range(length)]
        bearers += [(tag, True) for tag in tags]
    scores = on_host(scorer(*np.array(spans, np.int64).T.copy())) if spans else ()

    def marked(bearer: tuple[str, bool], row: Any) -> str:
        best = max(choices.get(bearer, ()), key=row.__getitem__, default=None)
        return bearer[0] if best is None else bearer[0] + functions[best].ending

    labels = map(marked, bearers, scores)
    trees = [
        Tree(tuple(one._replace(label=next(labels)) for one in tree.brackets), tree.wrapper)
        for tree in trees
    ]
    return trees, list(labels)
