"""What a treebank shows about its text: clitics, contractions, abbreviations and patterns."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.data.tree import Span
from ramura.support.settings import Settings, read_toml
from ramura.tasks.base.task import union
from ramura.tasks.segmentation.atoms import Atomizer, word_pattern
from ramura.tasks.segmentation.features import Lexicon, gap_features, in_ordinary_case
from ramura.tasks.segmentation.options import SegmentationOptions
from ramura.tasks.segmentation.running_text import own_tokens, typed_tokens, with_space

PATTERNS: Mapping[str, str] = read_toml(Path(__file__).with_name("patterns.toml"))
_ADDRESSES = (PATTERNS["url"], PATTERNS["email"])
# A pattern is dropped if the treebank has a word boundary inside this share of its matches.
_CONTRADICTED = 0.2

_atomizer = lru_cache(maxsize=16)(Atomizer)


class TextRules(Settings):
    """All is in lower case."""

    spaced_words: bool
    """Whether a word can have a space inside."""
    proclitics: tuple[str, ...]
    enclitics: tuple[str, ...]
    contractions: Mapping[str, tuple[str, ...]]
    """Tokens that stand for words which are not their parts, as ``du`` does for ``de le``."""
    ambiguous: tuple[str, ...] = ()
    """The contractions that can also be one word. The head decides each time."""
    multiword_starts: tuple[str, ...] = ()
    multiword_ends: tuple[str, ...] = ()
    """Words that make a multiword token with the word that they touch, as ``n't`` does."""
    abbreviations: tuple[str, ...] = ()
    """Words that end in a full stop, and never ended a sentence."""
    patterns: tuple[str, ...] = _ADDRESSES
    lexicon: Lexicon | None = None
    """``None`` for the older segmenter, which runs the whole network and has fewer features."""

    def extended(self, new: "TextRules") -> "TextRules":
        """These rules, with what another treebank adds to them."""
        lexicon = self.lexicon and new.lexicon and Lexicon(**_joined(self.lexicon, new.lexicon))
        return TextRules(
            **_joined(self, new),
            spaced_words=self.spaced_words or new.spaced_words,
            contractions={**new.contractions, **self.contractions},
            lexicon=lexicon,
        )

    def atomizer(self, scheme: Scheme) -> Atomizer:
        return _atomizer(scheme.spelling.joiner, self.proclitics, self.enclitics, self.patterns)

    def read(self, text: str, scheme: Scheme) -> tuple[list[Span], list[str], NDArray[np.float32]]:
        """A text's atoms, the strings that the encoder is shown for them, and their features."""
        atoms = self.atomizer(scheme).split(text)
        shown = [text[start:end] for start, end in atoms]
        shown = in_ordinary_case(shown) if self.lexicon else shown
        if not atoms:
            return [], [], np.empty(0, np.float32)
        return atoms, shown, gap_features(text, atoms, shown, self.lexicon)


def _joined(old: Settings, new: Settings) -> dict[str, Any]:
    return {key: union(own, getattr(new, key)) for key, own in old if isinstance(own, tuple)}


def learn_rules(
    sentences: Sequence[Sentence], scheme: Scheme, options: SegmentationOptions
) -> TextRules:
    """What the head cannot learn by joining atoms, or would learn from too few cases."""
    atomizer, spaced_words = Atomizer(scheme.spelling.joiner), False
    proclitics, enclitics = Counter[str](), Counter[str]()
    readings: dict[str, Counter[tuple[str, ...]]] = {}
    for sentence in sentences:
        tokens, at = own_tokens(sentence, scheme), 0
        for token in tokens:
            words = tuple(word.lower() for word in sentence.words[at : at + token.words])
            readings.setdefault(token.text.lower(), Counter())[words if len(words) > 1 else ()] += 1
            spaced_words |= " " in token.text
            at += token.words
        for left, right in pairwise(tokens):
            if left.space or not (left.text[-1] + right.text[0]).isalnum():
                continue
            if len(atomizer.split(left.text[-1] + right.text[0])) == 1:
                # The shorter of the two is taken for the clitic.
                if len(left.text) < len(right.text):
                    proclitics[left.text.lower()] += 1
                else:
                    enclitics[right.text.lower()] += 1
    readings = dict(sorted(readings.items()))
    last = {one.words[-1].lower() for one in sentences}
    starts, ends = _multiword_parts(sentences, scheme)
    rules = TextRules(
        abbreviations=tuple(
            t for t in readings if t[:1].isalpha() and t[-1] == "." and t not in last
        ),
        spaced_words=spaced_words,
        proclitics=_repeated(proclitics),
        enclitics=_repeated(enclitics),
        contractions={
            text: max(filter(None, found), key=found.__getitem__)
            for text, found in readings.items()
            if any(found)
        },
        ambiguous=tuple(text for text, found in readings.items() if any(found) and found[()]),
        multiword_starts=starts,
        multiword_ends=ends,
        patterns=(*options.word_patterns, *_agreeing_patterns(sentences, scheme)),
    )
    if not options.segmenter_layers:
        # A checkpoint or an --init model has the older head, which decides no contraction.
        usual = {t: w for t, w in rules.contractions.items() if readings[t][w] > readings[t][()]}
        patterns = (*options.word_patterns, *_ADDRESSES)
        older = {"contractions": usual, "ambiguous": (), "patterns": patterns}
        return rules.model_copy(update=older)
    return rules.model_copy(update={"lexicon": learn_lexicon(sentences, scheme, rules)})


def learn_lexicon(
    sentences: Sequence[Sentence], scheme: Scheme, rules: TextRules, least: int = 1
) -> Lexicon:
    atomizer = rules.atomizer(scheme)

    @cache
    def atoms(text: str) -> list[str]:
        return [text[start:end] for start, end in atomizer.split(text)]

    words = ([atoms(token.text) for token in typed_tokens(one, scheme)] for one in sentences)
    return Lexicon.of(words, least)


def _repeated(counts: Counter[str]) -> tuple[str, ...]:
    return tuple(sorted(word for word, count in counts.items() if count > 1 and not word.isdigit()))


def _multiword_parts(sentences: Sequence[Sentence], scheme: Scheme) -> Iterator[tuple[str, ...]]:
    """The words that usually share a multiword token with the next word, and with the last."""
    starts, ends = Counter[str](), Counter[str]()
    for sentence in sentences if any(one.multiwords for one in sentences) else ():
        inside = {gap for _, start, end in sentence.multiwords for gap in range(start + 1, end)}
        tokens = own_tokens(sentence, scheme)
        for gap, (left, right) in zip(
            accumulate(t.words for t in tokens), pairwise(tokens), strict=False
        ):
            if not left.space and can_share_a_token(left.text, right.text):
                starts[left.text.lower()] += 1 if gap in inside else -1
                ends[right.text.lower()] += 1 if gap in inside else -1
    return (tuple(sorted(+counts)) for counts in (starts, ends))


def can_share_a_token(*words: str) -> bool:
    return all(any(map(str.isalpha, word)) or word in "'’" for word in words)


def _agreeing_patterns(sentences: Sequence[Sentence], scheme: Scheme) -> Iterator[str]:
    tokens = [token for one in sentences for token in typed_tokens(one, scheme)]
    parts = [with_space(token) for token in tokens]
    text, starts = "".join(parts), set(accumulate(map(len, parts)))
    for pattern in PATTERNS.values():
        spans = [found.span() for found in word_pattern(pattern).finditer(text)]
        cut = sum(not starts.isdisjoint(range(start + 1, end)) for start, end in spans)
        if cut <= max(2, _CONTRADICTED * len(spans)):
            yield pattern
