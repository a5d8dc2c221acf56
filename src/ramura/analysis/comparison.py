"""Several systems' scores on one gold set, with intervals and paired tests."""

from typing import Any

from ramura.analysis.inputs import AnalysisInputs, Options
from ramura.analysis.significance import compare_systems
from ramura.analysis.words import choose_column


def compare(inputs: AnalysisInputs, options: Options) -> dict[str, Any]:
    """The record that ``ramura compare --json`` prints: each measure, for the systems with it."""
    systems, gold = inputs.systems, inputs.gold
    columns = list(dict.fromkeys(c for system in systems.values() for c in system.scores.tags))
    if options.column:
        choose_column(columns, inputs.scheme, options.column)
        columns = [options.column]
    resampling = {"samples": options.samples, "seed": options.seed}
    parsers = {
        name: inputs.bracket_tallies(system)
        for name, system in systems.items()
        if system.scores.brackets
    }
    tags = {}
    for column in columns:
        taggers = {
            name: inputs.tag_tallies(system, column)
            for name, system in systems.items()
            if column in system.scores.tags
        }
        tags[column] = compare_systems(taggers, **resampling)
    return {
        "convention": next(iter(systems.values())).scores.convention,
        "sentences": len(gold),
        **resampling,
        "brackets": compare_systems(parsers, **resampling) if parsers else None,
        "tags": tags,
    }
