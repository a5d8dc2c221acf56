"""Raw text to sentences and words, with their offsets."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Multiword, Sentence
from ramura.data.subwords.windows import windows
from ramura.data.text.passages import FINISHED, LINE_BREAK, Passage
from ramura.data.tree import Span
from ramura.tasks.base.prediction import Logits
from ramura.tasks.segmentation.atoms import EXPAND, NEW_SENTENCE, NEW_WORD, SAME_WORD, WINDOW
from ramura.tasks.segmentation.features import doubtful_breaks
from ramura.tasks.segmentation.rules import TextRules, can_share_a_token

_LIST_NUMBER = re.compile(r"(\d{1,3}(\.\d{1,3})*|[^\W\d]|[IVX]{1,5})[.)]")
# The log odds above which the head can end a sentence that has no final punctuation.
_SURE = 3.0
# A full stop that looks like a sentence's end is one, unless its log odds are below this.
_DOUBTED = -2.0


class Segmenter:
    def __init__(self, rules: TextRules, scheme: Scheme) -> None:
        self._rules, self._scheme = rules, scheme
        # A gap is judged with at least half this many atoms in view on each side.
        self._overlap = 12 if rules.lexicon else 24

    def split(
        self, passages: Sequence[Passage], run: Callable[[list[Sequence[str]]], list[Logits]]
    ) -> Iterator[list[Sentence]]:
        """The sentences of each passage."""
        read = [self._rules.read(passage.text, self._scheme) for passage in passages]
        frames = [
            windows(len(own), WINDOW, overlap=self._overlap) if own else [] for own, _, _ in read
        ]
        rows: list[Sequence[str]] = [
            shown[window.start : window.end]
            for (_, shown, _), frame in zip(read, frames, strict=True)
            for window in frame
        ]
        results = (logits("gaps") for logits in run(rows))
        for passage, (atoms, _, features), frame in zip(passages, read, frames, strict=True):
            kept = [
                own[window.keep_start - window.start : window.keep_end - window.start]
                for window, own in zip(frame, islice(results, len(frame)), strict=True)
            ]
            if not atoms:
                yield []
                continue
            logits = (features[:, None] @ np.concatenate(kept))[:, 0]
            yield self._sentences(passage, atoms, logits)

    def _kinds(self, passage: Passage, atoms: list[Span], logits: Any) -> list[int]:
        text, (starts, ends) = passage.text, np.array(atoms).T
        ends_word = (
            np.logaddexp(logits[:, NEW_WORD], logits[:, NEW_SENTENCE]) > logits[:, SAME_WORD]
        )
        ends_sentence = logits[:, :EXPAND].argmax(1) == NEW_SENTENCE
        if self._rules.lexicon:
            margins = logits[:, NEW_SENTENCE] - logits[:, :NEW_SENTENCE].max(1)
            ends_sentence &= _plausible_ends(text, atoms, margins)
            for gap in _plain_stops(text, atoms, margins):
                ends_sentence[gap] = ends_word[gap - 1] = True
        spaced = ends[:-1] < starts[1:]
        if not self._rules.spaced_words:
            ends_word[:-1] |= spaced
        elif self._rules.lexicon:
            alone = np.array(self._rules.atomizer(self._scheme).matched(text, atoms))
            ends_word[:-1] |= spaced & (alone[:-1] | alone[1:])
        if "\t" in text:
            gaps = zip(ends, starts[1:], strict=False)
            ends_word[:-1] |= np.array(["\t" in text[i:j] for i, j in gaps], bool)
        if passage.guessed and not self._rules.lexicon:  # The older head never saw a line break.
            ends_sentence |= np.array(doubtful_breaks(text, atoms))
        ends_sentence &= not passage.one_sentence
        kinds = np.where(ends_sentence, NEW_SENTENCE, np.where(ends_word, NEW_WORD, SAME_WORD))
        return [*kinds[:-1].tolist(), NEW_SENTENCE]

    def _sentences(self, passage: Passage, atoms: list[Span], logits: Any) -> list[Sentence]:
        text, sentences = passage.text, []
        tokens: list[tuple[int, int, bool]] = []
        first, line, counted = 0, passage.source.line or 1, 0
        expanded = (logits[:, -1] > 0).tolist()
        for index, kind in enumerate(self._kinds(passage, atoms, logits)):
            if kind != SAME_WORD:
                tokens.append((atoms[first][0], atoms[index][1], expanded[index]))
                first = index + 1
            if kind == NEW_SENTENCE and (first == len(atoms) or self._can_end(text, tokens)):
                line += len(LINE_BREAK.findall(text, counted, tokens[0][0]))
                counted = tokens[0][0]
                sentences.append(self._sentence(passage, tokens, line))
                tokens = []
        return sentences

    def _can_end(self, text: str, tokens: list[tuple[int, int, bool]]) -> bool:
        """No sentence ends after an abbreviation, or is only the number of a list item."""
        start, end, _ = tokens[-1]
        is_number = _LIST_NUMBER.fullmatch(text, tokens[0][0], end)
        if len(tokens) > 1 and tokens[-2][1] == start and text[start:end] == ".":
            start = tokens[-2][0]
        return not is_number and text[start:end].lower() not in self._rules.abbreviations

    def _sentence(
        self, passage: Passage, tokens: list[tuple[int, int, bool]], line: int
    ) -> Sentence:
        rules, text, origin = self._rules, passage.text, passage.offset
        words: list[str] = []
        offsets: list[Span] = []
        multiwords: list[Multiword] = []
        for start, end, expanded in tokens:
            token, at = text[start:end], len(words)
            key, parts = token.lower(), [token]
            if key in rules.contractions and (expanded or key not in rules.ambiguous):
                parts = cased_like(token, rules.contractions[key])
                multiwords.append(Multiword(token, at, at + len(parts)))
            elif (
                words and offsets[-1][1] == origin + start and self._share_a_token(words[-1], token)
            ):
                joins_last = multiwords and multiwords[-1].end == at
                form, first, _ = multiwords.pop() if joins_last else (words[-1], at - 1, at)
                multiwords.append(Multiword(form + token, first, at + 1))
            words += parts
            offsets += [(origin + start, origin + end)] * len(parts)
        return Sentence(
            tuple(words),
            source=passage.source._replace(line=line),
            text=text[tokens[0][0] : tokens[-1][1]],
            offsets=tuple(offsets),
            multiwords=tuple(multiwords),
        )

    def _share_a_token(self, left: str, right: str) -> bool:
        starts, ends = self._rules.multiword_starts, self._rules.multiword_ends
        return (left.lower() in starts or right.lower() in ends) and can_share_a_token(left, right)


def cased_like(contraction: str, words: Sequence[str]) -> list[str]:
    """``Du`` stands for ``De le``, and ``DU`` for ``DE LE``."""
    if contraction.isupper() and len(contraction) > 1:
        return [word.upper() for word in words]
    first, *rest = words
    return [first.capitalize() if contraction[0].isupper() else first, *rest]


def _plain_stops(text: str, atoms: list[Span], margins: Any) -> Iterator[int]:
    """Full stops before a space and a capital, where "no boundary" wins by a small margin.

    Training has more abbreviations than real text does, so these end a sentence, unless the word
    before is shaped like one: ``R.``, ``St.``, ``PGS.``, ``ThS.``
    """
    doubtful = (margins > _DOUBTED) & (margins <= 0)
    for gap in np.flatnonzero(doubtful[:-1]).tolist():
        (start, end), after = atoms[gap], atoms[gap + 1][0]
        if gap and text[start:end] == "." and after > end and text[after].isupper():
            word = text[slice(*atoms[gap - 1])]
            ordinary = word.islower() or (word.istitle() and len(word) > 2)
            if ordinary or not word.isalpha():
                yield gap


def _plausible_ends(text: str, atoms: list[Span], margins: Any) -> Any:
    """Running text differs from a treebank's, whose headings and fragments have no punctuation.

    So an end needs final punctuation or a line break, or else the head must be sure. Before a small
    letter, in a passage that uses capitals, it needs both a plain stop and a sure head.
    """
    found = np.flatnonzero(margins[:-1] > 0)
    capitalised = any(text[atoms[gap + 1][0]].isupper() for gap in found)
    plausible = np.zeros(len(atoms), bool)
    for gap in found:
        (first, end), (start, _), sure = atoms[gap], atoms[gap + 1], margins[gap] > _SURE
        if capitalised and text[start].islower():
            plausible[gap] = sure and text[first:end] in (".", "!", "?")
        else:
            punctuated = FINISHED.search(text, max(0, end - 20), end)
            plausible[gap] = bool(sure or punctuated or LINE_BREAK.search(text, end, start))
    return plausible
