"""The whole encoder reads the text around the gaps on which its lowest layers are in doubt."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ramura.data.subwords.splitter import Splitter
from ramura.tasks.base.task import RunWindows
from ramura.tasks.segmentation.atoms import EXPAND, NEW_SENTENCE, NEW_WORD, SAME_WORD
from ramura.tasks.segmentation.rules import Reading, TextRules
from ramura.tasks.segmentation.slots import natural_slots, windows_around

Scores = NDArray[np.float32]

# The atoms that are read on each side of a gap that may end a word, and a sentence.
_WORD_CONTEXT, _SENTENCE_CONTEXT = 4, 8
_LONGEST_WINDOW = 48
# A gap is in doubt if the log odds that it ends a word, or a sentence, are nearer to 0 than this.
_WORD_DOUBT, _SENTENCE_DOUBT = 2.0, 6.0
# The weight of the whole encoder in the mean of its logits and those of the lowest layers.
_WEIGHT = 0.7


def reread_doubts(
    readings: Sequence[Reading],
    logits: Sequence[Scores],
    share: float,
    rules: TextRules,
    splitter: Splitter,
    run: RunWindows,
) -> None:
    """Change each text's ``logits`` (atoms, labels), reading about a ``share`` of it again."""
    rows, questions = [], []
    for reading, own in zip(readings, logits, strict=True):
        doubts = _doubts(reading, own, share, spaced_words=rules.spaced_words)
        gaps = iter(doubts)
        places = [(gap + 1 - context, gap + 1 + context) for gap, context in doubts.items()]
        for (start, end), count in windows_around(places, len(own), _LONGEST_WINDOW):
            window = reading.part(start, end)
            slots = natural_slots(window.atoms, window.shown, splitter, subwords=True)
            indices, features = rules.gaps(window, slots)
            asked = np.fromiter(islice(gaps, count), np.int64)
            rows.append(slots.pieces)
            questions.append((own, asked, indices[asked - start], features[asked - start]))
    for (own, asked, indices, features), result in zip(questions, run(rows), strict=True):
        second = (features[:, None] @ result("gaps")[indices])[:, 0, :EXPAND]
        own[asked, :EXPAND] += _WEIGHT * (second - own[asked, :EXPAND])


def _doubts(
    reading: Reading, logits: Scores, share: float, *, spaced_words: bool
) -> dict[int, int]:
    """The most doubtful gaps in the text's order, each with the atoms to read on each side."""
    if len(logits) < 2:
        return {}
    same, word, sentence = (logits[:-1, kind] for kind in (SAME_WORD, NEW_WORD, NEW_SENTENCE))
    of_word = np.abs(np.logaddexp(word, sentence) - same) / _WORD_DOUBT
    of_sentence = np.abs(sentence - np.maximum(same, word)) / _SENTENCE_DOUBT
    if not spaced_words:
        of_word[~reading.tight()] = 1
    sureness = np.minimum(of_word, of_sentence)
    doubtful = np.flatnonzero(sureness < 1)
    chosen, read, left = {}, np.zeros(len(logits), bool), share * len(logits)
    for gap in doubtful[np.argsort(sureness[doubtful], kind="stable")].tolist():
        context = _SENTENCE_CONTEXT if of_sentence[gap] < 1 else _WORD_CONTEXT
        window = read[max(0, gap + 1 - context) : gap + 1 + context]
        cost = len(window) - window.sum()
        if left > 0 or not cost:
            chosen[gap], left = context, left - cost
            window[:] = True
    return dict(sorted(chosen.items()))
