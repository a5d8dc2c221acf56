"""Every analysis of one system that the data allows."""

from dataclasses import dataclass, field
from typing import Any

from ramura.analysis.calibration import Reliability, calibration
from ramura.analysis.inputs import AnalysisInputs, System
from ramura.analysis.models import word_filter
from ramura.analysis.options import Options
from ramura.analysis.trees import ArcFindings, SpanFindings, arc_findings, span_findings
from ramura.analysis.unseen import OddsPoint, odds_ratio_curve, verdict
from ramura.analysis.words import (
    Band,
    WordConfusion,
    WordFindings,
    bands_by_class,
    choose_column,
    class_counts,
    confusions,
    word_findings,
)
from ramura.data.dependencies import Dependencies
from ramura.data.layers import DEPENDENCIES, LEMMAS, TREE
from ramura.data.tree import Tree

LayerFindings = WordFindings | SpanFindings | ArcFindings
_FIELDS = {TREE: "parsing", DEPENDENCIES: "dependencies", LEMMAS: "lemmas"}


@dataclass
class Findings:
    """The fields are the keys of ``ramura analyze --json``."""

    scores: dict[str, Any]
    column: str | None
    """The tag column that ``words`` to ``odds_ratios`` are about."""
    fold_case: bool
    single_piece: bool
    margin: float
    samples: int
    seed: int
    word_classes: dict[str, dict[str, int] | None]
    calibration: dict[str, Reliability]
    words: int | None = None
    words_kept: int | None = None
    bands: dict[str, dict[str, Band]] | None = None
    verdict: str | None = None
    tag_confusions: list[WordConfusion] | None = None
    odds_ratios: list[OddsPoint] = field(default_factory=list)
    parsing: SpanFindings | None = None
    dependencies: ArcFindings | None = None
    lemmas: WordFindings | None = None
    other_layers: dict[str, LayerFindings] = field(default_factory=dict)

    def by_layer(self) -> dict[str, LayerFindings]:
        named = {layer: getattr(self, name) for layer, name in _FIELDS.items()}
        return {layer: found for layer, found in (named | self.other_layers).items() if found}


def _word_classes(inputs: AnalysisInputs) -> dict[str, dict[str, int] | None]:
    """The training data is left out unless its classes come from the same column as gold's."""
    scheme, train = inputs.scheme, inputs.train or []
    in_train, in_gold = (
        any(scheme.class_column in one.tags for one in data) for data in (train, inputs.gold)
    )
    counts = class_counts(train, scheme) if train and in_train == in_gold else None
    return {"train": counts, "gold": class_counts(inputs.gold, scheme)}


def analyze(inputs: AnalysisInputs, system: System, options: Options) -> Findings:
    lexicon, limit = inputs.lexicon(system, options.keep_case), options.examples
    is_counted = word_filter(system.model, options.single_piece)
    found = Findings(
        system.scores.to_dict(),
        choose_column(system.scores.tags, inputs.scheme, options.column),
        fold_case=not options.keep_case,
        **options.model_dump(include={"single_piece", "margin", "samples", "seed"}),
        word_classes=_word_classes(inputs),
        calibration=calibration(system),
    )
    if found.column:
        words = lexicon.words(system.pairs, found.column)
        kept = [word for word in words if is_counted(word.form)]
        curve = odds_ratio_curve(
            kept,
            max_frequency=max(options.max_frequency, options.rare),
            **options.model_dump(include={"margin", "samples", "seed"}),
        )
        found.words, found.words_kept, found.bands = len(words), len(kept), bands_by_class(kept)
        found.odds_ratios = curve[: options.max_frequency]
        found.verdict = verdict(curve[options.rare - 1])
        found.tag_confusions = confusions(kept, limit)
    for layer, kind in system.layers.items():
        if kind is Tree:
            own: LayerFindings = span_findings(system.pairs, layer, inputs.train, lexicon, limit)
        elif kind is Dependencies:
            own = arc_findings(system.pairs, layer, limit)
        elif layer in system.scores.tags:
            continue
        else:
            words = lexicon.words(system.pairs, layer)
            own = word_findings([word for word in words if is_counted(word.form)], limit)
        if layer in _FIELDS:
            setattr(found, _FIELDS[layer], own)
        else:
            found.other_layers[layer] = own
    return found
