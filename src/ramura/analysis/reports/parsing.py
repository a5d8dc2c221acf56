"""The sections on constituency trees."""

from collections.abc import Mapping
from typing import Any

from ramura.analysis.answers import TREE
from ramura.analysis.reports.blocks import Block, LinkedTable, Section
from ramura.analysis.reports.charts import bars
from ramura.analysis.reports.links import confusion_links, label_links
from ramura.analysis.reports.scores import LABELS_CHARTED, score_blocks
from ramura.support.results import Cell, Table

Record = Mapping[str, Any]


def parsing_sections(analyses: Mapping[str, Record]) -> list[Section]:
    parsers = {name: record["parsing"] for name, record in analyses.items() if record["parsing"]}
    if not parsers:
        return []
    by_label = {name: analyses[name]["scores"]["brackets"]["by_label"] for name in parsers}
    labels = score_blocks("label", by_label, layer=TREE)
    labels += [
        LinkedTable(
            f"Commonest label confusions: {name}",
            ("gold", "predicted", "count"),
            [tuple(row.values()) for row in record["confusions"]],
            "Over the same span. (none) means that a bracket was missed, or was not in gold.",
            confusion_links(name, TREE, record["confusions"]),
            linked_columns=2,
        )
        for name, record in parsers.items()
        if record["confusions"]
    ]
    labels += _distribution(parsers)
    lengths: list[Block] = []
    for kind in ("sentence", "span"):
        bins = {
            n: {row["length"]: row for row in r[f"by_{kind}_length"]} for n, r in parsers.items()
        }
        lengths += score_blocks(f"{kind} length", bins)
    lengths += [_unseen_spans(name, record) for name, record in parsers.items()]
    return [Section("Labels", labels), Section("Lengths", lengths)]


def _distribution(parsers: Mapping[str, Record]) -> list[Block]:
    parts = next(iter(parsers.values()))["labels"]
    counts = {part: labels for part, labels in parts.items() if labels}
    labels = list(dict.fromkeys(label for found in counts.values() for label in found))
    if not labels:
        return []
    shares = {
        part: [100 * found.get(label, 0) / sum(found.values()) for label in labels[:LABELS_CHARTED]]
        for part, found in counts.items()
    }
    rows: list[list[Cell]] = [
        [label, *(c.get(label, 0) for c in counts.values())] for label in labels
    ]
    return [
        bars("Label distribution", labels[:LABELS_CHARTED], shares, across="", up="% of brackets"),
        LinkedTable(
            "Label counts", ("label", *counts), rows, links=label_links(parsers, TREE, labels)
        ),
    ]


def _unseen_spans(name: str, record: Record) -> Table:
    kinds, keys = ("without_unseen", "with_unseen"), ("gold", "recall")
    return Table(
        f"Recall of spans with and without unseen words: {name}",
        ("span length", "spans without", "recall without", "spans with", "recall with"),
        [
            (row["length"], *(row[kind][key] for kind in kinds for key in keys))
            for row in record["unseen_spans"]
        ],
        "Long spans are harder, and likelier to hold an unseen word: compare within a length.",
    )
