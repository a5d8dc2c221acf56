"""Excerpts of running text, which teach the gap head where words and sentences end."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ramura.document.sentence import Sentence
from ramura.schemes.scheme import Scheme
from ramura.subwords.splitter import Splitter, WordPieces
from ramura.tasks.segmentation.atoms import (
    NEW_SENTENCE,
    NEW_WORD,
    SAME_WORD,
    WINDOW,
    Atomizer,
    gap_features,
)
from ramura.tasks.segmentation.rules import TextRules
from ramura.tasks.segmentation.running_text import Written, own_tokens, typed_tokens, write_out
from ramura.text.spacing import Token

_SHORTEST_WINDOW = 12
# Fewer atoms than this do not repay a pass through the encoder, so some steps have none.
_ATOMS_A_STEP = 300
# The share of windows with a space between all words, as in text that is already tokenized.
_SPACED_SHARE = 0.2


class Excerpt(NamedTuple):
    """A run of atoms, with the features and the kind of the gap after each."""

    pieces: WordPieces
    features: NDArray[np.float32]
    kinds: NDArray[np.int64]


class TextWindows:
    """Windows on the treebank as running text, at random, cut as they are in prediction."""

    def __init__(
        self,
        sentences: Sequence[Sentence],
        scheme: Scheme,
        rules: TextRules,
        splitter: Splitter,
        *,
        words: int,
        steps: int,
    ) -> None:
        """An epoch of ``steps`` shows about ``words`` words, and no more than there are."""
        atomizer = rules.atomizer(scheme)
        typed = (
            (one, typed_tokens(one, scheme) if n % 4 else list(_typeset(typed_tokens(one, scheme))))
            for n, one in enumerate(sentences)
        )
        spaced = (
            (one, [token._replace(space=True) for token in own_tokens(one, scheme)])
            for one in sentences
        )
        self._texts = [_label(write_out(text), atomizer, splitter) for text in (typed, spaced)]
        self._openings = [
            np.r_[0, np.flatnonzero(t.kinds == NEW_SENTENCE) + 1] for t in self._texts
        ]
        share = min(1, words / sum(len(one.words) for one in sentences))
        atoms = share * len(self._texts[0].pieces) / steps
        self._every = min(steps, max(1, round(_ATOMS_A_STEP / atoms)))
        self._atoms = atoms * self._every

    def pieces(self) -> set[int]:
        return {piece for text in self._texts for atom in text.pieces for piece in atom}

    def for_step(self, seed: int, number: int) -> list[tuple[WordPieces, Any]]:
        """Windows of one length. Half of them start where a sentence does."""
        if number % self._every:
            return []
        generator = np.random.default_rng([seed, number, 2])
        size = int(generator.integers(_SHORTEST_WINDOW, WINDOW + 1))
        size = min(size, *(len(text.pieces) for text in self._texts))
        excerpts = []
        for _ in range(max(1, round(self._atoms / size)) if size > 1 else 0):
            style = int(generator.random() < _SPACED_SHARE)
            text, openings = self._texts[style], self._openings[style]
            start = int(generator.integers(len(text.pieces)))
            if generator.random() < 0.5:
                start = openings[np.searchsorted(openings, start, side="right") - 1]
            start = min(start, len(text.pieces) - size)
            part = slice(start, start + size)
            excerpts.append((text.pieces[part], (text.features[part], text.kinds[part])))
        return excerpts


def _typeset(tokens: Sequence[Token]) -> Iterator[Token]:
    """With the curly quotes and the ellipsis that word processors put in."""
    for index, token in enumerate(tokens):
        if token.text == '"':
            opens = not token.space and (index == 0 or tokens[index - 1].space)
            yield token._replace(text="“" if opens else "”")
        else:
            yield token._replace(text="…") if token.text == "..." else token


def _label(written: Written, atomizer: Atomizer, splitter: Splitter) -> Excerpt:
    text = written.text
    starts: dict[int, int] = {}
    for sentence in written.sentences:
        assert sentence.offsets
        starts |= {start: NEW_WORD for start, _ in sentence.offsets}
        starts[sentence.offsets[0][0]] = NEW_SENTENCE
    atoms = atomizer.split(text)
    kinds = [*(starts.get(start, SAME_WORD) for start, _ in atoms[1:]), NEW_WORD]
    pieces = splitter.split(text[start:end] for start, end in atoms)
    return Excerpt(pieces, gap_features(text, atoms), np.array(kinds, np.int64))
