"""The counts for one sentence."""

from collections import Counter
from dataclasses import dataclass

from ramura.document.sentence import Sentence, is_tagged
from ramura.document.tree import Bracket, Tree
from ramura.schemes.scheme import Spelling, cut
from ramura.scoring.convention import Convention


@dataclass(frozen=True)
class SentenceCounts:
    """Brackets are multisets: a label repeated on a span must be predicted as often."""

    length: int
    gold: Counter[Bracket]
    predicted: Counter[Bracket]
    matched: Counter[Bracket]
    crossing: int
    tags: dict[str, tuple[int, int]]
    """For each gold column, how many tags are right and how many there are."""


def count_sentence(
    gold: Sentence, predicted: Sentence, *, number: int, convention: Convention, spelling: Spelling
) -> SentenceCounts:
    gold_tags = gold.main_tags()
    gold_kept = [tag not in convention.deleted for tag in gold_tags]
    predicted_kept = _align(gold, gold_kept, predicted, number, convention, spelling)
    gold_brackets = _brackets(gold.tree, gold_kept, convention)
    predicted_brackets = _brackets(predicted.tree, predicted_kept, convention)
    tags = {}
    for column, column_tags in gold.tags.items():
        answers = (
            t for t, keep in zip(predicted.column(column), predicted_kept, strict=True) if keep
        )
        truths = (t for t, keep in zip(column_tags, gold_kept, strict=True) if keep)
        right = [
            convention.label(truth) == convention.label(answer)
            for truth, answer in zip(truths, answers, strict=True)
            if is_tagged(column, truth)
        ]
        tags[column] = sum(right), len(right)
    return SentenceCounts(
        length=sum(tag not in convention.deleted_for_length for tag in gold_tags),
        gold=gold_brackets,
        predicted=predicted_brackets,
        matched=gold_brackets & predicted_brackets,
        crossing=count_crossing(gold_brackets, predicted_brackets),
        tags=tags,
    )


def _align(
    gold: Sentence,
    gold_kept: list[bool],
    predicted: Sentence,
    number: int,
    convention: Convention,
    spelling: Spelling,
) -> list[bool]:
    """Which predicted words stay. The gold tags decide, so no sentence has to be skipped.

    Words under a deleted tag, such as null elements, may be absent from either side.
    """
    if gold.words == predicted.words:
        return gold_kept
    truths, answers = (
        [spelling.plain(convention.equal_words.get(word, word)) for word in sentence.words]
        for sentence in (gold, predicted)
    )
    answer_tags = predicted.main_tags()
    kept: list[bool] = []
    at = 0
    while at < len(truths) or len(kept) < len(answers):
        truth = truths[at] if at < len(truths) else None
        answer = answers[len(kept)] if len(kept) < len(answers) else None
        if truth == answer:
            kept.append(gold_kept[at])
            at += 1
        elif truth is not None and not gold_kept[at]:
            at += 1
        elif answer is not None and answer_tags[len(kept)] in convention.deleted:
            kept.append(False)
        else:
            here, there = ("no more words" if w is None else f"{w!r:.60}" for w in (answer, truth))
            raise predicted.source.error(
                f"sentence {number} differs from the gold one ({gold.source}) at word "
                f"{len(kept) + 1}: it has {here} where gold has {there}"
            )
    return kept


def _brackets(tree: Tree | None, kept: list[bool], convention: Convention) -> Counter[Bracket]:
    if tree is None:
        return Counter()
    if convention.file is None:
        return Counter(tree.brackets)
    wrapper = () if tree.wrapper is None or not kept else (Bracket(tree.wrapper, 0, len(kept)),)
    brackets: Counter[Bracket] = Counter()
    for label, start, end in Tree(wrapper + tree.brackets).keep_words(kept).brackets:
        label = cut(label, "-=")
        if label not in convention.deleted:
            brackets[
                Bracket(convention.label(label) if convention.labelled else "*", start, end)
            ] += 1
    return brackets


def count_crossing(gold: Counter[Bracket], predicted: Counter[Bracket]) -> int:
    """How many predicted brackets overlap a gold one without either holding the other."""
    spans = {(start, end) for _, start, end in gold}
    return sum(
        count
        for (_, start, end), count in predicted.items()
        if (start, end) not in spans
        and any(left < start < right < end or start < left < end < right for left, right in spans)
    )
