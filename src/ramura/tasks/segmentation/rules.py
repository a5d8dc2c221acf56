"""What a treebank shows about its text: clitics, contractions, abbreviations and patterns."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.data.subwords.addresses import ADDRESSES
from ramura.data.subwords.splitter import Splitter
from ramura.data.subwords.typography import plain_marks
from ramura.data.text.spacing import Token
from ramura.data.tree import Span
from ramura.support.settings import Settings, read_toml
from ramura.tasks.base.task import union
from ramura.tasks.segmentation.atoms import Atomizer, in_spaced_scripts, word_pattern
from ramura.tasks.segmentation.edits import Edits, Readings, Words, small
from ramura.tasks.segmentation.features import (
    Lexicon,
    gap_features,
    headings,
    in_ordinary_case,
    subword_features,
)
from ramura.tasks.segmentation.options import SegmentationOptions
from ramura.tasks.segmentation.running_text import own_tokens, typed_tokens, with_space
from ramura.tasks.segmentation.slots import Slots, atom_slots, natural_slots

PATTERNS: Mapping[str, str] = ADDRESSES | {
    name: in_spaced_scripts(pattern)
    for name, pattern in read_toml(Path(__file__).with_name("patterns.toml")).items()
}
_OLDER_PATTERNS = (PATTERNS["url"], PATTERNS["email"])
# A pattern is dropped if the treebank has a word boundary inside this share of its matches.
_CONTRADICTED = 0.2
# About one word in so many stands before a final full stop.
_WORDS_TO_A_STOP = 20

_atomizer = lru_cache(maxsize=16)(Atomizer)


class Reading(NamedTuple):
    """A text as the segmenter sees it. Each member has a row for each atom."""

    atoms: list[Span]
    shown: list[str]
    """The strings that the encoder is shown."""
    features: NDArray[np.float32]
    """Of the gap after the atom."""
    recased: NDArray[np.bool_]

    def part(self, start: int, end: int) -> "Reading":
        own = slice(start, end)
        return Reading(self.atoms[own], self.shown[own], self.features[own], self.recased[own])

    def tight(self) -> NDArray[np.bool_]:
        """For each gap, whether it has no space."""
        starts, ends = np.array(self.atoms).T
        return np.asarray(ends[:-1] == starts[1:])


class TextRules(Settings):
    """All is in lower case."""

    spaced_words: bool
    """Whether a word can have a space inside."""
    proclitics: tuple[str, ...]
    enclitics: tuple[str, ...]
    contractions: Mapping[str, tuple[str, ...]]
    """The treebank's multiword tokens, each with the words that it usually stands for."""
    ambiguous: tuple[str, ...] = ()
    """The contractions that can also be one word. The model decides each time."""
    edits: Edits | None = None
    """With these, tokens that the treebank lacks are split too."""
    multiword_starts: tuple[str, ...] = ()
    multiword_ends: tuple[str, ...] = ()
    """Without ``edits``, a token is cut into its parts as raw text is split. These words make a
    multiword token with the word that they touch, as ``n't`` does."""
    abbreviations: tuple[str, ...] = ()
    """Words that end in a full stop, never ended a sentence, and are not mostly ``endings``."""
    patterns: tuple[str, ...] = _OLDER_PATTERNS
    lexicon: Lexicon | None = None
    """``None`` for the older segmenter, which runs the whole network and has fewer features."""
    whole_addresses: bool = False
    plain_typing: bool = False
    subwords: bool = False
    known: frozenset[str] = Field(default=frozenset(), exclude=True, repr=False)
    """Every token of the treebank. It is needed only for ``extended``, and is not saved."""
    endings: frozenset[str] = Field(default=frozenset(), exclude=True, repr=False)
    """Words with a full stop that are likely to end a sentence. They too are for ``extended``."""

    def extended(self, new: "TextRules") -> "TextRules":
        """These rules with another treebank's, which wins where it reads a token in another way.

        A contraction that was ambiguous stays so, since a few sentences may show only one reading.
        """
        lexicon = self.lexicon and new.lexicon and Lexicon(**_joined(self.lexicon, new.lexicon))
        settled = new.known - set(self.ambiguous)
        kept = {token: words for token, words in self.contractions.items() if token not in settled}
        edits = self.edits and new.edits and self.edits.extended(new.edits, new.known)
        joined = {
            "abbreviations": _sorted({*self.abbreviations, *new.abbreviations} - new.endings),
            "spaced_words": self.spaced_words or new.spaced_words,
            "contractions": dict(sorted({**kept, **new.contractions}.items())),
            "edits": edits or new.edits or self.edits,
            "lexicon": lexicon,
        }
        return new.model_copy(update=_joined(self, new) | joined)

    def plain(self, text: str) -> str:
        return plain_marks(text) if self.plain_typing else text

    def key(self, token: str) -> str:
        """The token as the tables have it."""
        return small(self.plain(token)) if self.edits or self.plain_typing else token.lower()

    def atomizer(self, scheme: Scheme) -> Atomizer:
        clitics = self.proclitics, self.enclitics
        return _atomizer(scheme.spelling.joiner, *clitics, self.patterns, self.whole_addresses)

    def read(self, text: str, scheme: Scheme) -> Reading:
        text = self.plain(text)
        atoms = self.atomizer(scheme).split(text)
        shown, recased = [text[start:end] for start, end in atoms], np.zeros(len(atoms), bool)
        if not atoms:
            return Reading([], [], np.empty(0, np.float32), recased)
        if self.lexicon and (stretches := self._headings(shown)):
            for stretch in stretches:
                letters = [at for at in stretch if shown[at].isupper()]
                recased[letters[0] : letters[-1] + 1] = True
            shown = in_ordinary_case(shown, stretches)
        return Reading(atoms, shown, gap_features(text, atoms, shown, self.lexicon), recased)

    def atoms(self, text: str, scheme: Scheme) -> tuple[list[Span], list[str]]:
        """The ``atoms`` and ``shown`` of a reading, for a text that is ``plain`` already."""
        atoms = self.atomizer(scheme).split(text)
        shown = [text[start:end] for start, end in atoms]
        return atoms, in_ordinary_case(shown, self._headings(shown))

    def _headings(self, atoms: Sequence[str]) -> list[range]:
        if not any(map(str.isupper, atoms)):
            return []
        return list(headings(atoms, caseless=not self.plain_typing))

    def slots(self, reading: Reading, splitter: Splitter) -> Slots:
        """What the encoder's lowest layers read."""
        split = natural_slots if self.subwords else atom_slots
        return split(reading.atoms, reading.shown, splitter)

    def gaps(self, reading: Reading, slots: Slots) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """For the gap after each atom, the slot that scores it, and all its features."""
        indices = slots.at([end - 1 for _, end in reading.atoms])
        if not self.subwords:
            return indices, reading.features
        return indices, subword_features(reading.features, indices, reading.recased)


def _joined(old: Settings, new: Settings) -> dict[str, Any]:
    """The union of each table, sorted. Patterns keep their order, since the first match wins."""
    joined = {key: union(own, getattr(new, key)) for key, own in old if isinstance(own, tuple)}
    return {key: own if key == "patterns" else tuple(sorted(own)) for key, own in joined.items()}


def readings_of(
    sentences: Sequence[Sentence], tokens: Sequence[Sequence[Token]], key: Callable[[str], str]
) -> Readings:
    """From the ``tokens`` of each sentence."""
    readings: dict[str, Counter[Words]] = {}
    for sentence, own in zip(sentences, tokens, strict=True):
        at = 0
        for token in own:
            words = sentence.words[at : at + token.words] if token.words > 1 else ()
            readings.setdefault(key(token.text), Counter())[tuple(map(key, words))] += 1
            at += token.words
    return dict(sorted(readings.items()))


def learn_rules(
    sentences: Sequence[Sentence], scheme: Scheme, options: SegmentationOptions
) -> TextRules:
    """What the head cannot learn by joining atoms, or would learn from too few cases."""
    edited = bool(options.reread_words)

    def key(token: str) -> str:
        token = plain_marks(token) if options.plain_typing else token
        return small(token) if edited or options.plain_typing else token.lower()

    tokens = [own_tokens(one, scheme, whole=edited) for one in sentences]
    readings = readings_of(sentences, tokens, key)
    last = {key(one.words[-1]) for one in sentences}
    endings = _endings(sentences, readings, key)
    proclitics, enclitics = _clitics(tokens, scheme)
    starts, ends = ((), ()) if edited else _multiword_parts(sentences, scheme)
    rules = TextRules(
        abbreviations=_sorted(
            {t for t in readings if t[:1].isalpha() and t[-1] == "."} - last - endings
        ),
        spaced_words=any(" " in token for token in readings),
        proclitics=_repeated(map(key, proclitics)),
        enclitics=_repeated(map(key, enclitics)),
        contractions={
            text: max(filter(None, found), key=found.__getitem__)
            for text, found in readings.items()
            if any(found)
        },
        ambiguous=tuple(text for text, found in readings.items() if any(found) and found[()]),
        edits=Edits.of(readings) if edited else None,
        multiword_starts=_sorted(map(key, starts)),
        multiword_ends=_sorted(map(key, ends)),
        patterns=(*options.word_patterns, *_agreeing_patterns(sentences, scheme, whole=edited)),
        whole_addresses=True,
        plain_typing=options.plain_typing,
        subwords=options.segment_subwords,
        known=frozenset(readings),
        endings=endings,
    )
    if not options.segmenter_layers:
        # A checkpoint or an --init model has the older head, which decides no contraction.
        usual = {t: w for t, w in rules.contractions.items() if readings[t][w] > readings[t][()]}
        patterns = (*options.word_patterns, *_OLDER_PATTERNS)
        older = {"contractions": usual, "ambiguous": (), "patterns": patterns, "subwords": False}
        return rules.model_copy(update=older)
    return rules.model_copy(update={"lexicon": learn_lexicon(sentences, scheme, rules)})


def learn_lexicon(
    sentences: Sequence[Sentence], scheme: Scheme, rules: TextRules, least: int = 1
) -> Lexicon:
    atomizer, whole = rules.atomizer(scheme), rules.edits is not None

    @cache
    def atoms(token: str) -> list[str]:
        text = rules.plain(token)
        return [text[start:end] for start, end in atomizer.split(text)]

    tokens = (typed_tokens(one, scheme, whole=whole) for one in sentences)
    return Lexicon.of(([atoms(token.text) for token in own] for own in tokens), least)


def _endings(
    sentences: Sequence[Sentence], readings: Readings, key: Callable[[str], str]
) -> frozenset[str]:
    """Each word and full stop that would end a sentence more often than it is one token.

    So one ``ME.`` for Maine does not keep every ``me.`` from ending a sentence. A lead of one
    may be chance, and does not count.
    """
    lower = Counter(key(word) for one in sentences for word in one.words if word.islower())
    expected = Counter({word: count // _WORDS_TO_A_STOP for word, count in lower.items()})
    stopped = (one.words for one in sentences if len(one.words) > 1 and one.words[-1] == ".")
    seen = Counter(key(words[-2]) for words in stopped)
    ends = Counter({f"{word}.": count for word, count in (expected | seen).items()})
    ends.subtract({token: found.total() for token, found in readings.items()})
    return frozenset(token for token, lead in ends.items() if lead > 1)


def _clitics(tokens: Iterable[Sequence[Token]], scheme: Scheme) -> tuple[list[str], list[str]]:
    """Of two tokens in one run of letters, the shorter is taken for a proclitic or an enclitic."""
    atomizer = Atomizer(scheme.spelling.joiner)
    proclitics, enclitics = [], []
    for left, right in (pair for own in tokens for pair in pairwise(own)):
        meeting = left.text[-1] + right.text[0]
        if not left.space and meeting.isalnum() and len(atomizer.split(meeting)) == 1:
            if len(left.text) < len(right.text):
                proclitics.append(left.text)
            else:
                enclitics.append(right.text)
    return proclitics, enclitics


def _sorted(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(words)))


def _repeated(words: Iterable[str]) -> tuple[str, ...]:
    return _sorted(word for word, n in Counter(words).items() if n > 1 and not word.isdigit())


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


def _agreeing_patterns(
    sentences: Sequence[Sentence], scheme: Scheme, *, whole: bool
) -> Iterator[str]:
    tokens = [token for one in sentences for token in typed_tokens(one, scheme, whole=whole)]
    parts = [with_space(token) for token in tokens]
    text, starts = "".join(parts), set(accumulate(map(len, parts)))
    for pattern in PATTERNS.values():
        spans = [found.span() for found in word_pattern(pattern).finditer(text)]
        cut = sum(not starts.isdisjoint(range(start + 1, end)) for start, end in spans)
        if cut <= max(2, _CONTRADICTED * len(spans)):
            yield pattern
