"""A labelled dependency tree with one root, which may be non-projective."""

import logging
import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from ramura.data.dependencies import ROOT, Dependencies
from ramura.data.layers import NO_TAG
from ramura.data.schemes.scheme import Scheme
from ramura.data.sentence import Sentence
from ramura.support.settings import Amount, Settings
from ramura.tasks.base.calibration import fit_odds, fit_temperature, rescaled, softmax
from ramura.tasks.base.prediction import Draft, Logits, Request
from ramura.tasks.base.task import IGNORED, MAX_PARSE_WORDS, WordTask, union

if TYPE_CHECKING:
    from ramura.tasks.base.head import Head

log = logging.getLogger(__name__)

# UD's relation for a dependency that cannot be told more precisely.
UNSPECIFIED = "dep"
_IMPOSSIBLE = -1e4


class DependencyOptions(Settings):
    dependency_loss_weight: Amount = 10.0


class Arcs(NamedTuple):
    heads: Any
    relations: Any
    head_logits: Any
    relation_logits: Any

    def probabilities(self, temperature: float) -> list[float]:
        """Of each word's head and relation together."""
        words = np.arange(len(self.heads))
        of_head = softmax(self.head_logits / temperature)[0][words, self.heads]
        return (of_head * softmax(self.relation_logits / temperature)[0].max(-1)).tolist()


def _arcs(sentence: Sentence) -> list[tuple[int | None, str]]:
    own = sentence.dependencies
    return list(zip(own.heads, own.relations, strict=True)) if own else []


class DependencyParsing(WordTask):
    """A prediction has the ``Dependencies``, and on request each arc's probability."""

    name, head_name = "dependencies", "arcs"
    main_figure = "las"

    options: DependencyOptions
    relations: tuple[str, ...]
    root_relations: tuple[str, ...]
    """The relations that the root had in training."""
    other_relations: tuple[str, ...]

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
        )

    @property
    def layers(self) -> tuple[str, ...]:
        return ("dependencies",)

    def extended(self, new: Self) -> Self:
        names = ("relations", "root_relations", "other_relations")
        labels: dict[str, Any] = {n: union(getattr(self, n), getattr(new, n)) for n in names}
        return type(self)(options=new.options, **labels)

    def make_head(self, width: int, hidden: int) -> "Head":
        from ramura.tasks.dependencies.head import ArcHead

        return ArcHead(width, hidden, len(self.relations), self.options.dependency_loss_weight)

    def fingerprint(self, sentence: Sentence, scheme: Scheme) -> list[Any]:
        return [_arcs(sentence)]

    def target(self, sentence: Sentence) -> list[tuple[int, int]] | None:
        known = {relation: index for index, relation in enumerate(self.relations)}
        return [
            (IGNORED, IGNORED)
            if head in (None, word)
            else (head or 0, known.get(relation, IGNORED))
            for word, (head, relation) in enumerate(_arcs(sentence), 1)
        ] or None

    @cached_property
    def _penalties(self) -> Any:
        """Row 0 bars the relations that only a root takes, and row 1 those that it never does."""
        kinds = (self.other_relations, self.root_relations)
        return _IMPOSSIBLE * np.array([[r not in own for r in self.relations] for own in kinds])

    def _best_arcs(self, logits: Logits) -> Arcs:
        from ramura.tasks.structs.spanning import best_heads  # numba is slow to import.

        scores, words = logits("arcs")[:-1, :-1], np.arange(1, logits.length + 1)
        heads = best_heads(scores)
        relations = logits("relations", words, heads) + self._penalties[(heads == ROOT).astype(int)]
        head_logits = scores[1:].copy()
        head_logits[words - 1, words] = _IMPOSSIBLE
        return Arcs(heads, relations.argmax(-1), head_logits, relations)

    def _named(self, arcs: Arcs) -> Dependencies:
        relations = map(self.relations.__getitem__, arcs.relations.tolist())
        return Dependencies(arcs.heads.tolist(), tuple(relations))

    def decode(self, logits: Logits, request: Request) -> tuple[Dependencies, list[float]]:
        arcs, value = self._best_arcs(logits), self.calibration.get
        if not request.confidence:
            return self._named(arcs), []
        shares = arcs.probabilities(value("temperature", 1))
        return self._named(arcs), rescaled(shares, value("slope", 1), value("shift", 0))

    def annotate(self, prediction: tuple[Dependencies, list[float]] | None, draft: Draft) -> None:
        draft.layers["dependencies"], shares = prediction or self._flat(draft.sentence)
        draft.probabilities["dependencies"] = tuple(shares)
        if "tree" not in draft.layers:
            draft.probability = math.prod(shares, start=1.0)

    def _flat(self, sentence: Sentence) -> tuple[Dependencies, list[float]]:
        if not (length := len(sentence.words)):
            return Dependencies((), ()), []
        log.warning(
            "%s: %d words are more than the %d that can be parsed; every word depends on the "
            "first, with the relation %s",
            *(sentence.source, length, MAX_PARSE_WORDS, UNSPECIFIED),
        )
        root = (*self.root_relations, "root")[0]
        heads, relations = (ROOT, *[1] * (length - 1)), (root, *[UNSPECIFIED] * (length - 1))
        return Dependencies(heads, relations), [0.0] * length

    def calibrate(self, dev: Sequence[tuple[Sentence, Logits]]) -> dict[str, float]:
        """A temperature, then Platt scaling."""
        parses = [(self._best_arcs(logits), _arcs(one)) for one, logits in dev if one.dependencies]
        annotated, right = [], []
        for arcs, gold in parses:
            found = self._named(arcs)
            for (head, relation), *own in zip(gold, found.heads, found.relations, strict=True):
                annotated.append(head is not None)
                right += [] if head is None else [own == [head, relation]]

        def probabilities(temperature: float) -> Any:
            shares = [share for arcs, _ in parses for share in arcs.probabilities(temperature)]
            return np.array(shares)[np.array(annotated, bool)]

        temperature = fit_temperature(probabilities, right)
        slope, shift = fit_odds(probabilities(temperature), right)
        return {"temperature": temperature, "slope": slope, "shift": shift}


TASK = DependencyParsing
