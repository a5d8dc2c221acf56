"""Function tags, such as the ``-SBJ`` of ``NP-SBJ``: what a scheme cuts from labels and tags."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ramura.data.schemes.scheme import Scheme, TagLevel, cut
from ramura.data.sentence import Sentence
from ramura.data.tree import Span, Tree
from ramura.tasks.constituency.decoding import SpanScorer
from ramura.tasks.structs.layout import LabelledSpan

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


def span_scores(scorer: SpanScorer, tree: Sequence[LabelledSpan], length: int) -> dict[Span, Any]:
    """The score of every function tag, for each word and each span of the tree."""
    spans = [*((at, at + 1) for at in range(length)), *((start, end) for start, end, _ in tree)]
    return dict(zip(spans, scorer(*np.array(spans, np.int64).T.copy()), strict=True))


def mark(
    tree: Tree,
    tags: dict[str, tuple[str, ...]],
    functions: Sequence[Function],
    scores: Mapping[Span, Any],
) -> Tree:
    """Give each label, and each of the ``xpos`` in ``tags``, the best ending that it can take."""
    choices: dict[tuple[str, bool], list[int]] = {}
    for index, one in enumerate(functions):
        choices.setdefault(one.bearer, []).append(index)

    def marked(label: str, start: int, end: int, *, on_word: bool = False) -> str:
        best = max(
            choices.get((label, on_word), ()), key=scores[start, end].__getitem__, default=-1
        )
        return label if best < 0 else label + functions[best].ending

    if "xpos" in tags:
        tags["xpos"] = tuple(marked(t, i, i + 1, on_word=True) for i, t in enumerate(tags["xpos"]))
    return Tree(tuple(one._replace(label=marked(*one)) for one in tree.brackets), tree.wrapper)
