"""Edits to the leaves of a tree: removing those that are not words, and taking lemmas from them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from ramura.data.layers import NO_TAG
from ramura.data.sentence import Multiword, Sentence
from ramura.data.tree import Tree


def keep(sentence: Sentence, kept: Sequence[bool]) -> Sentence:
    """The sentence with only the kept leaves. Layers that refer to word numbers are dropped."""
    if all(kept):
        return sentence
    return replace(
        sentence,
        words=tuple(compress(sentence.words, kept)),
        tags={name: tuple(compress(column, kept)) for name, column in sentence.tags.items()},
        tree=sentence.tree and sentence.tree.keep_words(kept),
        lemmas=sentence.lemmas and tuple(compress(sentence.lemmas, kept)),
        dependencies=None,
        multiwords=(),
        offsets=None,
        confidence=None,
    )


def attach_lemmas(
    sentence: Sentence, tree: Tree, is_word: Sequence[bool], is_lemma: Sequence[bool]
) -> Sentence:
    """Give each lemma leaf to the word before it. No leaf is removed.

    ``(no Hundur (lemma hundur))`` is read as a phrase ``no`` over an untagged word and a leaf. That
    phrase becomes the word's tag.
    """
    lemmas = list(sentence.lemmas or [NO_TAG] * len(sentence.words))
    tags, brackets = list(sentence.column("xpos")), dict(enumerate(tree.brackets))
    innermost = {bracket.start: index for index, bracket in brackets.items()}
    word = None
    for at, leaf in enumerate(sentence.words):
        word = at if is_word[at] else word
        if word is not None and is_lemma[at]:
            lemmas[word] = leaf
        if word == at - 1 and tags[word] == NO_TAG and word in innermost:
            tags[word] = brackets.pop(innermost[word]).label
    return replace(
        sentence,
        tags={**sentence.tags, "xpos": tuple(tags)},
        tree=Tree(tuple(brackets.values()), tree.wrapper),
        lemmas=tuple(lemmas),
    )


def _word_and_lemma(leaf: str, separator: str) -> tuple[str, str]:
    """Splits at the separator nearest the middle, since both parts may contain it: ``---``."""
    places = [at for at in range(1, len(leaf) - 1) if leaf[at] == separator]
    if not places:
        return leaf, NO_TAG
    at = min(places, key=lambda at: abs(2 * at + 1 - len(leaf)))
    return leaf[:at], leaf[at + 1 :]


def holds_lemmas(sentence: Sentence, separator: str, has_id: bool) -> bool:
    """Whether the leaves are ``word-lemma`` pairs, and not plain words that may have hyphens.

    A tree with an id comes from a treebank, so it is enough that half of its words are pairs. A
    tree without one may be a prediction: it needs several leaves, all of them pairs, and one whose
    parts are the same, as in ``.-.``.
    """
    if sentence.lemmas is not None or sentence.offsets or sentence.confidence:
        return False
    pairs = [_word_and_lemma(leaf, separator) for leaf in sentence.words]
    split = sum(lemma != NO_TAG for _, lemma in pairs)
    if has_id:
        unsplit = sum(lemma == NO_TAG and word.isalpha() for word, lemma in pairs)
        return split > 0 and split >= unsplit
    return 1 < split == len(pairs) and any(a.casefold() == b.casefold() for a, b in pairs)


def split_lemmas(sentence: Sentence, separator: str) -> Sentence:
    """Divide each ``word-lemma`` leaf. A leaf with no separator has no lemma."""
    words, lemmas = zip(*(_word_and_lemma(leaf, separator) for leaf in sentence.words), strict=True)
    return replace(sentence, words=words, lemmas=lemmas)


def strip_marks(sentence: Sentence, marks: str) -> Sentence:
    """Take the marks off both ends of each word.

    Marks that face each other show where annotators split a written word, so ``Hestur$ $inn``
    also gives the multiword token ``Hesturinn``.
    """
    marked = sentence.words
    words = tuple(word.strip(marks) or word for word in marked)
    if words == marked:
        return sentence
    multiwords, start = [], 0
    for end in range(1, len(words) + 1):
        before, after = marked[end - 1], marked[end] if end < len(words) else ""
        if not (before.endswith(tuple(marks)) and after.startswith(before[-1])):
            if end - start > 1:
                multiwords.append(Multiword("".join(words[start:end]), start, end))
            start = end
    return replace(sentence, words=words, multiwords=tuple(multiwords))
