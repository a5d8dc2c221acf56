"""Edit scripts: rules that turn a word into its lemma, and apply to words never seen."""

from collections import Counter
from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple
from unicodedata import normalize

# A longer word is compared with its lemma only as a whole.
_LONGEST_WORD = 100
# On a tie the first is chosen. So "Cats" and "cats" share a script, as do "Paris" and "PARIS".
_CASES = ("lower", "capitalize", "keep", "upper")
_CASES_OF_ENDS = ("lower", "keep", "capitalize", "upper")


def normalized(word: str) -> str:
    """With composed accents, and one space for a line break inside it."""
    return " ".join(normalize("NFC", word).split()) or word


class Casing:
    """Changes of case, under a treebank's own pairs of capital and small letters."""

    def __init__(self, pairs: Mapping[str, str]) -> None:
        # Python makes two characters of a small İ.
        self._to_small = str.maketrans({"İ": "i", **pairs})
        self._to_capital = str.maketrans({small: capital for capital, small in pairs.items()})

    def lower(self, word: str) -> str:
        return word if word.islower() else word.translate(self._to_small).lower()

    def change(self, word: str, case: str) -> str:
        if case == "lower":
            return self.lower(word)
        if case == "capitalize":
            return word[:1].translate(self._to_capital).title() + self.lower(word[1:])
        return word.translate(self._to_capital).upper() if case == "upper" else word


def case_pairs(lemmas: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The capitals whose small letter, in these words' lemmas, is not Unicode's usual one."""
    seen: Counter[tuple[str, str]] = Counter()
    for word, lemma in lemmas:
        for capital, small in zip(word, lemma, strict=False):
            if normalize("NFD", capital.upper())[0] != normalize("NFD", small.upper())[0]:
                break
            if capital.isupper() and small.islower():
                seen[capital, small] += 1
    commonest = dict(sorted(seen, key=lambda pair: (seen[pair], pair)))
    return {
        capital: small
        for capital, small in sorted(commonest.items())
        if small != capital.lower() and (small.upper() == capital or capital.lower()[0] == small)
    }


class Edit(NamedTuple):
    """Going from right to left, pass ``skipped`` occurrences of ``old`` and replace the next.

    An empty ``old`` occurs at every position, so it inserts ``new`` that many characters on.
    """

    old: str
    new: str
    skipped: int


class Script(NamedTuple):
    """Change the word's case, replace its beginning and its ending, and edit what lies between."""

    case: str
    old_prefix: str
    new_prefix: str
    old_suffix: str
    new_suffix: str
    inner: tuple[Edit, ...] = ()
    """From right to left. Each starts where the one before it ended."""
    decomposed: bool = False
    """Whether an accent, or a part of a Korean syllable, is a character of its own."""

    def apply(self, word: str, casing: Casing) -> str | None:
        """The lemma, or ``None`` if the word lacks something that is to be replaced."""
        case, old_prefix, new_prefix, old_suffix, new_suffix, inner, decomposed = self
        word = casing.change(word, case)
        if decomposed:
            word = normalize("NFD", word)
        start, end = len(old_prefix), len(word) - len(old_suffix)
        if start > end or not word.endswith(old_suffix) or not word.startswith(old_prefix):
            return None
        stem, done = word[start:end], new_suffix
        for old, new, skipped in inner:
            places = _places(stem, old)
            if skipped >= len(places):
                return None
            at = places[skipped]
            stem, done = stem[:at], new + stem[at + len(old) :] + done
        return normalize("NFC", new_prefix + stem + done).strip() or None


def _places(stem: str, part: str) -> list[int]:
    """Where the part occurs, from right to left."""
    return [at for at in range(len(stem) - len(part), -1, -1) if stem.startswith(part, at)]


@lru_cache(maxsize=200_000)
def script_for(word: str, lemma: str, casing: Casing, *, inner: bool = True) -> Script:
    """The script that keeps most of the word. Without ``inner`` edits, it keeps one stretch."""
    form: Literal["NFD", "NFC"] = "NFD" if inner else "NFC"
    cases = _CASES if inner else _CASES_OF_ENDS
    lemma = normalize(form, lemma)
    cased = {case: normalize(form, casing.change(word, case)) for case in cases}
    for case, text in cased.items():
        if text == lemma:
            return Script(case, "", "", "", "", (), inner)
    if max(len(word), len(lemma)) > _LONGEST_WORD:
        return Script("keep", "", "", cased["keep"], lemma, (), inner)
    kept = {text: _kept(text, lemma, inner=inner) for text in set(cased.values())}
    case = max(cases, key=lambda case: sum(size for _, _, size in kept[cased[case]]))
    word = cased[case]
    (start, at, _), (last, last_at, size) = kept[word][0], kept[word][-1]
    ends = word[:start], lemma[:at], word[last + size :], lemma[last_at + size :]
    return Script(case, *ends, _edits(word, lemma, kept[word]), inner)


def _kept(word: str, lemma: str, *, inner: bool) -> list[tuple[int, int, int]]:
    """The stretches that both have: a start in the word, a start in the lemma, and a size."""
    matcher = SequenceMatcher(None, word, lemma)
    blocks = matcher.get_matching_blocks()[:-1] if inner else []
    return list(blocks) or [matcher.find_longest_match()]


def _edits(word: str, lemma: str, kept: list[tuple[int, int, int]]) -> tuple[Edit, ...]:
    """What changes between each kept stretch and the next."""
    edits, first = [], kept[0][0]
    for (start, at, size), (after, after_at, after_size) in pairwise(kept):
        old, stem = word[start + size : after], word[first : after + after_size]
        skipped = _places(stem, old).index(start + size - first)
        edits.append(Edit(old, lemma[at + size : after_at], skipped))
    return tuple(reversed(edits))
