"""Scoring what was made of raw text. Words, sentences and brackets are known by their offsets."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise, takewhile

from ramura.data.schemes.scheme import Scheme, TagLevel
from ramura.data.sentence import Sentence
from ramura.data.tree import Span
from ramura.scoring.copies import check_for_copies
from ramura.scoring.offsets import align_by_offsets
from ramura.scoring.scorer import Tally, describe, without_copied
from ramura.scoring.totals import Scores
from ramura.support.errors import RamuraError
from ramura.tasks.base.convention import Convention


def score_raw(
    gold: Sequence[Sentence], predicted: Sequence[Sentence], *, scheme: Scheme, level: TagLevel
) -> Scores:
    """Both sides have offsets into one text, and ``scheme`` has cleaned the gold side."""
    copied: dict[str, None] = {}
    gold = [scheme.at_level(one, level) for one in gold if one.words]
    predicted = [without_copied(scheme.at_level(p, level), copied) for p in predicted if p.words]
    if not gold:
        raise RamuraError("there are no sentences to score")
    tally = Tally(Convention())
    tally.add(align_by_offsets(gold, predicted))
    description = f"raw text, matched by offsets; {describe(Convention(), scheme, level)}"
    return tally.scores(description, copied=copied)


def score_same_text(
    gold: Iterable[Sentence], predicted: Iterable[Sentence], *, scheme: Scheme, level: TagLevel
) -> Scores:
    """Score cleaned sentences that may be cut differently, but have the same characters.

    As in UD's scorer, offsets count the characters of the tokens, without any spaces.
    """
    scheme.check_level(level)
    sides = [[one for one in side if one.words] for side in (gold, predicted)]
    if not all(sides):
        raise RamuraError("there are no sentences to score")
    for spell in (str, scheme.spelling.plain):
        (text, truths), (other_text, answers) = (_placed(side, spell) for side in sides)
        if text == other_text:
            scores = score_raw(truths, answers, scheme=scheme, level=level)
            check_for_copies(scores, truths[0], answers[0])
            return scores
    at = sum(takewhile(bool, map(str.__eq__, text, other_text)))
    truth, answer = (_sentence_at(side, at) for side in (truths, answers))
    here, there = (repr(t[at : at + 20]) if t[at:] else "nothing more" for t in (other_text, text))
    raise answer.source.error(
        f"the text differs from the gold one ({truth.source}) after {text[max(0, at - 20) : at]!r}"
        f": it has {here} where gold has {there} (spaces are ignored)"
    )


def _placed(
    sentences: Iterable[Sentence], spell: Callable[[str], str]
) -> tuple[str, list[Sentence]]:
    """The characters of the tokens, and the sentences with offsets into them."""

    def letters(word: str) -> str:
        return "".join(spell(word).split()) or "\ufffd"

    parts, placed, at = [], [], 0
    for sentence in sentences:
        forms = list(map(letters, sentence.words))
        # The words of a multiword token share its offsets, unless they are its exact parts.
        fused = [
            token
            for token in sentence.multiwords
            if letters(token.form) != "".join(forms[token.start : token.end])
        ]
        for form, start, end in fused:
            forms[start:end] = [letters(form)] + [""] * (end - start - 1)
        offsets: list[Span] = list(pairwise(accumulate(map(len, forms), initial=at)))
        for _, start, end in fused:
            offsets[start:end] = [offsets[start]] * (end - start)
        placed.append(replace(sentence, offsets=tuple(offsets)))
        parts += forms
        at = offsets[-1][1]
    return "".join(parts), placed


def _sentence_at(sentences: Sequence[Sentence], offset: int) -> Sentence:
    starts = [one.offsets[0][0] for one in sentences if one.offsets]
    return sentences[bisect_right(starts, offset) - 1]
