"""Signs that a scheme is the wrong one for a treebank."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product

from ramura.data.layers import NO_TAG
from ramura.data.schemes.scheme import Scheme, built_in_schemes, matches
from ramura.data.sentence import Sentence
from ramura.support.errors import Source

_SAMPLE = 2_000
_TREES_TO_TRY = 200
_NULL_LIKE = re.compile(r"\*[A-Z0-9?]+\*(-\d+)?|\*-\d+")
_FUNCTION_TAG = re.compile(r"[^-=]+[-=].+")
_HEAD_MARK = re.compile(r".+-H(-\d+)?")
_SIGNS = {
    "id": "some leaves look like sentence ids",
    "lemma": "some leaves seem to hold lemmas",
    "null": "some leaves look like null elements",
    "function": "some labels still carry function tags",
    "head": "some tags still carry head marks",
}
_JOINED = re.compile(r"[^\W\d_]_[^\W\d_]")


def hides_spaces(sentences: Iterable[Sentence], scheme: Scheme) -> bool:
    """Whether underscores seem to stand for spaces, as in ``cà_phê``, unknown to the scheme."""
    joined = [bool(_JOINED.search(word)) for one in sentences for word in one.words]
    return not scheme.spelling.joiner and sum(joined) > len(joined) / 50


class FitCheck:
    """Looks through the first cleaned sentences for annotation that the scheme did not remove."""

    def __init__(self, scheme: Scheme) -> None:
        self._scheme = scheme
        self._seen = 0
        self._examples: dict[str, tuple[Source, str]] = {}
        self._tags: dict[str, Counter[str]] = {}
        self._trees: list[Sentence] = []

    def see(self, sentence: Sentence) -> None:
        self._seen += 1
        if self._seen > _SAMPLE:
            return
        for column, tags in sentence.tags.items():
            self._tags.setdefault(column, Counter()).update(tags)
        if sentence.tree is None:
            return
        if len(self._trees) < _TREES_TO_TRY and sentence.words:
            self._trees.append(sentence)
        for sign, pattern, texts in (
            ("null", _NULL_LIKE, sentence.words),
            ("function", _FUNCTION_TAG, [bracket.label for bracket in sentence.tree.brackets]),
            ("head", _HEAD_MARK, sentence.column("xpos")),
        ):
            if sign not in self._examples and (found := next(filter(pattern.fullmatch, texts), "")):
                self._examples[sign] = sentence.source, found

    def doubts(self) -> Iterator[str]:
        """A warning for each sign of a wrong scheme, naming a better one if there is one."""
        better = self._scheme_for_leftovers() if self._trees else None
        unknown_tags = self._tags and self._known_share(self._scheme) < 0.15
        if not self._examples and not unknown_tags:
            return
        best = max(built_in_schemes(), key=self._known_share)
        if not better and self._known_share(best) > self._known_share(self._scheme) + 0.15:
            better = best
        advice = f"the scheme '{self._scheme.name}' may not fit this data; " + (
            f"try --scheme {better.name}" if better else "choose or write another with --scheme"
        )
        for sign, (source, example) in self._examples.items():
            yield f"{source}: {_SIGNS[sign]}, such as '{example}': {advice}"
        if not self._examples and self._seen >= 20:
            yield f"few {self._scheme.class_column} tags are content or punctuation tags: {advice}"

    def _scheme_for_leftovers(self) -> Scheme | None:
        """The built-in scheme that finds lemmas, or else ids, among the leaves. Notes examples."""
        schemes = built_in_schemes()
        with_lemmas = [one for one in schemes if one.lemma_tags or one.lemma_separator]
        with_ids = [one for one in schemes if one.id_tags and one not in with_lemmas]
        for sign, find, candidates in (
            ("lemma", _lemma_leaf, with_lemmas),
            ("id", _id_leaf, with_ids + with_lemmas),
        ):
            for scheme, sentence in product(candidates, self._trees):
                if scheme != self._scheme and (leaf := find(sentence, scheme)):
                    self._examples = {sign: (sentence.source, leaf), **self._examples}
                    return scheme
        return None

    def _known_share(self, scheme: Scheme) -> float:
        """The share of tags that the scheme calls content, halved if it finds no punctuation."""
        tags = self._tags.get(scheme.class_column, Counter())
        classes: Counter[str] = Counter()
        for tag, count in tags.items():
            base = tag.removesuffix("-H")
            if tag != NO_TAG and not matches(scheme.null_tags, tag):
                classes[scheme.word_class(base)] += count
        share = classes["content"] / max(1, classes.total())
        return share if classes["punctuation"] else share / 2


def _lemma_leaf(sentence: Sentence, scheme: Scheme) -> str | None:
    """A leaf from which the scheme takes a lemma, if it finds lemmas for several words."""
    found = scheme.keep_real_words(sentence)
    lemmas = [lemma for lemma in found.lemmas or () if lemma != NO_TAG]
    if sentence.lemmas or len(lemmas) < 2:
        return None
    return next(word for word in sentence.words if word.endswith(lemmas[0]))


def _id_leaf(sentence: Sentence, scheme: Scheme) -> str | None:
    """An id that follows the tree. A leaf inside it does not count: NIIVTB tags idioms ``ID``."""
    ends = [bracket.end for bracket in sentence.tree.brackets] if sentence.tree else []
    is_outside = 0 < max(ends, default=0) < len(sentence.words)
    is_id = is_outside and matches(scheme.id_tags, sentence.column("xpos")[-1])
    return sentence.words[-1] if is_id else None
