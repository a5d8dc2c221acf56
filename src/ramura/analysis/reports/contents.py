"""Which sections a report has, and in what order."""

from collections.abc import Mapping
from dataclasses import replace

from ramura.analysis.findings import Record, all_findings
from ramura.analysis.inputs import AnalysisInputs, Options
from ramura.analysis.reports.blocks import Section
from ramura.analysis.reports.calibration import calibration_sections
from ramura.analysis.reports.comparison import comparison_sections, dimension_sections
from ramura.analysis.reports.dependencies import dependency_sections
from ramura.analysis.reports.examples import example_sections
from ramura.analysis.reports.lemmas import lemma_sections
from ramura.analysis.reports.parsing import parsing_sections
from ramura.analysis.reports.tagging import tagging_sections
from ramura.analysis.reports.wrong_sentences import WrongSentences


def analysis_sections(
    analyses: Mapping[str, Record], wrong: WrongSentences | None = None
) -> list[Section]:
    """The sections for each system's record. With ``wrong``, their labels link to sentences."""
    sections = parsing_sections(analyses) + dependency_sections(analyses)
    sections += tagging_sections(analyses) + lemma_sections(analyses)
    sections += calibration_sections(analyses) + example_sections(analyses, wrong)
    return [replace(section, wrong_sentences=wrong) for section in sections]


def report_sections(
    inputs: AnalysisInputs, options: Options, findings: Record | None = None
) -> list[Section]:
    """Every analysis that the systems allow. ``findings`` is what ``all_findings`` returned."""
    findings = findings or all_findings(inputs, options)
    wrong = WrongSentences({name: (inputs, one) for name, one in inputs.systems.items()}, options)
    scores = comparison_sections(findings["comparison"])
    sections = [replace(section, wrong_sentences=wrong) for section in scores]
    sections += analysis_sections(findings["systems"], wrong)
    return sections + [one for pair in findings["dimensions"] for one in dimension_sections(pair)]
