"""A constituency tree over the words, from a score for each labelled span."""

import logging
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from ramura.data.schemes.scheme import Scheme, TagLevel
from ramura.data.sentence import Sentence
from ramura.data.tree import Bracket, Chain, Tree
from ramura.support.errors import UsageError
from ramura.tasks.base.arrays import on_host
from ramura.tasks.base.drafts import Drafts
from ramura.tasks.base.prediction import Logits, Request
from ramura.tasks.base.task import (
    MAX_PARSE_WORDS,
    Augmentation,
    Decoded,
    GivenProbabilities,
    WordTask,
    union,
)
from ramura.tasks.constituency import decoding, function_tags, kept
from ramura.tasks.constituency.function_tags import Function
from ramura.tasks.constituency.options import ConstituencyOptions
from ramura.tasks.constituency.swaps import PhraseSwaps
from ramura.tasks.structs.layout import LabelledSpan, SpanLayout, span_count

if TYPE_CHECKING:
    from ramura.tasks.base.head import Head

log = logging.getLogger(__name__)

FLAT = "FLAT"
# Calibration holds span scores in memory, and uses only as many dev trees as have this many.
_MOST_SCORES = 40_000_000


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
        options = new.options
        if not new.functions:  # Trees with no function tags must not teach that there are none.
            options = options.model_copy(update={"function_loss_weight": 0.0})
        return type(self)(options=options, chains=chains, functions=functions)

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

    def _chart(self, logits: Logits) -> decoding.Chart:
        return decoding.Chart(partial(logits, "spans"), logits.lengths, self.chains)

    def decode(self, logits: Logits, drafts: Drafts) -> None:
        request, chart, sentences = drafts.request, self._chart(logits), drafts.sentences
        given = [one.tree or Tree() for one in sentences] if request.keep else []
        heat = self.calibration.get("temperature", 1) if request.confidence else None
        found = zip(chart.decode(given, heat), sentences, strict=True)
        trees: Iterable[Tree] = (
            Tree.of_chains(spans, self.chains, _wrapper(one)) for spans, one in found
        )
        if request.keep:
            trees = map(kept.completed, sentences, trees)
        if request.confidence:
            trees = list(trees)
            wholes, brackets = decoding.calibrated_probabilities(chart, trees, self.calibration)
            if request.keep:
                wholes, brackets = zip(
                    *map(kept.certain, sentences, trees, wholes, brackets), strict=True
                )
            drafts.probabilities["tree"] = brackets
            # A tree is no likelier than any of its brackets.
            drafts.wholes = [
                min([whole, *own]) for whole, own in zip(wholes, brackets, strict=True)
            ]
        if request.function_tags:
            trees = self._with_functions(logits, list(trees), drafts)
        drafts.structures["tree"] = trees

    def _with_functions(self, logits: Logits, trees: list[Tree], drafts: Drafts) -> Iterable[Tree]:
        scorer, tags = partial(logits.first(), "functions"), drafts.values.get("xpos", [])
        marked, tags = function_tags.mark(scorer, self.functions, trees, tags, drafts.lengths)
        if tags:
            drafts.write("xpos", tags)
        return (
            map(kept.relabelled, drafts.sentences, trees, marked) if drafts.request.keep else marked
        )

    def leave_unparsed(self, drafts: Drafts) -> None:
        (sentence,) = drafts.sentences
        tree, share = Tree((), _wrapper(sentence)), 1.0
        if drafts.request.keep and sentence.tree and sentence.tree.brackets:
            tree = sentence.tree
        elif sentence.words:
            log.warning(
                "%s: %d words are more than the %d that can be parsed; the sentence is tagged, and "
                "gets a flat tree labelled %s",
                *(sentence.source, len(sentence.words), MAX_PARSE_WORDS, FLAT),
            )
            tree, share = Tree((Bracket(FLAT, 0, len(sentence.words)),), tree.wrapper), 0.0
        drafts.structures["tree"], drafts.wholes = [tree], [share]
        drafts.probabilities["tree"] = [(share,) * len(tree.brackets)]

    def given_probabilities(self, logits: Logits, drafts: Drafts) -> GivenProbabilities:
        chart, trees = self._chart(logits), [one.tree or Tree() for one in drafts.sentences]
        chart.weigh(self.calibration.get("temperature", 1))
        return {"tree": decoding.calibrated_probabilities(chart, trees, self.calibration)[1]}

    def scored_trees(self, dev: Decoded) -> list[decoding.ScoredTree]:
        """A sample of dev's trees that fits in memory."""
        golds = [
            (logits, number, one.tree)
            for logits, drafts in dev
            for number, one in enumerate(drafts.sentences)
            if one.tree
        ]
        scored, room = [], _MOST_SCORES
        for logits, number, tree in Random(0).sample(golds, len(golds)):
            length = logits.lengths[number]
            if (size := span_count(length) * len(self.chains)) <= room:
                room, spans = room - size, SpanLayout.of([length])
                scores = logits("spans", spans.sentence + number, spans.start, spans.end)
                scored.append((tree, on_host(scores), length))
        return scored

    def calibrate(self, dev: Decoded) -> dict[str, float]:
        scored = self.scored_trees(dev)
        return decoding.calibrate(scored, self.chains) if scored else {}


def _wrapper(sentence: Sentence) -> str | None:
    return sentence.tree.wrapper if sentence.tree else "TOP"


TASK = Constituency
