"""The sections on each system's findings, in order, with those on confidence and on examples."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ramura.analysis.findings import Findings
from ramura.analysis.reports.blocks import (
    Block,
    Example,
    Link,
    LinkedTable,
    Section,
    layer_name,
    qualified,
)
from ramura.analysis.reports.charts import reliability_curves
from ramura.analysis.reports.trees import arc_sections, span_sections
from ramura.analysis.reports.words import SINGLE_PIECE, tag_sections, word_sections
from ramura.analysis.reports.wrong_sentences import WrongSentences, short_files
from ramura.analysis.trees import ArcFindings, SpanFindings
from ramura.analysis.words import WordFindings
from ramura.data.layers import NAMED_LAYERS, TREE
from ramura.support.results import Numbers, Proportion, Table

Analyses = Mapping[str, Findings]


def analysis_sections(analyses: Analyses, wrong: WrongSentences | None = None) -> list[Section]:
    """With ``wrong``, the sections' labels link to sentences."""
    sections = []
    for kind, make in ((SpanFindings, span_sections), (ArcFindings, arc_sections)):
        for layer, systems in _layers(analyses, kind).items():
            own = make(layer, systems)
            if layer not in NAMED_LAYERS:
                own = [Section(f"{s.title} ({layer})", qualified(s.blocks, layer)) for s in own]
            sections += own
    sections += tag_sections(analyses)
    for layer, systems in _layers(analyses, WordFindings).items():
        own = word_sections(layer, systems)
        if any(analyses[name].single_piece for name in systems):
            own = [Section(one.title, qualified(one.blocks, SINGLE_PIECE)) for one in own]
        sections += own
    examples = list[Block](_worst_sentences(analyses))
    if wrong and wrong.layers:
        examples = [_overview(wrong), *examples, *_examples(analyses, wrong)]
    sections += [Section("Confidence", _confidence(analyses)), Section("Wrong sentences", examples)]
    return [replace(section, wrong_sentences=wrong) for section in sections if section.blocks]


def _layers(analyses: Analyses, kind: type) -> dict[str, dict[str, Any]]:
    """For each layer with findings of this kind, the findings of each system that has it."""
    layers: dict[str, dict[str, Any]] = {}
    for name, findings in analyses.items():
        for layer, found in findings.by_layer().items():
            if isinstance(found, kind):
                layers.setdefault(layer, {})[name] = found
    return layers


def _confidence(analyses: Analyses) -> list[Block]:
    systems = {name: one.calibration for name, one in analyses.items() if one.calibration}
    if not systems:
        return []
    errors = [
        (name, kind, found.count, Proportion(found.error))
        for name, kinds in systems.items()
        for kind, found in kinds.items()
    ]
    note = (
        "The mean gap between the stated probability and the share that is right, over ten bins of "
        "equal width. A few hundred answers show a gap of a few hundredths by chance alone."
    )
    blocks: list[Block] = [
        Table("Expected calibration error", ("system", "of", "answers", "error"), errors, note)
    ]
    header = ("of", "probability", "answers", "% stated", "% right")
    for name, kinds in systems.items():
        rows = [
            (
                kind,
                Numbers(f"{b.low:.1f} to {b.high:.1f}"),
                b.count,
                100 * b.confidence,
                100 * b.right,
            )
            for kind, found in kinds.items()
            for b in found.bins
        ]
        blocks.append(reliability_curves(f"Reliability: {name}", kinds))
        blocks.append(Table(f"Answers by probability: {name}", header, rows))
    return blocks


def _overview(wrong: WrongSentences) -> Table:
    links = [Link((name,), layer) for name, own in wrong.layers.items() for layer in own]
    rows = [(layer_name(link.layer), link.systems[0], wrong.count(link)) for link in links]
    header = ("layer", "system", "sentences with a mistake")
    return LinkedTable("Wrong sentences by layer", header, rows, links=links)


def _examples(analyses: Analyses, wrong: WrongSentences) -> Iterator[Example]:
    """One for each of the commonest confusions of spans and of arcs."""
    for name in wrong.layers:
        for layer, found in analyses[name].by_layer().items():
            if not isinstance(found, WordFindings):
                for one in sorted(found.confusions, key=lambda c: -c.count)[
                    : wrong.options.examples
                ]:
                    link = Link((name,), layer, confusion=(one.gold, one.predicted))
                    yield Example(link.title, link)


def _worst_sentences(analyses: Analyses) -> Iterator[Table]:
    header = ("sentence", "source", "words", "errors", "F1")
    for layer, systems in _layers(analyses, SpanFindings).items():
        for name, found in systems.items():
            if worst := found.worst_sentences:
                # A source is FILE:LINE, and shortens as a path does.
                places = {one.source: one.source.rpartition(":") for one in worst}
                files = short_files(file for file, _, _ in places.values() if file)
                short = {key: files.get(f, "") + colon + n for key, (f, colon, n) in places.items()}
                rows = [(s.sentence, short[s.source], len(s.words), s.errors, s.f1) for s in worst]
                links = [Link((name,), layer, sentence=one.sentence - 1) for one in worst]
                title = f"Most {'bracket' if layer == TREE else layer} errors: {name}"
                yield LinkedTable(title, header, rows, links=links)
