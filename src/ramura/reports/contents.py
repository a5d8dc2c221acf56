"""Which sections a report has, and in what order."""

from collections.abc import Mapping
from itertools import combinations

from ramura.analysis.comparison import compare
from ramura.analysis.dimensions import dimension_analysis, tag_head_evidence
from ramura.analysis.findings import Record, analyze
from ramura.analysis.inputs import AnalysisInputs, Options
from ramura.analysis.words import choose_column
from ramura.reports.blocks import Section
from ramura.reports.calibration import calibration_sections
from ramura.reports.comparison import comparison_sections, dimension_sections
from ramura.reports.parsing import parsing_sections
from ramura.reports.tagging import tagging_sections


def analysis_sections(analyses: Mapping[str, Record]) -> list[Section]:
    return parsing_sections(analyses) + tagging_sections(analyses) + calibration_sections(analyses)


def report_sections(inputs: AnalysisInputs, options: Options) -> list[Section]:
    """Every analysis that the systems allow."""
    sections = comparison_sections(compare(inputs, options))
    columns = [system.scores.tags for system in inputs.systems.values()]
    shared = [column for column in columns[0] if all(column in tags for tags in columns)]
    column = options.column or choose_column(shared, inputs.scheme, None)
    options = options.model_copy(update={"column": column})
    analyses = {name: analyze(inputs, system, options) for name, system in inputs.systems.items()}
    sections += analysis_sections(analyses)
    linear = {
        name: system.model
        for name, system in inputs.systems.items()
        if system.model and system.model.metadata.architecture.tag_head == "linear"
        if column in system.model.metadata.inventory.tags and not system.model.metadata.export
    }
    if linear:
        categories, evidence = tag_head_evidence(inputs, linear, options)
        widths = {name: found.hidden.shape[1] for name, found in evidence.items()}
        groups = [pair for pair in combinations(widths, 2) if widths[pair[0]] == widths[pair[1]]]
        alone = [(name,) for name in widths if not any(name in pair for pair in groups)]
        for group in [*groups, *alone]:
            record = dimension_analysis(categories, {name: evidence[name] for name in group})
            sections += dimension_sections(record)
    return sections
