"""Signs that a scheme is the wrong one for a treebank."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from ramura.document.sentence import NO_TAG, Sentence, Source
from ramura.schemes.scheme import Scheme, built_in_schemes, matches

_SAMPLE = 2_000
_NULL_LIKE = re.compile(r"\*[A-Z0-9?]+\*(-\d+)?|\*-\d+")
_FUNCTION_TAG = re.compile(r"[^-=]+[-=].+")
_HEAD_MARK = re.compile(r".+-H(-\d+)?")
_SIGNS = {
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
    """Watches the first sentences that a scheme has cleaned for what it left behind."""

    def __init__(self, scheme: Scheme) -> None:
        self._scheme = scheme
        self._seen = 0
        self._examples: dict[str, tuple[Source, str]] = {}
        self._tags: dict[str, Counter[str]] = {}

    def see(self, sentence: Sentence) -> None:
        self._seen += 1
        if self._seen > _SAMPLE:
            return
        for column, tags in sentence.tags.items():
            self._tags.setdefault(column, Counter()).update(tags)
        if sentence.tree is None:
            return
        for sign, pattern, texts in (
            ("null", _NULL_LIKE, sentence.words),
            ("function", _FUNCTION_TAG, [bracket.label for bracket in sentence.tree.brackets]),
            ("head", _HEAD_MARK, sentence.column("xpos")),
        ):
            if sign not in self._examples and (found := next(filter(pattern.fullmatch, texts), "")):
                self._examples[sign] = sentence.source, found

    def doubts(self) -> Iterator[str]:
        advice = f"the scheme '{self._scheme.name}' may not fit this data"
        unknown_tags = self._tags and self._known_share(self._scheme) < 0.15
        if not self._examples and not unknown_tags:
            return
        best = max(built_in_schemes(), key=self._known_share)
        if self._known_share(best) > self._known_share(self._scheme) + 0.15:
            advice += f"; try --scheme {best.name}"
        else:
            advice += "; choose or write another with --scheme"
        for sign, (source, example) in self._examples.items():
            yield f"{source}: {_SIGNS[sign]}, such as '{example}': {advice}"
        if not self._examples and self._seen >= 20:
            yield f"few {self._scheme.class_column} tags are content or punctuation tags: {advice}"

    def _known_share(self, scheme: Scheme) -> float:
        """How well a scheme knows the tags: the share of content words, if it finds punctuation."""
        tags = self._tags.get(scheme.class_column, Counter())
        classes: Counter[str] = Counter()
        for tag, count in tags.items():
            base = tag.removesuffix("-H")
            if tag != NO_TAG and not matches(scheme.null_tags, tag):
                classes[scheme.word_class(base)] += count
        share = classes["content"] / max(1, classes.total())
        return share if classes["punctuation"] else share / 2
