"""Finding the words of NIIVTB's wordless trees in a UD treebank that annotates the same text.

A tree shows how many syllables each word has, and its tag. It is matched with a sentence that has
punctuation at the same places, if their word boundaries and tags agree well and no other tree comes
close. Which UD tags go with which of NIIVTB's is learned from the matches, over a few rounds.
"""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from ramura.data.formats import find_format
from ramura.data.schemes.scheme import cut
from ramura.data.sentence import Sentence
from ramura.data.text.lines import read_lines
from ramura.treebanks.join import PLACEHOLDER, syllable_count, with_words

_LINE = "published line"
_ROUNDS = 3
# The first round learns from sentences longer than this, in syllables, with only one candidate.
_SURE_LENGTH = 20
_SMOOTHING = 0.02
# A match needs this score in all, this much for each syllable, and this lead over the next tree.
_LEAST_SCORE = 7
_LEAST_SCORE_PER_SYLLABLE = 0.6
_LEAST_LEAD = 4

_PUNCTUATION_TAG = "PU"
_BRACKETS = {"(": "LBKT", ")": "RBKT"}
_BRACKET_TAG_END = "BRK"


class _Syllable(NamedTuple):
    """What both treebanks say of a syllable."""

    tag: str
    starts_word: bool


class _Text(NamedTuple):
    """A UD sentence, and the indices of the trees with punctuation at the same places."""

    spellings: tuple[str, ...]
    syllables: list[_Syllable]
    candidates: list[int]


class _Agreement:
    """The pointwise mutual information of a UD syllable and a tree's, from matched sentences."""

    def __init__(self, pairs: Iterable[tuple[_Syllable, _Syllable]]) -> None:
        self._joint = Counter(pairs)
        self._total = self._joint.total()
        self._in_text = Counter(ours for ours, _ in self._joint.elements())
        self._in_trees = Counter(theirs for _, theirs in self._joint.elements())

    def score(self, pairs: Iterable[tuple[_Syllable, _Syllable]]) -> float:
        return sum(
            math.log(
                (self._joint[ours, theirs] + _SMOOTHING)
                * self._total
                / ((self._in_text[ours] + 1) * (self._in_trees[theirs] + 1))
            )
            for ours, theirs in pairs
        )


def read_wordless(folder: Path) -> Iterator[Sentence]:
    """The trees of a folder's ``.prd`` files. NIIVTB's few malformed trees are passed over."""
    for file in map(str, sorted(folder.rglob("*.prd"), key=Path.as_posix)):
        lines = list(read_lines(file))
        published = {line.number: line.text.strip() for line in lines}
        for tree in find_format("brackets").read(lines, file):
            if isinstance(tree, Sentence):
                yield replace(tree, extras={_LINE: published[tree.source.line or 1]})


def as_published(wordless: Sentence, matched: Sentence) -> str:
    """A matched tree's own line, unchanged but for its words, so that its checksum is stable."""
    words = compress(matched.words, map(syllable_count, wordless.words))
    return PLACEHOLDER.sub(lambda _: next(words), wordless.extras[_LINE])


def match_words(trees: Sequence[Sentence], sentences: Iterable[Sentence]) -> dict[int, Sentence]:
    """The trees that match one of the UD sentences, with its words, by their index and in order."""
    shapes = list(map(_tree_syllables, trees))
    texts = list(_texts(sentences, shapes))
    matches = [
        (text.candidates[0], text)
        for text in texts
        if len(text.candidates) == 1 and len(text.syllables) > _SURE_LENGTH
    ]
    for _ in range(_ROUNDS if matches else 0):
        agreement = _Agreement(pair for at, text in matches for pair in _aligned(text, shapes[at]))
        matches = _best_matches(texts, shapes, agreement)
    filled = {
        index: with_words(trees[index], (_BRACKETS.get(one, one) for one in text.spellings))
        for index, text in matches
    }
    return {index: filled[index] for index in sorted(filled) if _brackets_agree(filled[index])}


def _tree_syllables(tree: Sentence) -> list[_Syllable]:
    return [
        _Syllable(cut(tag, "-"), position == 0)
        for leaf, tag in zip(tree.words, tree.column("xpos"), strict=True)
        for position in range(syllable_count(leaf))
    ]


def _texts(sentences: Iterable[Sentence], shapes: Sequence[list[_Syllable]]) -> Iterator[_Text]:
    """Each different sentence once."""
    by_punctuation = defaultdict(list)
    for index, shape in enumerate(shapes):
        by_punctuation[tuple(one.tag == _PUNCTUATION_TAG for one in shape)].append(index)
    seen = set()
    for sentence in sentences:
        words = [unicodedata.normalize("NFC", w).replace("_", " ").split() for w in sentence.words]
        spellings = tuple(spelling for word in words for spelling in word)
        if spellings and spellings not in seen:
            seen.add(spellings)
            tagged = zip(words, sentence.column("upos"), strict=True)
            syllables = [_Syllable(tag, at == 0) for word, tag in tagged for at in range(len(word))]
            punctuation = tuple(not re.search(r"\w", spelling) for spelling in spellings)
            yield _Text(spellings, syllables, by_punctuation.get(punctuation, []))


def _aligned(text: _Text, shape: list[_Syllable]) -> Iterator[tuple[_Syllable, _Syllable]]:
    """Pairs of syllables, without punctuation, on which all candidates agree."""
    pairs = zip(text.syllables, shape, strict=True)
    return (pair for pair in pairs if pair[1].tag != _PUNCTUATION_TAG)


def _best_matches(
    texts: Iterable[_Text], shapes: Sequence[list[_Syllable]], agreement: _Agreement
) -> list[tuple[int, _Text]]:
    """Each sentence chooses a tree, and a tree that several choose goes to the best."""
    best: dict[int, tuple[float, _Text]] = {}
    for text in texts:
        scored = [(agreement.score(_aligned(text, shapes[at])), at) for at in text.candidates]
        (score, index), (next_score, _), *_ = sorted([*scored, *[(-math.inf, 0)] * 2], reverse=True)
        length = sum(one.tag != "PUNCT" for one in text.syllables)
        is_good = score >= max(_LEAST_SCORE, _LEAST_SCORE_PER_SYLLABLE * length)
        is_clear = is_good and score - next_score >= _LEAST_LEAD
        if is_clear and (index not in best or score > best[index][0]):
            best[index] = score, text
    return [(index, text) for index, (_, text) in best.items()]


def _brackets_agree(tree: Sentence) -> bool:
    """A parenthesis under any other tag than a bracket's shows a wrong match."""
    pairs = zip(tree.words, tree.column("xpos"), strict=True)
    return all(tag.endswith(_BRACKET_TAG_END) for word, tag in pairs if word in _BRACKETS.values())
