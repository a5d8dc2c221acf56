"""Several systems' scores on one gold set, with intervals and paired tests."""

from typing import Any

from ramura.analysis.answers import DEPENDENCIES, LEMMAS, TREE
from ramura.analysis.inputs import AnalysisInputs, Options
from ramura.analysis.significance import compare_systems
from ramura.analysis.words import choose_column


def compare(inputs: AnalysisInputs, options: Options) -> dict[str, Any]:
    """The record that ``ramura compare --json`` prints: each measure, for the systems with it."""
    systems, resampling = inputs.systems, {"samples": options.samples, "seed": options.seed}
    columns = list(dict.fromkeys(c for system in systems.values() for c in system.scores.tags))
    if options.column:
        choose_column(columns, inputs.scheme, options.column)
        columns = [options.column]

    def by_label(layer: str) -> dict[str, Any] | None:
        having = {name: system for name, system in systems.items() if layer in system.layers}
        tallies = {name: inputs.tallies(system, layer) for name, system in having.items()}
        return compare_systems(tallies, **resampling) if tallies else None

    def overall(layer: str, measure: str) -> dict[str, Any] | None:
        """For a measure with no labels, from the scorer's own counts of each sentence."""
        tallies = {
            name: [([""] * m, [""] * g, [""] * p) for m, g, p in system.scores.by_sentence[measure]]
            for name, system in systems.items()
            if layer in system.layers
        }
        if not tallies:
            return None
        found = compare_systems(tallies, **resampling)
        return {key: found[key] for key in ("systems", "pairs")}

    return {
        "convention": next(iter(systems.values())).scores.convention,
        "sentences": len(inputs.gold),
        **resampling,
        "brackets": by_label(TREE),
        "tags": {column: by_label(column) for column in columns},
        "lemmas": overall(LEMMAS, "lemma_accuracy"),
        "uas": overall(DEPENDENCIES, "uas"),
        "las": by_label(DEPENDENCIES),
    }
