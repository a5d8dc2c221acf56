"""Deciding, once for each model, how words are spelt for its encoder."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ramura.data.schemes.scheme import Spelling
from ramura.support.settings import read_toml

_CONVENTIONS = Path(__file__).parent / "spelling.toml"


def choose_spelling(
    spelling: Spelling, tokenizer_class: str, words: Iterable[str]
) -> tuple[Spelling, str]:
    """The spelling to give an encoder, and the character that stands for a space inside a word.

    It is the scheme's ``spelling``, with the replacements that ``spelling.toml`` lists for this
    tokenizer class. Of a letter's variants, such as ş and ș, the commonest in ``words`` is used.
    """
    known = read_toml(_CONVENTIONS)
    replace = dict(spelling.replace)
    letters = Counter(letter for word in words for letter in spelling.plain(word))
    for group in known["variants"]:
        if not set("".join(group)) & set(spelling.replace):
            usual = max(group, key=lambda row: sum(letters[letter] for letter in row))
            for row in group:
                if row != usual:
                    replace.update(zip(row, usual, strict=True))
    conventions = known["tokenizers"].get(tokenizer_class, {})
    for old, new in conventions.get("replace", {}).items():
        replace |= {old: new, old.capitalize(): new.capitalize(), old.upper(): new.upper()}
    return spelling.model_copy(update={"replace": replace}), conventions.get("inner_space", " ")
