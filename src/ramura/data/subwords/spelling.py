"""Deciding, once for each model, how words are spelt for its encoder."""

from collections.abc import Collection, Iterable
from pathlib import Path

from ramura.data.schemes.scheme import Spelling
from ramura.support.settings import read_toml

_CONVENTIONS = Path(__file__).parent / "spelling.toml"


def usual_letters(words: Iterable[str], settled: Collection[str] = ()) -> dict[str, str]:
    """For each variant of a letter, such as ş or ș, the one that is commonest in ``words``.

    A group of variants is left out if ``settled`` has any of them.
    """
    text, found = "".join(words), dict[str, str]()
    for group in read_toml(_CONVENTIONS)["variants"]:
        if set("".join(group)).isdisjoint(settled):
            usual = max(group, key=lambda row: sum(map(text.count, row)))
            for row in group:
                if row != usual:
                    found.update(zip(row, usual, strict=True))
    return found


def choose_spelling(
    spelling: Spelling, tokenizer_class: str, words: Iterable[str]
) -> tuple[Spelling, str]:
    """The spelling to give an encoder, and the character that stands for a space inside a word.

    It is the scheme's ``spelling``, with the replacements that ``spelling.toml`` lists for this
    tokenizer class. Of a letter's variants, such as ş and ș, the commonest in ``words`` is used.
    """
    replace = {**spelling.replace, **usual_letters(map(spelling.plain, words), spelling.replace)}
    conventions = read_toml(_CONVENTIONS)["tokenizers"].get(tokenizer_class, {})
    for old, new in conventions.get("replace", {}).items():
        replace |= {old: new, old.capitalize(): new.capitalize(), old.upper(): new.upper()}
    return spelling.model_copy(update={"replace": replace}), conventions.get("inner_space", " ")
