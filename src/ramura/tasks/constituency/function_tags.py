"""Function tags, such as the ``-SBJ`` of ``NP-SBJ``: what a scheme cuts from labels and tags."""

import re
from typing import NamedTuple

from ramura.document.sentence import Sentence
from ramura.schemes.scheme import Scheme, TagLevel, cut


class Function(NamedTuple):
    """A phrase's label or a word's tag, and the ending that a scheme cut from it, if any."""

    label: str
    ending: str
    on_word: bool

    @property
    def bearer(self) -> tuple[str, bool]:
        """What the ending is on. Endings compete only with others on the same."""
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
