"""A labelled dependency tree with one root, which may be non-projective."""

import logging
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import Field

from ramura.data.dependencies import ROOT, Dependencies, tree_fault
from ramura.data.layers import NO_TAG
from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.support.settings import Amount, Settings, Share
from ramura.tasks.base.arrays import probabilities_of
from ramura.tasks.base.calibration import fit_odds, fit_temperature, rescaled
from ramura.tasks.base.drafts import Drafts
from ramura.tasks.base.prediction import Logits
from ramura.tasks.base.task import (
    IGNORED,
    MAX_PARSE_WORDS,
    Augmentation,
    Decoded,
    GivenProbabilities,
    WordTask,
    union,
)
from ramura.tasks.dependencies import occurrences
from ramura.tasks.dependencies.decoding import IMPOSSIBLE, Arcs, Decoder
from ramura.tasks.dependencies.swaps import SubtreeSwaps
from ramura.tasks.structs.layout import Indices

if TYPE_CHECKING:
    from ramura.tasks.base.head import Head

log = logging.getLogger(__name__)

# UD's relation for a dependency that cannot be told more precisely.
UNSPECIFIED = "dep"


class DependencyOptions(Settings):
    dependency_loss_weight: Amount = 10.0
    constrain: bool = True
    arc_feature_dropout: Share = 0.0
    subtree_swaps: Annotated[float, Field(ge=0, le=1)] = 0.0


def _arcs(sentence: Sentence) -> list[tuple[int | None, str]]:
    own = sentence.dependencies
    return list(zip(own.heads, own.relations, strict=True)) if own else []


def _given_arcs(drafts: Drafts) -> list[tuple[int | None, str]]:
    """The head and relation of each word of a batch, as the input has them."""
    return [
        arc for one in drafts.sentences for arc in _arcs(one) or [(None, NO_TAG)] * len(one.words)
    ]


def _check_kept(sentence: Sentence) -> None:
    if sentence.dependencies and (fault := tree_fault(sentence.dependencies.heads)):
        raise sentence.source.error(f"the heads cannot be kept: {fault[1]}")


def _probabilities(
    arcs: Arcs, heads: Indices, relations: Indices
) -> Callable[[float], tuple[Any, Any]]:
    """From a temperature to the probabilities of these heads, and of these relations to them."""
    scores = arcs.relation_scores(arcs.words, heads.clip(min=0))
    return lambda heat: (
        probabilities_of(heads, arcs.head_scores, heat),
        probabilities_of(relations, scores, heat),
    )


class DependencyParsing(WordTask):
    name, head_name = "dependencies", "arcs"
    main_figure, decoding_rank = "las", 1

    options: DependencyOptions
    relations: tuple[str, ...]
    root_relations: tuple[str, ...]
    """The relations that the root had in training."""
    other_relations: tuple[str, ...]
    counts: occurrences.Counts = Field(default={})
    """Where each relation occurred in training. With none, nothing is barred."""

    @classmethod
    def learn(
        cls, sentences: Sequence[Sentence], scheme: Scheme, options: Any, teacher: Self | None
    ) -> Self | None:
        if not options.dependency_loss_weight:
            return None
        if teacher:
            return teacher.model_copy(update={"options": options, "calibration": {}})
        seen = {(h == ROOT, r) for one in sentences for h, r in _arcs(one) if h is not None}
        labelled = {pair for pair in seen if pair[1] != NO_TAG} or seen
        if not labelled:
            return None
        return cls(
            options=options,
            relations=tuple(sorted({relation for _, relation in labelled})),
            root_relations=tuple(sorted(relation for root, relation in labelled if root)),
            other_relations=tuple(sorted(relation for root, relation in labelled if not root)),
            counts=occurrences.count(sentences) if options.constrain else {},
        )

    @property
    def layers(self) -> tuple[str, ...]:
        return ("dependencies",)

    def labels(self) -> object:
        return self.relations, self.root_relations, self.other_relations

    def extended(self, new: Self) -> Self:
        names = ("relations", "root_relations", "other_relations")
        # A treebank with heads alone adds no relation.
        more = {name: [one for one in getattr(new, name) if one != NO_TAG] for name in names}
        labels: dict[str, Any] = {name: union(getattr(self, name), more[name]) for name in names}
        # Where an unconstrained model has seen its relations is not known.
        constrained = self.counts and new.options.constrain
        counts = occurrences.added(self.counts, new.counts) if constrained else {}
        return type(self)(options=new.options, counts=counts, **labels)

    def make_head(self, width: int, hidden: int) -> "Head":
        from ramura.tasks.dependencies.head import ArcHead

        weight, dropout = self.options.dependency_loss_weight, self.options.arc_feature_dropout
        return ArcHead(width, hidden, len(self.relations), weight, dropout)

    def fingerprint(self, sentence: Sentence, scheme: Scheme) -> list[Any]:
        return [_arcs(sentence)]

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {relation: index for index, relation in enumerate(self.relations)}

    def target(self, sentence: Sentence) -> list[tuple[int, int]] | None:
        return [
            (IGNORED, IGNORED)
            if head in (None, word)
            else (head or 0, self._indices.get(relation, IGNORED))
            for word, (head, relation) in enumerate(_arcs(sentence), 1)
        ] or None

    def augmentation(self, sentences: Sequence[Sentence]) -> Augmentation | None:
        share = self.options.subtree_swaps
        return Augmentation(share, SubtreeSwaps(sentences), "subtree_swaps") if share else None

    @cached_property
    def _penalties(self) -> Any:
        """Row 0 bars the relations that only a root takes, and row 1 those that it never does."""
        kinds = (self.other_relations, self.root_relations)
        barred = [[relation not in own for relation in self.relations] for own in kinds]
        return IMPOSSIBLE * np.array(barred, np.float32)

    @cached_property
    def _constraints(self) -> occurrences.Constraints:
        return occurrences.Constraints(self.counts, self.relations)

    def _numbered(self, arcs: Sequence[tuple[int | None, str]]) -> tuple[Indices, Indices]:
        """Heads and relations, with -1 for a blank or for a relation that the model lacks."""
        heads = [-1 if head is None else head for head, _ in arcs]
        return np.array(heads), np.array([self._indices.get(relation, -1) for _, relation in arcs])

    def _rescaled(self, shares: Any) -> list[float]:
        return rescaled(shares, self.calibration.get("slope", 1), self.calibration.get("shift", 0))

    def decode(self, logits: Logits, drafts: Drafts) -> None:
        arcs, given = Arcs(logits, self._penalties), []
        if drafts.request.keep:
            for one in drafts.sentences:
                _check_kept(one)
            given = _given_arcs(drafts)
        found = Decoder(arcs, self._numbered(given) if given else None)
        if self.counts:
            found.repair(self._constraints, drafts)
        relations = list(map(self.relations.__getitem__, found.relations.tolist()))
        if given:
            relations = [
                new if old == NO_TAG else old
                for (_, old), new in zip(given, relations, strict=True)
            ]
        trees = list(map(Dependencies, *map(drafts.by_sentence, (found.heads.tolist(), relations))))
        if given:  # The very object that was given keeps its enhanced graph.
            both = zip(drafts.sentences, trees, strict=True)
            trees = [one.dependencies if one.dependencies == new else new for one, new in both]
        drafts.structures["dependencies"] = trees
        if drafts.request.confidence:
            shares = drafts.by_sentence(self._confidence(arcs, found, given))
            drafts.probabilities["dependencies"] = shares
            drafts.wholes = list(map(math.prod, shares))

    def _confidence(
        self, arcs: Arcs, found: Decoder, kept: Sequence[tuple[int | None, str]]
    ) -> list[float]:
        """The probability of each word's head and relation together. What was kept is certain."""
        heat = self.calibration.get("temperature", 1)
        of_heads, of_relations = _probabilities(arcs, found.heads, found.relations)(heat)
        if not kept:
            return self._rescaled(of_heads * of_relations)
        has_head = np.array([head is not None for head, _ in kept])
        has_relation = np.array([relation != NO_TAG for _, relation in kept])
        of_heads[has_head], of_relations[has_relation] = 1, 1
        return np.where(
            has_head & has_relation, 1, self._rescaled(of_heads * of_relations)
        ).tolist()

    def leave_unparsed(self, drafts: Drafts) -> None:
        (sentence,) = drafts.sentences
        given: list[tuple[int | None, str]] = [(None, NO_TAG)] * len(sentence.words)
        if drafts.request.keep:
            _check_kept(sentence)
            given = _given_arcs(drafts)
        blanks = [word for word, (head, _) in enumerate(given, 1) if head is None]
        if blanks:
            log.warning(
                "%s: %d words are more than the %d that can be parsed; every word with no head "
                "depends on one root, with the relation %s",
                *(sentence.source, len(given), MAX_PARSE_WORDS, UNSPECIFIED),
            )
        root = [*(word for word, (head, _) in enumerate(given, 1) if head == ROOT), *blanks, 0][0]
        heads, relations = [], []
        for word, (head, relation) in enumerate(given, 1):
            flat = (
                (ROOT, (*self.root_relations, "root")[0]) if word == root else (root, UNSPECIFIED)
            )
            heads.append(flat[0] if head is None else head)
            relations.append(flat[1] if relation == NO_TAG else relation)
        shares = tuple(float(head is not None and name != NO_TAG) for head, name in given)
        drafts.structures["dependencies"] = [Dependencies(tuple(heads), tuple(relations))]
        drafts.probabilities["dependencies"], drafts.wholes = (
            [shares],
            [math.prod(shares, start=1.0)],
        )

    def given_probabilities(self, logits: Logits, drafts: Drafts) -> GivenProbabilities:
        """Of each head and relation together, and under ``heads`` of each head alone."""
        given, heat = _given_arcs(drafts), self.calibration.get("temperature", 1)
        heads, relations = self._numbered(given)
        of_heads, of_relations = _probabilities(Arcs(logits, self._penalties), heads, relations)(
            heat
        )
        of_relations[[relation == NO_TAG for _, relation in given]] = 1
        return {
            name: drafts.judgements(
                "dependencies",
                [
                    None if head < 0 else p
                    for head, p in zip(heads, self._rescaled(shares), strict=True)
                ],
            )
            for name, shares in (("dependencies", of_heads * of_relations), ("heads", of_heads))
        }

    def calibrate(self, dev: Decoded) -> dict[str, float]:
        """A temperature, then Platt scaling."""
        batches, annotated, right = [], [], []
        for logits, drafts in dev:
            trees: Any = drafts.structures["dependencies"]
            found = [arc for one in trees for arc in zip(one.heads, one.relations, strict=True)]
            batches.append(_probabilities(Arcs(logits, self._penalties), *self._numbered(found)))
            given = _given_arcs(drafts)
            annotated += [head is not None for head, _ in given]
            right += [
                own == gold for own, gold in zip(found, given, strict=True) if gold[0] is not None
            ]

        def probabilities(temperature: float) -> Any:
            return np.concatenate([np.multiply(*one(temperature)) for one in batches])[annotated]

        temperature = fit_temperature(probabilities, right)
        slope, shift = fit_odds(probabilities(temperature), right)
        return {"temperature": temperature, "slope": slope, "shift": shift}


TASK = DependencyParsing
