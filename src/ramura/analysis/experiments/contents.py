"""The sections of a study's report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ramura.analysis.dimensions import in_pairs
from ramura.analysis.experiments.plan import Run
from ramura.analysis.experiments.run_result import RunResult
from ramura.analysis.experiments.runs import analyze_run, has_model, read_inputs
from ramura.analysis.experiments.study_file import Published, StudyFile
from ramura.analysis.experiments.study_result import StudyResult
from ramura.analysis.experiments.summary import Group
from ramura.analysis.options import Options
from ramura.analysis.reports.blocks import Chart, Section
from ramura.analysis.reports.comparison import dimension_sections
from ramura.analysis.reports.contents import analysis_sections
from ramura.analysis.reports.words import SINGLE_PIECE, tag_sections
from ramura.analysis.reports.wrong_sentences import WrongSentences
from ramura.support.results import Table

# With more runs than this on a treebank, the figures show each system's first seed only.
_MOST_RUNS_SHOWN = 6


def study_sections(plan: StudyFile, groups: Sequence[Group], result: StudyResult) -> list[Section]:
    """The study's own tables, and then each treebank's analyses."""
    tables = [table for name, table in result.tables.items() if name != "scores"]
    sections = [Section("Study", [*result.unfinished(), *tables])]
    for treebank in dict.fromkeys(group.treebank for group in groups if group.results):
        shown = _runs_shown([group for group in groups if group.treebank == treebank])
        models = {name: own for name, (_, one) in shown.items() if (own := one.dimensions())}
        found = _analyses(shown, plan.analysis) + dimension_sections(in_pairs(models))
        sections += [replace(section, title=f"{treebank}: {section.title}") for section in found]
    for published in reversed(plan.published):
        _insert(published, sections)
    return sections


def _runs_shown(groups: Sequence[Group]) -> dict[str, tuple[Run, RunResult]]:
    every_seed = sum(len(group.results) for group in groups) <= _MOST_RUNS_SHOWN
    shown = {}
    for group in groups:
        finished = [run for run in group.planned if run.seed in group.results]
        for index, run in enumerate(finished if every_seed else finished[:1]):
            name = f"{run.system} seed {run.seed}" if index else run.system
            shown[name] = run, group.results[run.seed]
    return shown


def _analyses(shown: Mapping[str, tuple[Run, RunResult]], options: Options) -> list[Section]:
    """A run whose model and predictions are here is analysed again, to quote its errors."""
    records, wrong = {}, WrongSentences(options.model_copy(update={"single_piece": False}))
    for name, (run, result) in shown.items():
        if result.analyses and has_model(run):
            inputs, system = read_inputs(run)
            wrong.add(name, inputs, system)
            records[name] = analyze_run(inputs, system, options)
        elif result.analyses:
            records[name] = result.analyses.records
    sections = analysis_sections({name: each[0] for name, each in records.items()}, wrong)
    single_piece = {name: each[1] for name, each in records.items() if len(each) > 1}
    for one in tag_sections(single_piece, word_classes=False):
        sections.append(replace(one, title=f"{one.title} ({SINGLE_PIECE})"))
    if sections:
        seeds = ", ".join(f"{shown[n][0].system} with seed {shown[n][0].seed}" for n in records)
        sections[0].blocks.insert(0, f"These analyses are of single runs: {seeds}.")
    if missing := [run.name for run, result in shown.values() if not result.analyses]:
        why = "have no analysis with the study's options, and none could be made from their files"
        sections.append(Section("Not analysed", [f"These runs {why}: {', '.join(missing)}."]))
    return sections


def _insert(published: Published, sections: Sequence[Section]) -> None:
    """After the first block whose title starts with ``beside``, or else in the first section."""
    table = Table(published.title, published.header, published.rows, published.note)
    for section in sections:
        for index, block in enumerate(section.blocks):
            if isinstance(block, Table | Chart) and block.title.startswith(published.beside):
                section.blocks.insert(index + 1, table)
                return
    sections[0].blocks.append(table)
