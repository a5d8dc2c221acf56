"""A constituency tree as nested dicts and lists, ready for JSON."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ramura.data.layers import Confidence
from ramura.data.tree import Tree

if TYPE_CHECKING:
    from ramura.data.sentence import Sentence


def _probability(probabilities: Sequence[float], index: int) -> dict[str, float]:
    return {"probability": probabilities[index]} if probabilities else {}


def nested_tree(sentence: Sentence) -> dict[str, Any]:
    """The tree under a ``TOP`` node. Every node has the ``start`` and ``end`` of its words.

    A phrase also has a ``label``, ``children`` and its ``index`` among the tree's brackets. A word
    has ``word`` and ``tag``. Each has a ``probability`` if the sentence has confidence.
    """
    tree, tags = sentence.tree or Tree(), sentence.main_tags()
    confidence = sentence.confidence or Confidence(1.0, {})
    of_tags = confidence.tags.get(sentence.main_column(), ())
    path: list[dict[str, Any]] = [{"label": "TOP", "start": 0, "end": len(tags), "children": []}]
    for event, index in tree.walk(len(tags)):
        if event == "open":
            phrase = tree.brackets[index]._asdict() | {"index": index}
            phrase |= _probability(confidence.brackets, index) | {"children": []}
            path[-1]["children"].append(phrase)
            path.append(phrase)
        elif event == "word":
            word = {"word": sentence.words[index], "tag": tags[index]}
            place = {"start": index, "end": index + 1}
            path[-1]["children"].append({**word, **place, **_probability(of_tags, index)})
        else:
            path.pop()
    return path[0]
