"""A treebank's function tags, kept beside its cleaned sentences."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ramura.document.sentence import Sentence
from ramura.schemes.scheme import Scheme, TagLevel
from ramura.structs.layout import LabelledSpan
from ramura.tasks.constituency.function_tags import Function, function_tags

_KEY = "function tags"


def with_endings(sentence: Sentence, raw: Sentence, scheme: Scheme, level: TagLevel) -> Sentence:
    return replace(sentence, extras={**sentence.extras, _KEY: function_tags(raw, scheme, level)})


def endings(sentence: Sentence) -> Sequence[tuple[int, int, Function]]:
    return sentence.extras.get(_KEY, ())


def known_functions(sentences: Iterable[Sentence]) -> tuple[Function, ...]:
    seen = {function for one in sentences for _, _, function in endings(one)}
    marked = {one.bearer for one in seen if one.ending}
    return tuple(sorted(one for one in seen if one.bearer in marked))


def gold_functions(sentence: Sentence, known: Mapping[Function, int]) -> list[LabelledSpan]:
    return [(start, end, known[one]) for start, end, one in endings(sentence) if one in known]
