"""Raw text to sentences and tokens, and then to words with their offsets."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, islice, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Multiword, Sentence
from ramura.data.subwords.windows import windows
from ramura.data.text.passages import LINE_BREAK, Passage
from ramura.data.tree import Span
from ramura.tasks.base.task import RunWindows, TextModel
from ramura.tasks.segmentation.atoms import EXPAND, NEW_SENTENCE, NEW_WORD, SAME_WORD, WINDOW
from ramura.tasks.segmentation.edits import Words
from ramura.tasks.segmentation.features import doubtful_breaks
from ramura.tasks.segmentation.rereading import Scores, reread_doubts
from ramura.tasks.segmentation.rules import Reading, can_share_a_token
from ramura.tasks.segmentation.sentence_ends import keep_quotes_inside, plain_stops, plausible_ends
from ramura.tasks.segmentation.words import Tokens, WordSplitter

if TYPE_CHECKING:
    from ramura.tasks.segmentation.task import Segmentation

_LIST_NUMBER = re.compile(r"(\d{1,3}(\.\d{1,3})*|[^\W\d]|[IVX]{1,5})[.)]")


class Cut(NamedTuple):
    """A sentence's tokens, as stretches of its passage."""

    spans: list[Span]
    log_odds: list[float]
    """That each token is several words."""


class Segmenter:
    def __init__(self, task: "Segmentation", scheme: Scheme, model: TextModel) -> None:
        self._rules, self._scheme, self._splitter = task.rules, scheme, model.splitter
        self._run: RunWindows = partial(model.run, task)
        self._reread = partial(model.run, task.rereading) if task.rereading else None
        self._reread_share = task.options.reread_share if task.rereading else 0.0
        self._words = WordSplitter(task.rules, scheme, model, self._reread)
        # A gap is judged with at least half this many slots in view on each side.
        self._overlap = 12 if task.rules.lexicon else 24

    def split(self, passages: Sequence[Passage]) -> Iterator[list[Sentence]]:
        """The sentences of each passage."""
        rules = self._rules
        readings = [rules.read(passage.text, self._scheme) for passage in passages]
        logits = list(self._gap_logits(readings))
        if self._reread and (share := self._reread_share):
            reread_doubts(readings, logits, share, rules, self._splitter, self._reread)
        cuts = [
            self._cuts(passage, reading.atoms, own) if reading.atoms else []
            for passage, reading, own in zip(passages, readings, logits, strict=True)
        ]
        tokens = [
            Tokens([passage.text[start:end] for start, end in cut.spans], cut.log_odds)
            for passage, own in zip(passages, cuts, strict=True)
            for cut in own
        ]
        words = zip(tokens, self._words.split(tokens), strict=True)
        for passage, own in zip(passages, cuts, strict=True):
            sentences, line, counted = [], passage.source.line or 1, 0
            for (spans, _), ((texts, _), split) in zip(own, words, strict=False):
                line += len(LINE_BREAK.findall(passage.text, counted, spans[0][0]))
                counted = spans[0][0]
                sentences.append(self._sentence(passage, spans, texts, split, line))
            yield sentences

    def _gap_logits(self, readings: Sequence[Reading]) -> Iterator[Scores]:
        """For each text, (atoms, labels) from the encoder's lowest layers."""
        slots = [self._rules.slots(reading, self._splitter) for reading in readings]
        frames = [
            windows(len(own.pieces), WINDOW, overlap=self._overlap) if own.pieces else []
            for own in slots
        ]
        rows = [
            own.pieces[window.start : window.end]
            for own, frame in zip(slots, frames, strict=True)
            for window in frame
        ]
        results = (logits("gaps") for logits in self._run(rows))
        for reading, own, frame in zip(readings, slots, frames, strict=True):
            kept = [
                table[window.keep_start - window.start : window.keep_end - window.start]
                for window, table in zip(frame, islice(results, len(frame)), strict=True)
            ]
            if not kept:
                yield np.empty((0, EXPAND), np.float32)
                continue
            indices, features = self._rules.gaps(reading, own)
            yield (features[:, None] @ np.concatenate(kept)[indices])[:, 0]

    def _kinds(self, passage: Passage, atoms: list[Span], logits: Any) -> list[int]:
        text, (starts, ends) = self._rules.plain(passage.text), np.array(atoms).T
        ends_word = (
            np.logaddexp(logits[:, NEW_WORD], logits[:, NEW_SENTENCE]) > logits[:, SAME_WORD]
        )
        ends_sentence = logits[:, :EXPAND].argmax(1) == NEW_SENTENCE
        if self._rules.lexicon:
            margins = logits[:, NEW_SENTENCE] - logits[:, :NEW_SENTENCE].max(1)
            ends_sentence &= plausible_ends(text, atoms, margins, reread=self._reread_share > 0)
            for gap in plain_stops(text, atoms, margins):
                ends_sentence[gap] = ends_word[gap - 1] = True
            if self._rules.plain_typing:
                keep_quotes_inside(passage.text, atoms, margins, ends_sentence)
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

    def _cuts(self, passage: Passage, atoms: list[Span], logits: Any) -> list[Cut]:
        cuts, cut, first = [], Cut([], []), 0
        log_odds = logits[:, -1].tolist()
        for index, kind in enumerate(self._kinds(passage, atoms, logits)):
            if kind != SAME_WORD:
                cut.spans.append((atoms[first][0], atoms[index][1]))
                cut.log_odds.append(log_odds[index])
                first = index + 1
            if kind == NEW_SENTENCE and (
                first == len(atoms) or self._can_end(passage.text, cut.spans)
            ):
                cuts.append(cut)
                cut = Cut([], [])
        return cuts

    def _can_end(self, text: str, tokens: list[Span]) -> bool:
        """No sentence ends after an abbreviation, or is only the number of a list item."""
        start, end = tokens[-1]
        is_number = _LIST_NUMBER.fullmatch(text, tokens[0][0], end)
        if len(tokens) > 1 and tokens[-2][1] == start and text[start:end] == ".":
            start = tokens[-2][0]
        return not is_number and self._rules.key(text[start:end]) not in self._rules.abbreviations

    def _sentence(
        self,
        passage: Passage,
        spans: list[Span],
        tokens: Sequence[str],
        split: dict[int, Words],
        line: int,
    ) -> Sentence:
        words: list[str] = []
        offsets: list[Span] = []
        multiwords: list[Multiword] = []
        origin = passage.offset
        cut_already = self._rules.multiword_starts or self._rules.multiword_ends
        for number, (token, (start, end)) in enumerate(zip(tokens, spans, strict=True)):
            at, start, end = len(words), origin + start, origin + end
            if parts := split.get(number):
                multiwords.append(Multiword(token, at, at + len(parts)))
                words += parts
                offsets += self._offsets(token, parts, start)
                continue
            if cut_already and at and offsets[-1][1] == start and self._share_a_token(words, token):
                joins_last = multiwords and multiwords[-1].end == at
                form, first, _ = multiwords.pop() if joins_last else (words[-1], at - 1, at)
                multiwords.append(Multiword(form + token, first, at + 1))
            words.append(token)
            offsets.append((start, end))
        return Sentence(
            tuple(words),
            source=passage.source._replace(line=line),
            text=passage.text[spans[0][0] : spans[-1][1]],
            offsets=tuple(offsets),
            multiwords=tuple(multiwords),
        )

    def _offsets(self, token: str, words: Words, start: int) -> list[Span]:
        """Words that are simply a token's parts have their own offsets. Others have the token's."""
        if self._rules.edits and "".join(words) == token:
            return list(pairwise(accumulate(map(len, words), initial=start)))
        return [(start, start + len(token))] * len(words)

    def _share_a_token(self, words: Sequence[str], token: str) -> bool:
        rules, last = self._rules, words[-1]
        is_known = rules.key(last) in rules.multiword_starts
        is_known |= rules.key(token) in rules.multiword_ends
        return is_known and can_share_a_token(last, token)
