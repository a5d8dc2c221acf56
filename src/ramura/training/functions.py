"""A treebank's function tags, kept beside its cleaned sentences."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ramura.chart.layout import LabelledSpan
from ramura.corpus.scheme import Function, Scheme, TagLevel
from ramura.corpus.sentence import Sentence

_KEY = "function tags"


def with_endings(sentence: Sentence, raw: Sentence, scheme: Scheme, level: TagLevel) -> Sentence:
    return replace(sentence, extras={**sentence.extras, _KEY: scheme.function_tags(raw, level)})


def endings(sentence: Sentence) -> Sequence[tuple[int, int, Function]]:
    return sentence.extras.get(_KEY, ())


def known_functions(sentences: Iterable[Sentence]) -> tuple[Function, ...]:
    seen = {function for one in sentences for _, _, function in endings(one)}
    marked = {one.bearer for one in seen if one.ending}
    return tuple(sorted(one for one in seen if one.bearer in marked))


def gold_functions(sentence: Sentence, known: Mapping[Function, int]) -> list[LabelledSpan]:
    return [(start, end, known[one]) for start, end, one in endings(sentence) if one in known]
