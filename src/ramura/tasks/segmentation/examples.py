"""Windows of running text, which teach the segmenter where words and sentences end."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.data.subwords.splitter import Splitter, WordPieces
from ramura.data.text.spacing import Token
from ramura.tasks.base.task import IGNORED
from ramura.tasks.segmentation.atoms import NEW_SENTENCE, NEW_WORD, SAME_WORD, WINDOW
from ramura.tasks.segmentation.options import SegmentationOptions
from ramura.tasks.segmentation.rules import TextRules, learn_lexicon
from ramura.tasks.segmentation.running_text import own_tokens, typed_tokens, with_space
from ramura.tasks.segmentation.variations import Variations, typeset

_SHORTEST_WINDOW = 12
# A pass through the encoder is slow for fewer atoms than this, so steps are skipped to reach it.
_ATOMS_A_STEP = 300
# The share of windows with a space between all words, as in text that is already tokenized.
_SPACED_SHARE = 0.2
# Variations are generated for this many times the treebank's sentences, up to a limit.
_VARIED_COPIES, _MOST_VARIED = 4, 10_000


class LabelledText(NamedTuple):
    pieces: WordPieces
    features: NDArray[np.float32]
    kinds: NDArray[np.int64]
    """Of the gap after each atom."""
    expansions: NDArray[np.int64]
    """For the last atom of an ambiguous contraction, whether it stands for several words here."""


class TextWindows:
    """Windows at random places in the treebank as running text, cut as they are in prediction."""

    def __init__(
        self,
        sentences: Sequence[Sentence],
        scheme: Scheme,
        rules: TextRules,
        splitter: Splitter,
        options: SegmentationOptions,
        steps: int,
    ) -> None:
        self._splitter, self._scheme, self._varied = splitter, scheme, options.segment_variations
        # Words that occur once are left out, or the head would expect every word to be known.
        lexicon = rules.lexicon and learn_lexicon(sentences, scheme, rules, least=2)
        self._rules = rules.model_copy(update={"lexicon": lexicon})
        typed = [typed_tokens(one, scheme) for one in sentences]
        typed[::4] = [list(typeset(tokens)) for tokens in typed[::4]]
        spaced = ([t._replace(space=True) for t in own_tokens(one, scheme)] for one in sentences)
        self._texts = [self._label(own) for own in (typed, spaced)]
        if self._varied:
            count = min(_VARIED_COPIES * len(typed), _MOST_VARIED)
            self._texts.append(self._label(Variations(typed, Random(0)).sentences(count)))
        self._openings = [
            np.r_[0, np.flatnonzero(t.kinds == NEW_SENTENCE) + 1] for t in self._texts
        ]
        # An epoch shows the treebank's own text at most once.
        words = sum(len(one.words) for one in sentences)
        share = min(1 / (1 - self._varied), options.segment_words / words)
        atoms = share * len(self._texts[0].pieces) / steps
        self._every = min(steps, max(1, round(_ATOMS_A_STEP / atoms)))
        self._atoms = atoms * self._every

    def _label(self, sentences: Iterable[Sequence[Token]]) -> LabelledText:
        parts: list[str] = []
        starts: dict[int, int] = {}
        expansions: dict[int, int] = {}
        at = 0
        for tokens in sentences:
            for number, token in enumerate(tokens):
                starts[at] = NEW_WORD if number else NEW_SENTENCE
                if token.text.lower() in self._rules.ambiguous:
                    expansions[at + len(token.text)] = token.words > 1
                parts.append(with_space(token))
                at += len(parts[-1])
        atoms, shown, features = self._rules.read("".join(parts), self._scheme)
        kinds = [*(starts.get(start, SAME_WORD) for start, _ in atoms[1:]), NEW_WORD]
        expanded = np.array([expansions.get(end, IGNORED) for _, end in atoms], np.int64)
        return LabelledText(
            self._splitter.split(shown), features, np.array(kinds, np.int64), expanded
        )

    def pieces(self) -> set[int]:
        return {piece for text in self._texts for atom in text.pieces for piece in atom}

    def for_step(self, seed: int, number: int) -> list[tuple[WordPieces, Any]]:
        """Windows of one length. Half of them start where a sentence does."""
        if number % self._every:
            return []
        generator = np.random.default_rng([seed, number, 2])
        size = int(generator.integers(_SHORTEST_WINDOW, WINDOW + 1))
        size = min(size, *(len(text.pieces) for text in self._texts))
        windows: list[tuple[WordPieces, Any]] = []
        for _ in range(max(1, round(self._atoms / size)) if size > 1 else 0):
            draw = generator.random() / (1 - self._varied)
            style = 2 if draw >= 1 else int(draw < _SPACED_SHARE)
            text, openings = self._texts[style], self._openings[style]
            pieces, arrays = text.pieces, (text.features, text.kinds, text.expansions)
            start = int(generator.integers(len(pieces)))
            if generator.random() < 0.5:
                start = openings[np.searchsorted(openings, start, side="right") - 1]
            part = slice(start := min(start, len(pieces) - size), start + size)
            windows.append((pieces[part], [array[part] for array in arrays]))
        return windows
