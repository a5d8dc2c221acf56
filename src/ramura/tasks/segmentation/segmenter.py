"""Raw text to sentences and words, with their offsets."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ramura.document.sentence import Sentence
from ramura.document.tree import Span
from ramura.schemes.scheme import Scheme
from ramura.subwords.windows import windows
from ramura.tasks.base.prediction import Logits
from ramura.tasks.segmentation.atoms import (
    NEW_SENTENCE,
    NEW_WORD,
    SAME_WORD,
    WINDOW,
    gap_features,
)
from ramura.tasks.segmentation.rules import TextRules
from ramura.text.passages import LINE_BREAK, Passage

# A gap is judged with at least half this many atoms in view on each side.
_OVERLAP = 24


class Segmenter:
    def __init__(self, rules: TextRules, scheme: Scheme) -> None:
        self._rules, self._atomizer = rules, rules.atomizer(scheme)

    def split(
        self, passages: Sequence[Passage], run: Callable[[list[Sequence[str]]], list[Logits]]
    ) -> Iterator[list[Sentence]]:
        """The sentences of each passage."""
        atoms = [self._atomizer.split(passage.text) for passage in passages]
        frames = [windows(len(own), WINDOW, overlap=_OVERLAP) if own else [] for own in atoms]
        rows: list[Sequence[str]] = []
        for passage, own, frame in zip(passages, atoms, frames, strict=True):
            texts = [passage.text[start:end] for start, end in own]
            rows += [texts[window.start : window.end] for window in frame]
        results = (logits("gaps") for logits in run(rows))
        for passage, own, frame in zip(passages, atoms, frames, strict=True):
            kept = [
                scores[window.keep_start - window.start : window.keep_end - window.start]
                for window, scores in zip(frame, islice(results, len(frame)), strict=True)
            ]
            yield self._sentences(passage, own, np.concatenate(kept)) if own else []

    def _kinds(self, passage: Passage, atoms: list[Span], rows: NDArray[np.float32]) -> list[int]:
        features = gap_features(passage.text, atoms)
        scores = (rows * features[..., None]).sum(1)
        ends_word = (
            np.logaddexp(scores[:, NEW_WORD], scores[:, NEW_SENTENCE]) > scores[:, SAME_WORD]
        )
        if not self._rules.spaced_words:
            ends_word[:-1] |= np.array(atoms)[:-1, 1] < np.array(atoms)[1:, 0]
        ends_sentence = (scores.argmax(1) == NEW_SENTENCE) & (not passage.one_sentence)
        kinds = np.where(ends_sentence, NEW_SENTENCE, np.where(ends_word, NEW_WORD, SAME_WORD))
        return [*kinds[:-1].tolist(), NEW_SENTENCE]

    def _sentences(
        self, passage: Passage, atoms: list[Span], rows: NDArray[np.float32]
    ) -> list[Sentence]:
        text, sentences = passage.text, []
        tokens: list[Span] = []
        first, line, counted = 0, passage.source.line or 1, 0
        for index, kind in enumerate(self._kinds(passage, atoms, rows)):
            if kind != SAME_WORD:
                tokens.append((atoms[first][0], atoms[index][1]))
                first = index + 1
            if kind == NEW_SENTENCE and (
                first == len(atoms)
                or text[slice(*tokens[-1])].lower() not in self._rules.abbreviations
            ):
                line += len(LINE_BREAK.findall(text, counted, tokens[0][0]))
                counted = tokens[0][0]
                sentences.append(self._sentence(passage, tokens, line))
                tokens = []
        return sentences

    def _sentence(self, passage: Passage, tokens: list[Span], line: int) -> Sentence:
        words: list[str] = []
        offsets: list[Span] = []
        for start, end in tokens:
            token = passage.text[start:end]
            first, *rest = self._rules.contractions.get(token.lower(), (token,))
            words += [first.capitalize() if rest and token[0].isupper() else first, *rest]
            offsets += [(passage.offset + start, passage.offset + end)] * (1 + len(rest))
        return Sentence(
            tuple(words),
            source=passage.source._replace(line=line),
            text=passage.text[tokens[0][0] : tokens[-1][1]],
            offsets=tuple(offsets),
        )
