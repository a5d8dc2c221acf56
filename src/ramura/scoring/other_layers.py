"""Scoring the layers that have no metric of their own, each by the metric of its kind."""

from collections.abc import Container, Iterator
from dataclasses import replace
from typing import Any

from ramura.data.dependencies import Dependencies
from ramura.data.layers import DEPENDENCIES, TREE
from ramura.data.sentence import Sentence
from ramura.data.tree import Tree
from ramura.scoring.function_tags import FunctionTagMetric
from ramura.support.results import Table
from ramura.tasks import registry
from ramura.tasks.base.alignment import Alignment
from ramura.tasks.base.convention import Convention
from ramura.tasks.base.metric import Measures, Metric, Record, WordMetric


def isolated(sentence: Sentence, layer: str, columns: Container[str] = ()) -> Sentence:
    """The words with one layer and some tag ``columns``.

    Spans become the sentence's ``tree``, and arcs its ``dependencies``.
    """
    bare, found = sentence.with_layers(columns), sentence.annotation().get(layer)
    name = {Tree: TREE, Dependencies: DEPENDENCIES}.get(type(found), layer)
    return bare.annotated({} if found is None else {name: found}, confidence=None)


def metric_classes() -> list[type[Metric]]:
    return [*registry.metric_classes(), FunctionTagMetric, OtherLayers]


def _metric(layer: str, *, spans: bool, arcs: bool) -> type[Metric]:
    if spans or arcs:
        key = "brackets" if spans else DEPENDENCIES
        return next(one for one in registry.metric_classes() if one.key == key)
    return type("LayerMetric", (WordMetric,), {"key": layer})


def _parts(record: Record) -> Iterator[tuple[str, type[Metric], Record]]:
    for layer, own in record.items():
        yield layer, _metric(layer, spans="by_label" in own, arcs="by_relation" in own), own


def _prefixed(layer: str, metric: type[Metric], separator: str, parts: Record) -> dict[str, Any]:
    """``f1`` becomes ``chunks_f1``. The names of a word metric have their layer already."""
    prefix = "" if issubclass(metric, WordMetric) else layer + separator
    return {prefix + name: part for name, part in parts.items()}


class OtherLayers(Metric):
    key = "other_layers"

    def __init__(self, convention: Convention) -> None:
        super().__init__(convention)
        self._taken = {one.key for one in registry.metric_classes()}
        self._metrics: dict[str, Metric] = {}

    def add(self, aligned: Alignment) -> None:
        for sentence in aligned.gold.sentences:
            for layer, own in sentence.other_layers.items():
                if layer not in self._taken and layer not in self._metrics:
                    spans, arcs = isinstance(own, Tree), isinstance(own, Dependencies)
                    self._metrics[layer] = _metric(layer, spans=spans, arcs=arcs)(self.convention)
        for layer, metric in self._metrics.items():
            gold, predicted = (
                replace(side, sentences=[isolated(one, layer) for one in side.sentences])
                for side in (aligned.gold, aligned.predicted)
            )
            metric.add(replace(aligned, gold=gold, predicted=predicted))

    def result(self) -> dict[str, Any] | None:
        return {layer: r for layer, one in self._metrics.items() if (r := one.result())} or None

    def by_sentence(self) -> Measures:
        return {
            layer: _prefixed(layer, type(metric), "_", measures)
            for layer, metric in self._metrics.items()
            if metric.result()
            for measures in metric.by_sentence().values()
        }

    @classmethod
    def _joined(cls, record: Record, method: str, separator: str) -> dict[str, Any]:
        joined: dict[str, Any] = {}
        for layer, metric, own in _parts(record):
            joined |= _prefixed(layer, metric, separator, getattr(metric, method)(own))
        return joined

    @classmethod
    def headlines(cls, record: Record) -> dict[str, float]:
        return cls._joined(record, "headlines", "_")

    @classmethod
    def rows(cls, record: Record) -> dict[str, float]:
        return cls._joined(record, "rows", " ")

    @classmethod
    def tables(cls, record: Record) -> dict[str, Table]:
        tables = cls._joined(record, "tables", "_")
        return {name: replace(one, title=name.replace("_", " ")) for name, one in tables.items()}
