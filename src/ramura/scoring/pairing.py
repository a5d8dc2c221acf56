"""Given gold words: which prediction answers which gold sentence, and which words count."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, compress, groupby, pairwise, zip_longest

from ramura.data.formats.brackets import BLANK_LINE
from ramura.data.schemes.scheme import Spelling
from ramura.data.sentence import Sentence
from ramura.data.tree import Bracket, Span, Tree
from ramura.support.errors import InputError
from ramura.tasks.base.alignment import Alignment, Side
from ramura.tasks.base.convention import Convention

# The key of ``Sentence.extras`` that marks what stands in for a failed prediction.
_FAILED = "failed"


class WordPairing:
    """Pairs sentences and their words, under a convention and a treebank's spelling."""

    def __init__(self, convention: Convention, spelling: Spelling) -> None:
        self._convention = convention
        self._spelling = spelling

    def sentences(
        self, gold: Iterable[Sentence], predicted: Iterable[Sentence]
    ) -> Iterator[tuple[Sentence, Sentence]]:
        """Each gold sentence with its prediction. A failed one gets the gold words, bare."""
        for number, (truth, answer) in enumerate(self._zip(iter(gold), iter(predicted)), 1):
            if answer is None:
                raise truth.source.error(
                    f"sentence {number} has no prediction: the predictions end before it"
                )
            if truth is None:
                raise answer.source.error(
                    f"sentence {number} has no gold sentence: the gold sentences end before it"
                )
            yield truth, as_failed(truth, answer) if truth.words and not answer.words else answer

    def _zip(
        self, gold: Iterator[Sentence], predicted: Iterator[Sentence]
    ) -> Iterator[tuple[Sentence, Sentence]]:
        """Both sides stream while each line of the predictions starts at most one sentence."""
        lines = _by_line(predicted)
        for truth, line in zip_longest(gold, lines):
            if line and (len(line) > 1 or _is_blank(line[0])):
                truths = [] if truth is None else [truth, *gold]
                answers = list(self._join_fragments(truths, chain([line], lines)))
                yield from zip_longest(truths, self._without_stray_lines(truths, answers))
                return
            yield from zip_longest([truth], line or ())

    def _join_fragments(
        self, gold: Sequence[Sentence], lines: Iterable[list[Sentence]]
    ) -> Iterator[Sentence]:
        """Join the trees on a line if only together they have the words of a gold sentence."""
        known = set(map(self._kept_words, gold))
        for line in lines:
            if len(line) > 1 and not known.issuperset(map(self._kept_words, line)):
                joined = _joined(line)
                line = [joined] if self._kept_words(joined) in known else line
            yield from line

    def _without_stray_lines(
        self, gold: Sequence[Sentence], predicted: Sequence[Sentence]
    ) -> list[Sentence]:
        """A blank line is a failed parse only where a gold sentence has no other prediction."""
        missing = max(0, len(gold) - sum(not _is_blank(one) for one in predicted))
        kept: list[Sentence] = []
        blanks: list[Sentence] = []
        for blank, run in groupby(predicted, _is_blank):
            if blank:
                blanks = list(run)[:missing]
                continue
            answers = list(run)
            following = gold[len(kept) : len(kept) + len(blanks) + 1]
            fitting = [at for at, one in enumerate(following) if self._fits(one, answers[0])]
            failures = max(fitting, default=len(blanks))
            kept += blanks[:failures] + answers
            missing -= failures
            blanks = []
        return kept + blanks

    def _fits(self, gold: Sentence, predicted: Sentence) -> bool:
        try:
            self._match(gold, predicted, 0)
        except InputError:
            return False
        return True

    def words(self, gold: Sentence, predicted: Sentence, number: int) -> tuple[Alignment, bool]:
        """The alignment, and whether EVALB would score this sentence. Other words are an error.

        EVALB deletes words by each side's own tags, and skips the sentence if what is left differs.
        Such a sentence is scored here too, with the gold tags deciding for both sides.
        """
        if gold.words == predicted.words and not (
            self._convention.deleted or has_failed(predicted)
        ):
            places, same = _identity(len(gold.words))
            return Alignment(
                Side([gold], places), Side([predicted], places), same, plain=True
            ), True
        gold_kept, predicted_kept = self._kept(gold), self._kept(predicted)
        if has_failed(predicted):
            return _alignment(gold, gold_kept, predicted, [False] * len(gold_kept), {}), False
        matches = self._match(gold, predicted, number)
        agreed = all(gold_kept[g] == predicted_kept[p] for p, g in matches.items())
        if agreed:
            return _alignment(gold, gold_kept, predicted, predicted_kept, matches), True
        # EVALB puts back a quote mark that only one side deletes, if the lengths differ.
        restores = sum(gold_kept) != sum(predicted_kept)
        is_quote, agreed = self._convention.is_quote, restores
        gold_tags, predicted_tags = gold.main_tags(), predicted.main_tags()
        for p, g in matches.items():
            if gold_kept[g] == predicted_kept[p]:
                continue
            word = gold.words[g]
            if is_quote(word, gold_tags[g]) and is_quote(word, predicted_tags[p]):
                gold_kept[g] = True
            else:
                agreed = False
            predicted_kept[p] = gold_kept[g]
        return _alignment(gold, gold_kept, predicted, predicted_kept, matches), agreed

    def _kept(self, sentence: Sentence) -> list[bool]:
        return [not self._convention.deletes_word(tag) for tag in sentence.main_tags()]

    def _plain_words(self, sentence: Sentence) -> list[str]:
        equal = self._convention.equal_words
        return [self._spelling.plain(equal.get(word, word)) for word in sentence.words]

    def _kept_words(self, sentence: Sentence) -> tuple[str, ...]:
        return tuple(compress(self._plain_words(sentence), self._kept(sentence)))

    def _match(self, gold: Sentence, predicted: Sentence, number: int) -> dict[int, int]:
        """From predicted words to gold ones. Deleted words may be absent from either side."""
        gold_kept, predicted_kept = self._kept(gold), self._kept(predicted)
        truths, answers = self._plain_words(gold), self._plain_words(predicted)
        if list(compress(truths, gold_kept)) == list(compress(answers, predicted_kept)):
            kept = (compress(range(len(side)), side) for side in (predicted_kept, gold_kept))
            return dict(zip(*kept, strict=True))
        matches = {}
        g = p = 0
        while g < len(truths) or p < len(answers):
            truth = truths[g] if g < len(truths) else None
            answer = answers[p] if p < len(answers) else None
            if truth == answer:
                matches[p] = g
                g, p = g + 1, p + 1
            elif truth is not None and not gold_kept[g]:
                g += 1
            elif answer is not None and not predicted_kept[p]:
                p += 1
            else:
                here, there = (
                    "no more words" if w is None else f"{w!r:.60}" for w in (answer, truth)
                )
                raise predicted.source.error(
                    f"sentence {number} differs from the gold one ({gold.source}) at word "
                    f"{p + 1}: it has {here} where gold has {there}"
                )
        return matches


def as_failed(gold: Sentence, predicted: Sentence) -> Sentence:
    """What is scored in place of a prediction that is missing or unusable."""
    return Sentence(gold.words, source=predicted.source, extras={_FAILED: True})


def has_failed(predicted: Sentence) -> bool:
    return _FAILED in predicted.extras


def _is_blank(predicted: Sentence) -> bool:
    return bool(predicted.extras.get(BLANK_LINE))


def _by_line(sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    """Trees that start on one line of a file, together. Any other sentence is alone."""
    for source, found in groupby(sentences, lambda one: one.tree and one.source):
        if source and source.line:
            yield list(found)
        else:
            yield from ([one] for one in found)


def _joined(fragments: Sequence[Sentence]) -> Sentence:
    words: list[str] = []
    brackets = []
    for one in fragments:
        for label, start, end in one.tree.brackets if one.tree else ():
            brackets.append(Bracket(label, len(words) + start, len(words) + end))
        words += one.words
    tags = {"xpos": tuple(tag for one in fragments for tag in one.main_tags())}
    return Sentence(tuple(words), tags, Tree(tuple(brackets), None), fragments[0].source)


@lru_cache(maxsize=256)
def _identity(length: int) -> tuple[list[Span], dict[int, int]]:
    return list(pairwise(range(length + 1))), {word: word for word in range(length)}


def _alignment(
    gold: Sentence,
    gold_kept: list[bool],
    predicted: Sentence,
    predicted_kept: list[bool],
    matches: dict[int, int],
) -> Alignment:
    truths, answers = (
        Side([sentence], list(pairwise(accumulate(map(int, kept), initial=0))))
        for sentence, kept in ((gold, gold_kept), (predicted, predicted_kept))
    )
    return Alignment(truths, answers, matches, failed=has_failed(predicted))
