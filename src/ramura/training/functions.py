"""A treebank's function tags, kept beside its cleaned sentences."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ramura.chart.layout import LabelledSpan
from ramura.corpus.scheme import Scheme
from ramura.corpus.sentence import Sentence
from ramura.corpus.tree import Bracket

_KEY = "function tags"


def with_endings(sentence: Sentence, raw: Sentence, scheme: Scheme) -> Sentence:
    return replace(sentence, extras={**sentence.extras, _KEY: scheme.function_tags(raw)})


def endings(sentence: Sentence) -> Sequence[tuple[Bracket, str]]:
    return sentence.extras.get(_KEY, ())


def known_functions(sentences: Iterable[Sentence]) -> tuple[tuple[str, str], ...]:
    seen = {(bracket.label, ending) for one in sentences for bracket, ending in endings(one)}
    marked = {label for label, ending in seen if ending}
    return tuple(sorted(pair for pair in seen if pair[0] in marked))


def gold_functions(sentence: Sentence, known: Mapping[tuple[str, str], int]) -> list[LabelledSpan]:
    return [
        (start, end, known[label, ending])
        for (label, start, end), ending in endings(sentence)
        if (label, ending) in known
    ]
