"""A constituency tree over the words, from a score for each labelled span."""

import logging
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from ramura.data.schemes.scheme import Scheme, TagLevel
from ramura.data.sentence import Sentence
from ramura.data.tree import Bracket, Chain, Tree
from ramura.support.errors import UsageError
from ramura.tasks.base.prediction import Draft, Logits, Request
from ramura.tasks.base.task import MAX_PARSE_WORDS, Augmentation, WordTask, union
from ramura.tasks.constituency import decoding, function_tags
from ramura.tasks.constituency.function_tags import Function
from ramura.tasks.constituency.options import ConstituencyOptions
from ramura.tasks.constituency.swaps import PhraseSwaps
from ramura.tasks.structs.layout import LabelledSpan

if TYPE_CHECKING:
    from ramura.tasks.base.head import Head

log = logging.getLogger(__name__)

FLAT = "FLAT"


class Target(NamedTuple):
    spans: list[LabelledSpan]
    functions: list[LabelledSpan]
    """A word's function tag is on a span of one word."""


class Constituency(WordTask):
    name, head_name = "constituency", "spans"
    main_figure, shape_keys = "f1", ("span_head",)

    options: ConstituencyOptions
    chains: tuple[Chain, ...]
    """The labels of spans. A unary chain, outermost first, is one label."""
    functions: tuple[Function, ...] = ()
    """Labels and tags that take function tags, with each ending that they had in training."""

    @classmethod
    def prepare_gold(
        cls, cleaned: Sentence, raw: Sentence, scheme: Scheme, level: TagLevel, options: Any
    ) -> Sentence:
        if not (cleaned.tree and options.function_loss_weight):
            return cleaned
        return function_tags.attach(cleaned, function_tags.function_tags(raw, scheme, level))

    @classmethod
    def learn(
        cls,
        sentences: Sequence[Sentence],
        scheme: Scheme,
        options: ConstituencyOptions,
        teacher: Self | None,
    ) -> Self | None:
        trees = [set(one.tree.chains().values()) for one in sentences if one.tree]
        chains = teacher.chains if teacher else tuple(sorted(set().union(*trees)))
        if not (chains and options.parse):
            return None
        if unknown := sum(not own.issubset(chains) for own in trees) if teacher else 0:
            log.warning("left out %d gold trees with a label that the teacher lacks", unknown)
        return cls(options=options, chains=chains, functions=function_tags.inventory(sentences))

    @property
    def layers(self) -> tuple[str, ...]:
        return ("tree",)

    def labels(self) -> object:
        return self.chains

    def extended(self, new: Self) -> Self:
        # A label that gains its first function tag must still be able to go without.
        plain = (one._replace(ending="") for one in new.functions)
        chains, functions = (
            union(self.chains, new.chains),
            union(self.functions, (*new.functions, *plain)),
        )
        return type(self)(options=new.options, chains=chains, functions=functions)

    def make_head(self, width: int, hidden: int) -> "Head":
        from ramura.tasks.constituency.head import SpanHead

        return SpanHead(width, hidden, len(self.chains), self.functions, self.options)

    def fingerprint(self, sentence: Sentence, scheme: Scheme) -> list[Any]:
        return [function_tags.attached(sentence)] if self.functions else []

    @cached_property
    def _indices(self) -> dict[Any, int]:
        return {one: i for labels in (self.chains, self.functions) for i, one in enumerate(labels)}

    def target(self, sentence: Sentence) -> Target | None:
        known, gold = self._indices, function_tags.attached(sentence)
        if not sentence.tree or (chains := sentence.tree.chains()).values() - known.keys():
            return None
        return Target(
            [(*span, known[chain]) for span, chain in chains.items()],
            [(start, end, known[one]) for start, end, one in gold if one in known],
        )

    def can_score(self, sentence: Sentence) -> bool:
        return sentence.tree is not None

    def augmentation(self, sentences: Sequence[Sentence]) -> Augmentation | None:
        share = self.options.phrase_swaps
        swaps = share and PhraseSwaps(sentences, self.target)
        return Augmentation(share, swaps, "phrase_swaps") if swaps else None

    @classmethod
    def check(cls, learnt: Self | None, request: Request) -> None:
        if request.function_tags and not (learnt and learnt.functions):
            raise UsageError(
                "this model has not learnt function tags. It needs trees that have them, a scheme "
                "that cuts them from labels, and a function_loss_weight above 0"
            )

    def decode(self, logits: Logits, request: Request) -> decoding.Parse:
        scorer = partial(logits, "spans")
        parse = decoding.Parse(decoding.best_tree(scorer, logits.length))
        if request.confidence:
            arguments = scorer, logits.length, parse.spans, self.chains, self.calibration
            parse = parse._replace(confidence=decoding.calibrated_probabilities(*arguments))
        if request.function_tags:
            scorer = partial(logits.first(), "functions")
            scores = function_tags.span_scores(scorer, parse.spans, logits.length)
            parse = parse._replace(function_scores=scores)
        return parse

    def annotate(self, prediction: decoding.Parse | None, draft: Draft) -> None:
        sentence = draft.sentence
        wrapper = sentence.tree.wrapper if sentence.tree else "TOP"
        spans, confidence, function_scores = prediction or decoding.Parse([])
        tree = Tree.of_chains(spans, self.chains, wrapper)
        if len(sentence.words) > MAX_PARSE_WORDS:
            log.warning(
                "%s: %d words are more than the %d that can be parsed; the sentence is tagged, and "
                "gets a flat tree labelled %s",
                *(sentence.source, len(sentence.words), MAX_PARSE_WORDS, FLAT),
            )
            tree, confidence = Tree((Bracket(FLAT, 0, len(sentence.words)),), wrapper), (0.0, [0.0])
        if function_scores:
            tree = function_tags.mark(tree, draft.tags, self.functions, function_scores)
        draft.layers["tree"] = tree
        if confidence:
            draft.probability, draft.probabilities["tree"] = confidence[0], tuple(confidence[1])

    def calibrate(self, dev: Sequence[tuple[Sentence, Logits]]) -> dict[str, float]:
        trees = [(one.tree, partial(own, "spans"), own.length) for one, own in dev if one.tree]
        return decoding.calibrate(trees, self.chains)


TASK = Constituency
