"""Edit scripts: rules that turn a word into its lemma, and apply to words never seen."""

import unicodedata
from collections.abc import Callable
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

# On a tie the first is chosen, so that "Cats" and "cats" share a script.
_CASES: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "keep": str,
    "capitalize": str.capitalize,
    "upper": str.upper,
}
# A longer word is compared with its lemma only as a whole.
_LONGEST_WORD = 100


class Script(NamedTuple):
    """Change the word's case, then replace its beginning and its ending."""

    case: str
    old_prefix: str
    new_prefix: str
    old_suffix: str
    new_suffix: str

    def apply(self, word: str) -> str | None:
        """The lemma, or ``None`` if the word does not have this beginning and ending."""
        word = _CASES[self.case](word)
        start, end = len(self.old_prefix), len(word) - len(self.old_suffix)
        if start > end or not word.startswith(self.old_prefix) or word[end:] != self.old_suffix:
            return None
        return (self.new_prefix + word[start:end] + self.new_suffix).strip() or None


def normalized(word: str) -> str:
    """With composed accents, and one space for a line break inside it."""
    return " ".join(unicodedata.normalize("NFC", word).split()) or word


@lru_cache(maxsize=200_000)
def script_for(word: str, lemma: str) -> Script:
    """The script that keeps the longest stretch of the word."""
    cased = {case: change(word) for case, change in _CASES.items()}
    for case in cased:
        if cased[case] == lemma:
            return Script(case, "", "", "", "")
    if max(len(word), len(lemma)) > _LONGEST_WORD:
        return Script("keep", "", "", word, lemma)
    stems = {
        case: SequenceMatcher(None, w, lemma).find_longest_match() for case, w in cased.items()
    }
    case = max(stems, key=lambda case: stems[case].size)
    (start, at, size), word = stems[case], cased[case]
    return Script(case, word[:start], lemma[:at], word[start + size :], lemma[at + size :])
