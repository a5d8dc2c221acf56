"""How a sentence shows itself to ``print`` and to Jupyter."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ramura.data.render.arc_text import draw_dependencies_text
from ramura.data.render.outline import draw_text
from ramura.data.render.svg import draw_dependencies_svg, draw_svg
from ramura.data.text.spacing import unwrapped

if TYPE_CHECKING:
    from ramura.data.sentence import Sentence


def prefers_dependencies(sentence: Sentence) -> bool:
    """Whether the drawing of dependencies, with its lemmas, is the one with more to show."""
    return sentence.tree is None and bool(sentence.dependencies or sentence.lemmas)


def as_text(sentence: Sentence) -> str:
    drawings = [draw_text(unwrapped(sentence))] if sentence.tree else []
    if sentence.dependencies or not drawings:
        drawings.append(draw_dependencies_text(sentence))
    return "\n\n".join(drawings)


def as_svg(sentence: Sentence) -> str:
    return (draw_dependencies_svg if prefers_dependencies(sentence) else draw_svg)(sentence)
