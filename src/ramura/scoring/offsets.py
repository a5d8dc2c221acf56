"""Matching gold and predicted words by their offsets in one text, by the rules of UD's scorer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from ramura.data.sentence import Sentence
from ramura.data.tree import Span
from ramura.tasks.base.alignment import Alignment, Side, TokenSpan

# Places are this much finer than characters, so that words with the same offsets get one each.
_PLACES_PER_CHARACTER = 64


def align_by_offsets(gold: Sequence[Sentence], predicted: Sequence[Sentence]) -> Alignment:
    """Words match if their offsets do. In and around multiword tokens, they match by spelling."""
    truths, answers = _side(gold), _side(predicted)
    gold_forms, predicted_forms = _forms(truths), _forms(answers)
    matches = {}
    g = p = 0
    while g < len(truths.tokens) and p < len(answers.tokens):
        truth, answer = truths.tokens[g], answers.tokens[p]
        if truth.multiword or answer.multiword:
            gold_words, predicted_words = _multiword_region(truths.tokens, answers.tokens, g, p)
            for i, j in _common_subsequence(
                gold_forms[gold_words], predicted_forms[predicted_words]
            ):
                matches[predicted_words.start + j] = gold_words.start + i
            g, p = gold_words.stop, predicted_words.stop
        elif truth == answer:
            matches[p] = g
            g, p = g + 1, p + 1
        elif truth.start <= answer.start:
            g += 1
        else:
            p += 1
    return Alignment(truths, answers, matches, raw=True)


def _side(sentences: Sequence[Sentence]) -> Side:
    places: list[Span] = []
    tokens: list[TokenSpan] = []
    for sentence in sentences:
        spans = list(sentence.offsets or ())
        if len(spans) != len(sentence.words):
            raise sentence.source.error("a sentence needs offsets to be scored as raw text")
        for (start, end), shared in groupby(spans):
            starts = [_PLACES_PER_CHARACTER * start + index for index, _ in enumerate(shared)]
            places += zip(starts, [*starts[1:], _PLACES_PER_CHARACTER * end], strict=True)
        for _, start, end in sentence.multiwords:
            spans[start:end] = [(spans[start][0], spans[end - 1][1])] * (end - start)
        words = Counter(spans)
        tokens += (TokenSpan(*span, multiword=words[span] > 1) for span in spans)
    return Side(sentences, places, tokens)


def _forms(side: Side) -> list[str]:
    words = (word.lower() for sentence in side.sentences for word in sentence.words)
    return [
        word if token.multiword else "".join(word.split())
        for word, token in zip(words, side.tokens, strict=True)
    ]


def _multiword_region(
    gold: Sequence[TokenSpan], predicted: Sequence[TokenSpan], g: int, p: int
) -> tuple[slice, slice]:
    """Each side's words from ``g`` and ``p`` on, as far as overlapping multiword tokens reach."""
    opener = gold[g] if gold[g].multiword else predicted[p]
    # A plain word that starts before the multiword token is left unmatched.
    if not gold[g].multiword and gold[g].start < opener.start:
        g += 1
    if not predicted[p].multiword and predicted[p].start < opener.start:
        p += 1
    first_gold, first_predicted, end = g, p, opener.end

    def inside(tokens: Sequence[TokenSpan], at: int) -> bool:
        if at == len(tokens):
            return False
        return tokens[at].start < end if tokens[at].multiword else tokens[at].end <= end

    while inside(gold, g) or inside(predicted, p):
        if p == len(predicted) or (g < len(gold) and gold[g].start <= predicted[p].start):
            taken, g = gold[g], g + 1
        else:
            taken, p = predicted[p], p + 1
        if taken.multiword:
            end = max(end, taken.end)
    return slice(first_gold, g), slice(first_predicted, p)


def _common_subsequence(gold: Sequence[str], predicted: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The index pairs of a longest common subsequence. In a tie, the gold word is skipped."""
    longest = [[0] * (len(predicted) + 1) for _ in range(len(gold) + 1)]
    for i in reversed(range(len(gold))):
        for j in reversed(range(len(predicted))):
            paired = longest[i + 1][j + 1] + (gold[i] == predicted[j])
            longest[i][j] = max(paired, longest[i + 1][j], longest[i][j + 1])
    i = j = 0
    while i < len(gold) and j < len(predicted):
        if gold[i] == predicted[j]:
            yield i, j
            i, j = i + 1, j + 1
        elif longest[i][j] == longest[i + 1][j]:
            i += 1
        else:
            j += 1
