"""How a sentence shows itself to ``print`` and to Jupyter."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ramura.data.render.arc_text import draw_dependencies_text
from ramura.data.render.outline import draw_text
from ramura.data.render.svg import draw_dependencies_svg, draw_svg
from ramura.data.text.spacing import unwrapped

if TYPE_CHECKING:
    from ramura.data.sentence import Sentence


def has_more_than_a_tree_shows(sentence: Sentence) -> bool:
    """Whether it has arcs, or word layers other than tags. The drawing of arcs shows those."""
    return bool(sentence.dependencies or sentence.word_layers().keys() - sentence.tags.keys())


def prefers_dependencies(sentence: Sentence) -> bool:
    return sentence.tree is None and has_more_than_a_tree_shows(sentence)


def as_text(sentence: Sentence) -> str:
    drawings = [draw_text(unwrapped(sentence))] if sentence.tree else []
    if sentence.dependencies or not drawings:
        drawings.append(draw_dependencies_text(sentence))
    return "\n\n".join(drawings)


def as_svg(sentence: Sentence) -> str:
    return (draw_dependencies_svg if prefers_dependencies(sentence) else draw_svg)(sentence)
