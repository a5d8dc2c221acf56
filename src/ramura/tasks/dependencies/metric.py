"""Attachment scores, counted as UD's scorer counts them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from ramura.data.dependencies import ROOT
from ramura.data.layers import DEPENDENCIES, FEATURES, LEMMAS, is_filled
from ramura.data.sentence import Sentence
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
_UNMATCHED = -1
"""In place of a head that is no gold word."""


@cache
def without_subtype(relation: str) -> str:
    return relation.partition(":")[0]


def _heads(side: Side) -> list[int | None]:
    """Each word's head, counted from 1 through all of the side's sentences."""
    heads: list[int | None] = []
    for first, one in side.numbered():
        own = one.dependencies.heads if one.dependencies else [None] * len(one.words)
        heads += [head and head + first for head in own] if first else own
    return heads


def _relations(sentence: Sentence) -> list[str]:
    arcs = sentence.dependencies
    return list(map(without_subtype, arcs.relations)) if arcs else [""] * len(sentence.words)


def _wrong_morphology(aligned: Alignment) -> set[int]:
    sides = aligned.gold, aligned.predicted
    upos = [side.values(lambda one: one.column("upos")) for side in sides]
    features = [side.values(lambda one: one.column(FEATURES)) for side in sides]
    universal = [list(map(universal_features, side)) for side in features]
    return aligned.wrong(*upos) | aligned.wrong(*universal)


def _governors(words: Iterable[int], heads: list[int | None], relations: list[Any]) -> set[int]:
    """The heads of those of the words that are function words."""
    return {(heads[at] or ROOT) - 1 for at in words if relations[at] in _FUNCTION_RELATIONS}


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
        self._missed, self._gold, self._predicted = Counter[Any](), Counter[Any](), Counter[Any]()
        self._wrong = dict.fromkeys(("uas", "mlas", "blex"), 0)
        self._by_sentence: dict[str, BySentence] = {"uas": {}, "las": {}}
        self._raw = False
        self._layers: tuple[set[str], set[str]] = set(), set()

    def add(self, aligned: Alignment) -> None:
        self._raw, sides, matches = aligned.raw, (aligned.gold, aligned.predicted), aligned.matches
        for layers, side in zip(self._layers, sides, strict=True):
            for one in side.sentences:
                layers.update(one.tags)
                layers.update(
                    n for n in {LEMMAS, DEPENDENCIES} - layers if is_filled(getattr(one, n))
                )
        if not any(one.dependencies for one in aligned.gold.sentences):
            return
        gold_heads, heads = map(_heads, sides)
        if not aligned.plain:
            heads = [head and (matches.get(head - 1, -1) + 1 or _UNMATCHED) for head in heads]
        gold_relations, relations = (side.values(_relations) for side in sides)
        gold, predicted = aligned.scored(gold_heads)
        attached = [at for at in predicted if heads[at] is not None] if None in heads else predicted
        wrong = {"uas": aligned.wrong(gold_heads, heads)}
        wrong["las"] = wrong["uas"] | aligned.wrong(gold_relations, relations)
        wrong["blex"] = wrong["las"] | aligned.wrong(*compared_lemmas(aligned))
        # For MLAS, a function word that is wrong on either side makes its head wrong too.
        faulty = wrong["las"] | _wrong_morphology(aligned)
        theirs = (
            faulty
            if aligned.plain
            else (p for p in range(len(heads)) if p not in matches or matches[p] in faulty)
        )
        wrong["mlas"] = faulty | _governors(faulty, gold_heads, gold_relations)
        wrong["mlas"] |= _governors(theirs, heads, relations)
        for name, words in wrong.items():
            words.intersection_update(gold)
            if name in self._by_sentence:
                found = attached if aligned.raw else None
                self._by_sentence[name] |= aligned.by_sentence(words, gold, found)
        self._wrong["uas"] += len(wrong["uas"])
        for name in ("mlas", "blex"):
            self._wrong[name] += sum(gold_relations[at] in _CONTENT_RELATIONS for at in wrong[name])
        self._missed.update(map(gold_relations.__getitem__, wrong["las"]))
        self._gold.update(map(gold_relations.__getitem__, gold))
        self._predicted.update(map(relations.__getitem__, attached))

    def by_sentence(self) -> Measures:
        return {self.key: self._by_sentence}

    def result(self) -> DependencyScore | None:
        gold_layers, predicted_layers = self._layers
        shared = gold_layers & predicted_layers
        if DEPENDENCIES not in shared:
            return None
        relations = by_label(self._gold - self._missed, self._gold, self._predicted)
        las = total(relations.values())
        clas = total(one for name, one in relations.items() if name in _CONTENT_RELATIONS)
        if not self._raw:  # Given gold words these are accuracies: a missing head is a wrong one.
            las.predicted = las.gold
        uas = replace(las, matched=las.gold - self._wrong["uas"])
        score = DependencyScore(uas, las, by_relation=relations)
        # Many label sets have "root", so it alone does not show that the relations are UD's.
        if clas.gold > self._gold["root"]:
            score.clas = clas
            if "upos" in shared and FEATURES not in gold_layers - predicted_layers:
                score.mlas = replace(clas, matched=clas.gold - self._wrong["mlas"])
            if LEMMAS in shared:
                score.blex = replace(clas, matched=clas.gold - self._wrong["blex"])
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
