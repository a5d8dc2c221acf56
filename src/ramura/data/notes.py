"""What CoNLL-U holds beside the layers: comments, the MISC column, glosses and translations."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ramura.data.layers import NO_TAG, WordLayer

if TYPE_CHECKING:
    from ramura.data.sentence import Sentence

GLOSS = "gloss"
_MISC_COLUMN = 9
# Such as text_en and text[eng]. Some keys of that shape hold another spelling of the text itself.
_TRANSLATION = re.compile(
    r"translation([_\[].*)?|text_(?!ipa|raw|seg|tok)[a-z]{2,3}|text\[[a-z]{2,3}\]"
)


def pairs(cell: str) -> dict[str, str]:
    """The values of a cell such as ``Case=Nom|Number=Sing``, by name."""
    parts = (part.partition("=") for part in cell.split("|"))
    return {name: value for name, equals, value in parts if equals}


def comments(sentence: Sentence) -> dict[str, str]:
    """The comments of the form ``# key = value``."""
    lines = sentence.extras.get("conllu", ())
    parts = (line[1:].partition("=") for line in lines if line.startswith("#"))
    return {key.strip(): value.strip() for key, equals, value in parts if equals}


def misc(sentence: Sentence) -> list[dict[str, str]]:
    """For each word, the values in its MISC column."""
    rows = [line.split("\t") for line in sentence.extras.get("conllu", ())]
    cells = ["".join(row[_MISC_COLUMN:][:1]) for row in rows if row[0].strip().isdecimal()]
    if len(cells) != len(sentence.words):
        cells = [NO_TAG] * len(sentence.words)
    return [pairs(cell.strip()) for cell in cells]


def glosses(sentence: Sentence) -> WordLayer | None:
    """The word layer named ``gloss``, or else each word's ``Gloss`` in MISC."""
    found = sentence.word_layers().get(GLOSS) or tuple(
        values.get("Gloss") or NO_TAG for values in misc(sentence)
    )
    return found if set(found) - {NO_TAG} else None


def translations(sentence: Sentence) -> list[str]:
    """The sentence's translations, each in quotation marks as papers print it."""
    found = comments(sentence).items()
    return [f"‘{value}’" for key, value in found if value and _TRANSLATION.fullmatch(key)]
