"""Attachment scores, counted as UD's scorer counts them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ramura.data.dependencies import ROOT
from ramura.data.layers import DEPENDENCIES, FEATURES, LEMMAS, is_filled
from ramura.support.results import Table
from ramura.tasks.base.alignment import Alignment, Side
from ramura.tasks.base.convention import Convention
from ramura.tasks.base.metric import Measures, Metric, Record, label_table
from ramura.tasks.base.metric_counts import BySentence, LabelScore, by_frequency
from ramura.tasks.lemmas.metric import compared_lemmas
from ramura.tasks.tagging.metric import universal_features

_FUNCTION_RELATIONS = frozenset(("aux", "case", "cc", "clf", "cop", "det", "mark"))
_CONTENT_RELATIONS = frozenset(
    "acl advcl advmod amod appos ccomp compound conj csubj dep discourse dislocated expl fixed "  # noqa: SIM905
    "flat goeswith iobj list nmod nsubj nummod obj obl orphan parataxis reparandum root vocative "
    "xcomp".split()
)
_SCORES = ("uas", "las", "clas", "mlas", "blex")
# In place of the number of a gold word.
_ROOT, _UNMATCHED = -1, -2


class _Word(NamedTuple):
    """What is compared of a word. On both sides, words are known by their gold numbers."""

    head: int
    relation: str
    """Without its subtype: ``obl`` for ``obl:agent``."""
    morphology: tuple[str | None, str]
    lemma: str | None
    function_words: list[tuple[int, str, tuple[str | None, str]]]


def _words(
    side: Side, lemmas: Sequence[str | None], gold_number: Callable[[int], int]
) -> list[_Word | None]:
    """Each word, or ``None`` for one that has no head."""
    upos = side.values(lambda one: one.column("upos"))
    features = side.values(lambda one: one.column(FEATURES))
    words: list[_Word | None] = [None] * len(upos)
    function_words: list[list[Any]] = [[] for _ in words]
    for first, sentence in side.numbered():
        if (tree := sentence.dependencies) is None:
            continue
        for at, (head, relation) in enumerate(zip(tree.heads, tree.relations, strict=True), first):
            if head is None:
                continue
            relation = relation.partition(":")[0]
            morphology = upos[at], universal_features(features[at])
            target = _ROOT if head == ROOT else _UNMATCHED
            if ROOT < head <= len(sentence.words):
                target = gold_number(first + head - 1)
                if relation in _FUNCTION_RELATIONS:
                    function_words[first + head - 1].append((gold_number(at), relation, morphology))
            words[at] = _Word(target, relation, morphology, lemmas[at], function_words[at])
    return words


def _right_for(truth: _Word | None, answer: _Word) -> Iterator[str]:
    """The scores under which the answer is right. CLAS follows from LAS by relation."""
    if truth is None or truth.head != answer.head:
        return
    yield "uas"
    if truth.relation != answer.relation:
        return
    yield "las"
    if truth.relation in _CONTENT_RELATIONS:
        if truth.lemma == answer.lemma:
            yield "blex"
        if (truth.morphology, truth.function_words) == (answer.morphology, answer.function_words):
            yield "mlas"


@dataclass
class DependencyScore:
    uas: LabelScore = field(default_factory=LabelScore)
    """The head is right."""
    las: LabelScore = field(default_factory=LabelScore)
    """The head and the relation are right."""
    clas: LabelScore | None = None
    """LAS of content words. ``None`` if the gold relations are not UD's."""
    mlas: LabelScore | None = None
    """As CLAS, with the UPOS, the features and the word's function words right too."""
    blex: LabelScore | None = None
    """As CLAS, with the lemma right too."""
    by_relation: dict[str, LabelScore] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        scores = {name: score.to_dict() for name in _SCORES if (score := getattr(self, name))}
        return scores | {"by_relation": by_frequency(self.by_relation)}


class DependencyMetric(Metric):
    key = "dependencies"

    def __init__(self, convention: Convention) -> None:
        super().__init__(convention)
        self._by_relation: dict[str, LabelScore] = defaultdict(LabelScore)
        self._right = dict.fromkeys(("uas", "las", "mlas", "blex"), 0)
        self._by_sentence: dict[str, BySentence] = {"uas": {}, "las": {}}
        self._raw = False
        self._layers: tuple[set[str], set[str]] = set(), set()

    def add(self, aligned: Alignment) -> None:
        self._raw = aligned.raw
        for layers, side in zip(self._layers, (aligned.gold, aligned.predicted), strict=True):
            for one in side.sentences:
                layers.update(one.tags)
                layers.update(n for n in (LEMMAS, DEPENDENCIES) if is_filled(getattr(one, n)))
        if not any(one.dependencies for one in aligned.gold.sentences):
            return
        matches = aligned.matches
        gold_lemmas, predicted_lemmas = compared_lemmas(aligned)
        truths = _words(aligned.gold, gold_lemmas, lambda at: at)
        answers = _words(
            aligned.predicted, predicted_lemmas, lambda at: matches.get(at, _UNMATCHED)
        )
        gold, predicted = aligned.scored(truths)
        for truth in filter(None, (truths[at] for at in gold)):
            self._by_relation[truth.relation].gold += 1
        attached = []
        right: dict[str, list[int]] = {name: [] for name in self._right}
        for at in predicted:
            if answer := answers[at]:
                attached.append(at)
                passed = list(_right_for(truths[matches[at]], answer)) if at in matches else []
                self._by_relation[answer.relation] += LabelScore(int("las" in passed), 0, 1)
                for name in passed:
                    right[name].append(at)
        self._right.update({name: self._right[name] + len(right[name]) for name in right})
        for name, rows in self._by_sentence.items():
            rows |= aligned.by_sentence(right[name], gold, attached if aligned.raw else None)

    def by_sentence(self) -> Measures:
        return {self.key: self._by_sentence}

    def result(self) -> DependencyScore | None:
        gold_layers, predicted_layers = self._layers
        shared = gold_layers & predicted_layers
        if DEPENDENCIES not in shared:
            return None
        las, clas = LabelScore(), LabelScore()
        for relation, counts in self._by_relation.items():
            las += counts
            if relation in _CONTENT_RELATIONS:
                clas += counts
        if not self._raw:  # Given gold words these are accuracies: a missing head is a wrong one.
            las.predicted = las.gold
        uas = LabelScore(self._right["uas"], las.gold, las.predicted)
        score = DependencyScore(uas, las, by_relation=dict(self._by_relation))
        # Many label sets have "root", so it alone does not show that the relations are UD's.
        if clas.gold > self._by_relation.get("root", LabelScore()).gold:
            score.clas = clas
            if "upos" in shared and FEATURES not in gold_layers - predicted_layers:
                score.mlas = LabelScore(self._right["mlas"], clas.gold, clas.predicted)
            if LEMMAS in shared:
                score.blex = LabelScore(self._right["blex"], clas.gold, clas.predicted)
        return score

    @classmethod
    def headlines(cls, record: Record) -> dict[str, float]:
        return {name: record[name]["f1"] for name in ("uas", "las")}

    @classmethod
    def rows(cls, record: Record) -> dict[str, float]:
        return {name.upper(): record[name]["f1"] for name in _SCORES if name in record}

    @classmethod
    def tables(cls, record: Record) -> dict[str, Table]:
        return {"relations": label_table("relation", record["by_relation"])}


METRIC = DependencyMetric
