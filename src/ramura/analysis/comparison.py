"""Several systems' scores on one gold set, with intervals and paired tests."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from ramura.analysis.answers import Tally, tally
from ramura.analysis.inputs import AnalysisInputs, System
from ramura.analysis.options import ComparisonOptions
from ramura.analysis.significance import Contrast, compare_systems
from ramura.analysis.words import choose_column
from ramura.data.tree import Tree

_JSON_KEYS = {"f1": "brackets", "lemma_accuracy": "lemmas", "uas": "uas", "las": "las"}


class Measure(NamedTuple):
    layer: str
    is_tag_column: bool
    contrast: Contrast


@dataclass(frozen=True)
class Compared:
    convention: str
    sentences: int
    samples: int
    seed: int
    measures: dict[str, Measure]
    """Under the names of ``Scores.by_sentence``, each for the systems that have it."""

    def to_dict(self) -> dict[str, Any]:
        record = {**vars(self), "tags": {}, **dict.fromkeys(_JSON_KEYS.values())}
        for name, (layer, is_tag_column, contrast) in record.pop("measures").items():
            if is_tag_column:
                record["tags"][layer] = asdict(contrast)
            else:
                record[_JSON_KEYS.get(name, name)] = asdict(contrast)
        return record


def compare(
    inputs: AnalysisInputs, systems: Mapping[str, System], options: ComparisonOptions
) -> Compared:
    columns = dict.fromkeys(name for one in systems.values() for name in one.scores.tags)
    choose_column(columns, inputs.scheme, options.column)
    kinds = {layer: kind for one in systems.values() for layer, kind in one.layers.items()}
    measures = {}
    for layer in sorted(kinds, key=lambda layer: kinds[layer] is not Tree):
        if layer in columns and options.column not in (None, layer):
            continue
        having = {name: one for name, one in systems.items() if layer in one.layers}
        names = next(iter(having.values())).scores._measures[layer]
        for measure in names:
            # A layer's last measure is the one that compares labels, as LAS does and UAS does not.
            labelled = measure == names[-1] and (layer in columns or kinds[layer] is not tuple)
            tallies = {
                name: label_tallies(one, layer) if labelled else _unlabelled(one, measure)
                for name, one in having.items()
            }
            found = compare_systems(tallies, samples=options.samples, seed=options.seed)
            contrast = found if labelled else Contrast(found.systems, found.pairs)
            measures[measure] = Measure(layer, layer in columns, contrast)
    convention = next(iter(systems.values())).scores.convention
    return Compared(convention, len(inputs.gold), options.samples, options.seed, measures)


def label_tallies(system: System, layer: str) -> list[Tally]:
    return [tally(*pair, layer) for pair in system.pairs if layer in pair[0].layers()]


def _unlabelled(system: System, measure: str) -> list[Tally]:
    counts = system.scores.by_sentence[measure]
    return [([""] * matched, [""] * gold, [""] * found) for matched, gold, found in counts]
