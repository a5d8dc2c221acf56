"""Windows of running text, which teach the segmenter where words and sentences end."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.data.subwords.splitter import Splitter, WordPieces
from ramura.data.text.spacing import Token
from ramura.data.tree import Span
from ramura.tasks.base.task import IGNORED
from ramura.tasks.segmentation.atoms import NEW_SENTENCE, NEW_WORD, SAME_WORD, WINDOW
from ramura.tasks.segmentation.edits import characters_of
from ramura.tasks.segmentation.options import SegmentationOptions
from ramura.tasks.segmentation.rules import Reading, TextRules, learn_lexicon, readings_of
from ramura.tasks.segmentation.running_text import own_tokens, typed_tokens, with_space
from ramura.tasks.segmentation.slots import Integers, Slots, natural_slots
from ramura.tasks.segmentation.variations import Variations, typeset

# A pass through the encoder is slow for fewer slots than this, so steps are skipped to reach it.
_SLOTS_A_STEP = 300
# The share of windows with a space between all words, as in text that is already tokenized.
_SPACED_SHARE = 0.2
# Variations are generated for this many times the treebank's sentences, up to a limit.
_VARIED_COPIES, _MOST_VARIED = 4, 10_000


class Target(NamedTuple):
    """What a window teaches: arrays with a row for each gap, then for each character."""

    gap_slots: Integers
    features: NDArray[np.float32]
    kinds: Integers
    expansions: Integers
    """After an ambiguous contraction, whether it stands for several words here."""
    character_slots: Integers
    codes: Integers
    edits: Integers

    def shifted(self, slots: int) -> "Target":
        return self._replace(
            gap_slots=self.gap_slots + slots, character_slots=self.character_slots + slots
        )


class LabelledText(NamedTuple):
    pieces: WordPieces
    target: Target
    openings: Integers
    """The slots at which sentences start."""

    def window(self, start: int, size: int) -> tuple[WordPieces, Target]:
        own, end = self.target, start + size
        gaps = slice(*np.searchsorted(own.gap_slots, [start, end]))
        # Nothing is in view after the last slot.
        kinds = np.where(own.gap_slots[gaps] < end - 1, own.kinds[gaps], IGNORED)
        characters = self._whole_tokens(*np.searchsorted(own.character_slots, [start, end]))
        target = Target(
            *(own.gap_slots[gaps], own.features[gaps], kinds, own.expansions[gaps]),
            *(np.append(first, array[characters]) for first, array in self._characters(start)),
        )
        return self.pieces[start:end], target.shifted(-start)

    def _whole_tokens(self, first: int, end: int) -> slice:
        codes = self.target.codes
        while 0 < first < end and codes[first - 1]:
            first += 1
        while end > first and codes[end - 1]:
            end -= 1
        return slice(first, end)

    def _characters(self, slot: int) -> Iterable[tuple[int, Integers]]:
        """Each array, after its value for an empty token that makes sure of one row."""
        own = self.target
        return (slot, own.character_slots), (0, own.codes), (IGNORED, own.edits)


class TextWindows:
    """Windows at random places in the treebank as running text, cut as they are in prediction."""

    _sizes, _stream = (12, WINDOW), 2

    def __init__(
        self,
        sentences: Sequence[Sentence],
        scheme: Scheme,
        rules: TextRules,
        splitter: Splitter,
        options: SegmentationOptions,
    ) -> None:
        self._splitter, self._scheme, self._varied = splitter, scheme, options.segment_variations
        # Words that occur once are left out, or the head would expect every word to be known.
        lexicon = rules.lexicon and learn_lexicon(sentences, scheme, rules, least=2)
        self._rules, whole = rules.model_copy(update={"lexicon": lexicon}), rules.edits is not None
        own = [own_tokens(one, scheme, whole=whole) for one in sentences]
        self._readings = readings_of(sentences, own, rules.key)
        typed = [typed_tokens(one, scheme, whole=whole) for one in sentences]
        typed[::4] = [list(typeset(tokens)) for tokens in typed[::4]]
        spaced = [[token._replace(space=True) for token in tokens] for tokens in own]
        self._texts = [self._label(typed), self._label(spaced)]
        if self._varied:
            count = min(_VARIED_COPIES * len(typed), _MOST_VARIED)
            self._texts.append(self._label(Variations(typed, Random(0)).sentences(count)))
        words = sum(len(one.words) for one in sentences)
        self._epoch_slots = self._share(options, words) * len(self._texts[0].pieces)

    def _share(self, options: SegmentationOptions, words: int) -> float:
        """How much of the text an epoch has. It shows the treebank's own text at most once."""
        return min(1 / (1 - self._varied), options.segment_words / words)

    def _label(self, sentences: Iterable[Sequence[Token]]) -> LabelledText:
        parts: list[str] = []
        starts: dict[int, int] = {}
        expansions: dict[int, int] = {}
        edited: dict[Span, list[int]] = {}
        at, ambiguous = 0, set(self._rules.ambiguous)
        for tokens in sentences:
            for number, token in enumerate(tokens):
                starts[at] = NEW_WORD if number else NEW_SENTENCE
                key, end = self._rules.key(token.text), at + len(token.text)
                if key in ambiguous:
                    expansions[end] = token.words > 1
                if edits := self._edits(key, token.words):
                    edited[at, end] = [*edits, IGNORED]
                parts.append(with_space(token))
                at += len(parts[-1])
        text = "".join(parts)
        reading = self._rules.read(text, self._scheme)
        slots = self._split(reading)
        kinds = np.array([*(starts.get(i, SAME_WORD) for i, _ in reading.atoms[1:]), NEW_WORD])
        offsets, codes = characters_of(self._rules.plain(text), list(edited))
        target = Target(
            *self._rules.gaps(reading, slots),
            kinds.astype(np.int64),
            np.array([expansions.get(end, IGNORED) for _, end in reading.atoms], np.int64),
            slots.at(offsets),
            codes,
            np.array([edit for own in edited.values() for edit in own], np.int64),
        )
        openings = np.r_[0, target.gap_slots[kinds == NEW_SENTENCE] + 1]
        return LabelledText(slots.pieces, target, openings)

    def _split(self, reading: Reading) -> Slots:
        return self._rules.slots(reading, self._splitter)

    def _edits(self, token: str, words: int) -> list[int]:
        """The edit of each character of a token that is so many words, if the head learns those."""
        return []

    def pieces(self) -> set[int]:
        return {piece for text in self._texts for slot in text.pieces for piece in slot}

    def for_step(self, seed: int, number: int, steps: int) -> list[tuple[WordPieces, Target]]:
        """Windows of one length."""
        slots = self._epoch_slots / steps
        every = min(steps, max(1, round(_SLOTS_A_STEP / slots)))
        if number % every:
            return []
        generator = np.random.default_rng([seed, number, self._stream])
        size = int(generator.integers(self._sizes[0], self._sizes[1] + 1))
        size = min(size, *(len(text.pieces) for text in self._texts))
        windows = []
        for _ in range(max(1, round(slots * every / size)) if size > 1 else 0):
            draw = generator.random() / (1 - self._varied)
            text = self._texts[2 if draw >= 1 else int(draw < _SPACED_SHARE)]
            start = self._start(text, size, generator)
            windows.append(text.window(max(0, min(start, len(text.pieces) - size)), size))
        return windows

    def _start(self, text: LabelledText, size: int, generator: np.random.Generator) -> int:
        """Half of the windows start where a sentence does."""
        start = int(generator.integers(len(text.pieces)))
        if generator.random() < 0.5:
            return int(text.openings[np.searchsorted(text.openings, start, side="right") - 1])
        return start


class SubwordWindows(TextWindows):
    """Shorter windows, with a slot for each subword, for the head over the whole encoder."""

    _sizes, _stream = (10, 56), 3

    def _share(self, options: SegmentationOptions, words: int) -> float:
        return min(1, options.reread_words / words, options.segment_words / words)

    def _split(self, reading: Reading) -> Slots:
        return natural_slots(reading.atoms, reading.shown, self._splitter, subwords=True)

    def _edits(self, token: str, words: int) -> list[int]:
        """Tokens that variations have made up teach nothing."""
        edits, found = self._rules.edits, self._readings.get(token)
        if not (edits and found and (token in self._rules.contractions or edits.has_affix(token))):
            return []
        fitting = [own for own, _ in found.most_common() if max(len(own), 1) == words]
        return edits.target(token, fitting[0]) if fitting else []

    def _start(self, text: LabelledText, size: int, generator: np.random.Generator) -> int:
        """A third of the windows lie around a sentence's end, and a third around such a token."""
        anchors = (text.openings, text.target.character_slots, ())[generator.integers(3)]
        if not len(anchors):
            return super()._start(text, size, generator)
        return int(generator.choice(anchors) - generator.integers(size // 5, size - size // 5))
