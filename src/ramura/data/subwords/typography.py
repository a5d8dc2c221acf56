"""Text as the treebank would have typed it: with its quotes and dashes, and in ordinary case."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from pathlib import Path
from typing import Self

from ramura.data.subwords.addresses import is_address
from ramura.support.settings import Settings, read_toml

_MARKS = read_toml(Path(__file__).with_name("spelling.toml"))["marks"]
_PLAIN = {mark: kind[0] for kind in _MARKS["kinds"].values() for mark in kind[1:]}
_NOT_PLAIN = re.compile(f"[{re.escape(''.join(_PLAIN))}]")
_HYPHENS, _DASHES, _QUOTES = (_MARKS["kinds"][kind] for kind in ("hyphens", "dashes", "quotes"))
# A treebank uses a mark if it has it at least this often, relative to the commonest of its kind.
_USED = 0.1
# A treebank with fewer dashes than this for each hyphen writes a hyphen for both.
_FEW_DASHES = 0.02

CountPieces = Callable[[str], int]


def plain_marks(text: str) -> str:
    """With one apostrophe, quote, hyphen, dash and space for all. No character moves."""
    return _NOT_PLAIN.sub(lambda found: _PLAIN[found[0]], text)


class Typography(Settings):
    """What a treebank shows about how its text is typed."""

    marks: Mapping[str, str]
    """For each mark that the treebank does not use, the one that it has instead."""
    cases: tuple[str, ...]
    """Words in their usual case, where the tokenizer's vocabulary would suggest another."""
    dotless_i: bool
    """Whether the small letter for ``I`` is ``ı``."""
    capitals_only: bool
    """Whether the treebank itself is written in capitals."""

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]], count_pieces: CountPieces) -> Self:
        words = Counter(word for one in sentences for word in one)
        letters = Counter("".join(words.elements()))
        capitals = sum(count for letter, count in letters.items() if letter.isupper())
        small = sum(count for letter, count in letters.items() if letter.islower())
        learnt = cls(
            marks=dict(sorted(_unused_marks(letters))),
            cases=(),
            dotless_i=letters["ı"] > letters["I"],
            capitals_only=capitals > small,
        )
        usual: dict[str, str] = {}
        for word, _ in Counter(_own_cases(sentences)).most_common():
            usual.setdefault(learnt._small(plain_marks(word)), plain_marks(word))
        cases = (word for key, word in usual.items() if word != learnt._guess(key, count_pieces))
        return learnt.model_copy(update={"cases": tuple(sorted(cases))})

    def shown(self, word: str) -> str:
        """What the encoder sees, which is the same whichever mark of a kind was typed."""
        word = _MARKS["words"].get(word, word)
        if not _NOT_PLAIN.search(word) and _DASHES[0] not in word:
            return word
        word = plain_marks(word)
        return word.replace(_DASHES[0], _HYPHENS[0]) if self._hyphen_for_dash else word

    def as_usual(self, words: Sequence[str], count_pieces: CountPieces) -> Sequence[str]:
        """A sentence's words with the treebank's marks, and not all in capitals."""
        if not self.capitals_only and any(map(str.isupper, words)):
            words = self._in_ordinary_case(words, count_pieces)
        if self._unused.search("".join(words)):
            words = [word if is_address(word) else word.translate(self._table) for word in words]
        return words

    def _in_ordinary_case(self, words: Sequence[str], count_pieces: CountPieces) -> Sequence[str]:
        found = list(words)
        for stretch in _in_capitals(words):
            first = _first_word(words)
            for at in stretch:
                if words[at].isupper() and not is_address(words[at]):
                    small = self._small(words[at])
                    key = plain_marks(small)
                    usual = self._cases.get(key) or self._guess(key, count_pieces)
                    found[at] = _cased_as(usual, words[at], small, opens=at == first)
        return found

    def _small(self, word: str) -> str:
        return (word.replace("I", "ı") if self.dotless_i else word).replace("İ", "i").lower()

    def _guess(self, small: str, count_pieces: CountPieces) -> str:
        """A vocabulary holds a word whole in the case that it usually has."""
        capitals = (small.replace("i", "İ") if self.dotless_i else small).upper()
        rarer = (one for one in (capitals[:1] + small[1:], capitals) if count_pieces(one) == 1)
        return small if count_pieces(small) == 1 else next(rarer, small)

    @cached_property
    def _cases(self) -> dict[str, str]:
        return {self._small(word): word for word in self.cases}

    @cached_property
    def _table(self) -> dict[int, str]:
        return {ord(mark): usual for mark, usual in self.marks.items()}

    @cached_property
    def _unused(self) -> re.Pattern[str]:
        return re.compile(f"[{re.escape(''.join(self.marks))}]" if self.marks else "(?!)")

    @cached_property
    def _hyphen_for_dash(self) -> bool:
        return self.marks.get(_DASHES[0], _DASHES[0]) in _HYPHENS


def _unused_marks(letters: Counter[str]) -> Iterator[tuple[str, str]]:
    kinds = dict(_MARKS["kinds"])
    dashes, hyphens = (sum(letters[mark] for mark in kind) for kind in (_DASHES, _HYPHENS))
    if dashes <= _FEW_DASHES * hyphens:
        kinds["hyphens"] += kinds.pop("dashes")
    for kind in kinds.values():
        usual = max(kind, key=letters.__getitem__)
        # A quote that opens or closes cannot stand for all the others.
        if usual not in _QUOTES[1:]:
            least = _USED * letters[usual]
            yield from ((mark, usual) for mark in kind if mark != usual and letters[mark] <= least)


def _first_word(words: Sequence[str]) -> int:
    return next((at for at, word in enumerate(words) if any(map(str.isalpha, word))), 0)


def _own_cases(sentences: Sequence[Sequence[str]]) -> Iterator[str]:
    """The words whose case is their own, and not that of a heading or a sentence's start."""
    for words in sentences:
        skipped = {_first_word(words)}.union(*_in_capitals(words))
        yield from (word for at, word in enumerate(words) if at not in skipped)


def _in_capitals(words: Sequence[str]) -> Iterator[range]:
    """A whole sentence in capitals, or stretches of one that are not just lists of acronyms."""
    start = 0
    for capitals, group in groupby(words, lambda w: w.isupper() or not any(map(str.isalpha, w))):
        run = [word.isupper() for word in group]
        if capitals and (len(run) == len(words) or sum(map(all, pairwise(run))) >= 2):
            yield range(start, start + len(run))
        start += len(run)


def _cased_as(usual: str, capitals: str, small: str, *, opens: bool) -> str:
    """The word's own characters, with a capital wherever ``usual`` has one."""
    if not len(usual) == len(capitals) == len(small):
        return usual
    letters = zip(usual, capitals, small, strict=True)
    word = "".join(big if own.isupper() else little for own, big, little in letters)
    return capitals[0] + word[1:] if opens else word
