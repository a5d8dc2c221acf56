"""Attachment scores, counted as UD's scorer counts them."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter, methodcaller
from typing import Any

from ramura.data.dependencies import ROOT, Dependencies
from ramura.data.layers import DEPENDENCIES, FEATURES, LEMMAS, is_filled
from ramura.support.results import Table
from ramura.tasks.base.alignment import Alignment, Side
from ramura.tasks.base.convention import Convention
from ramura.tasks.base.metric import Measures, Metric, Record, label_table
from ramura.tasks.base.metric_counts import BySentence, LabelScore, by_frequency, by_label, total
from ramura.tasks.lemmas.metric import compared_lemmas
from ramura.tasks.tagging.metric import universal_features

_FUNCTION_RELATIONS = frozenset(("aux", "case", "cc", "clf", "cop", "det", "mark"))
_CONTENT_RELATIONS = frozenset(
    "acl advcl advmod amod appos ccomp compound conj csubj dep discourse dislocated expl fixed "  # noqa: SIM905
    "flat goeswith iobj list nmod nsubj nummod obj obl orphan parataxis reparandum root vocative "
    "xcomp".split()
)
_SCORES = ("uas", "las", "clas", "mlas", "blex")
_ARCS = attrgetter(DEPENDENCIES)
_UPOS, _FEATURES = methodcaller("column", "upos"), methodcaller("column", FEATURES)
_UNMATCHED = -1
"""In place of a head that is no gold word."""


@cache
def without_subtype(relation: str) -> str:
    return relation.partition(":")[0]


def _arcs(side: Side) -> tuple[Sequence[int | None], Sequence[str]]:
    """Each word's head, counted from 1 through all of the side's sentences, and its relation."""
    if len(side.sentences) == 1 and (arcs := side.sentences[0].dependencies):
        return arcs.heads, arcs.relations
    heads: list[int | None] = []
    relations: list[str] = []
    for first, one in side.numbered():
        arcs = one.dependencies or Dependencies((None,) * len(one.words), ("",) * len(one.words))
        heads += [head and head + first for head in arcs.heads]
        relations += arcs.relations
    return heads, relations


def _governors(
    words: Iterable[int], heads: Sequence[int | None], relations: Sequence[str]
) -> list[int]:
    """The heads of those of the words that are function words."""
    return [
        (heads[at] or ROOT) - 1
        for at in words
        if without_subtype(relations[at]) in _FUNCTION_RELATIONS
    ]


def _chosen(values: Sequence[str], words: Collection[int]) -> Sequence[str]:
    return values if len(words) == len(values) else [values[at] for at in words]


def _merged(counts: Counter[str]) -> Counter[str]:
    merged: Counter[str] = Counter()
    for relation, count in counts.items():
        merged[without_subtype(relation)] += count
    return merged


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
        self._gold, self._predicted = Counter[str](), Counter[str]()
        self._missed = {name: Counter[str]() for name in ("uas", "las", "mlas", "blex")}
        """For each score, the gold relations of the words that are wrong."""
        self._by_sentence: dict[str, BySentence] = {"uas": {}, "las": {}}
        self._raw = False
        self._layers: tuple[set[str], set[str]] = set(), set()

    def add(self, aligned: Alignment) -> None:
        if not any(map(_ARCS, aligned.gold.sentences)):
            return
        self._raw = aligned.raw
        self._note_layers(aligned)
        (gold_heads, gold_relations), (heads, relations) = (
            _arcs(aligned.gold),
            _arcs(aligned.predicted),
        )
        if not aligned.plain:
            heads = [h and (aligned.matches.get(h - 1, -1) + 1 or _UNMATCHED) for h in heads]
        uas = aligned.wrong(gold_heads, heads)
        las = uas | aligned.wrong(gold_relations, relations, without_subtype)
        blex = las | aligned.wrong(*compared_lemmas(aligned))
        faulty = las.copy()
        for column, form in ((_UPOS, None), (_FEATURES, universal_features)):
            faulty |= aligned.wrong(
                aligned.gold.values(column), aligned.predicted.values(column), form
            )
        theirs = faulty
        if not aligned.plain:
            theirs = set(range(len(heads))) - {
                p for p, g in aligned.matches.items() if g not in faulty
            }
        # For MLAS, a function word that is wrong on either side makes its head wrong too.
        mlas = faulty.union(
            _governors(faulty, gold_heads, gold_relations), _governors(theirs, heads, relations)
        )
        gold, predicted = aligned.scored(gold_heads)
        if None in heads:
            predicted = [at for at in predicted if heads[at] is not None]
        for name, wrong in (("uas", uas), ("las", las), ("mlas", mlas), ("blex", blex)):
            counted, missed = [at for at in wrong if at in gold], self._missed[name]
            for at in counted:
                missed[gold_relations[at]] += 1
            if name in self._by_sentence:
                found = predicted if aligned.raw else None
                self._by_sentence[name] |= aligned.by_sentence(counted, gold, found)
        self._gold.update(_chosen(gold_relations, gold))
        self._predicted.update(_chosen(relations, predicted))

    def _note_layers(self, aligned: Alignment) -> None:
        for layers, side in zip(self._layers, (aligned.gold, aligned.predicted), strict=True):
            for one in side.sentences:
                layers.update(one.tags)
                if LEMMAS not in layers and is_filled(one.lemmas):
                    layers.add(LEMMAS)
                if DEPENDENCIES not in layers and is_filled(one.dependencies):
                    layers.add(DEPENDENCIES)

    def leave_out(self, layers: Collection[str]) -> None:
        self._layers[1].difference_update(layers)

    def by_sentence(self) -> Measures:
        return {self.key: self._by_sentence}

    def result(self) -> DependencyScore | None:
        gold_layers, predicted_layers = self._layers
        shared = gold_layers & predicted_layers
        if DEPENDENCIES not in shared:
            return None
        gold, predicted = _merged(self._gold), _merged(self._predicted)
        by_relation = {
            name: by_label(gold - _merged(missed), gold, predicted)
            for name, missed in self._missed.items()
        }
        uas, las = (total(by_relation[name].values()) for name in ("uas", "las"))
        clas, mlas, blex = (
            total(one for key, one in by_relation[name].items() if key in _CONTENT_RELATIONS)
            for name in ("las", "mlas", "blex")
        )
        if not self._raw:  # Given gold words these are accuracies: a missing head is a wrong one.
            uas.predicted = las.predicted = las.gold
        score = DependencyScore(uas, las, by_relation=by_relation["las"])
        # Many label sets have "root", so it alone does not show that the relations are UD's.
        if clas.gold > gold["root"]:
            score.clas = clas
            if "upos" in shared and FEATURES not in gold_layers - predicted_layers:
                score.mlas = mlas
            if LEMMAS in shared:
                score.blex = blex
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
