"""The sections on trees."""

from collections.abc import Mapping
from typing import Any

from ramura.formats.notation import parse_trees
from ramura.render.svg import draw_svg
from ramura.reports.blocks import Block, Cell, Drawing, Section, Table
from ramura.reports.charts import bars
from ramura.text.lines import Line

Record = Mapping[str, Any]

_LABELS_CHARTED = 25
_SCORE_KEYS = ("gold", "predicted", "precision", "recall", "f1")
_SCORE_NAMES = (*_SCORE_KEYS[:-1], "F1")


def parsing_sections(analyses: Mapping[str, Record]) -> list[Section]:
    parsers = {name: record["parsing"] for name, record in analyses.items() if record["parsing"]}
    if not parsers:
        return []
    by_label = {name: analyses[name]["scores"]["brackets"]["by_label"] for name in parsers}
    labels = _distribution(next(iter(parsers.values()))["labels"]) + _scores("label", by_label)
    labels += [
        Table(
            f"Commonest label confusions: {name}",
            ("gold", "predicted", "count"),
            [tuple(row.values()) for row in record["confusions"]],
            "Over the same span. (none) means that a bracket was missed, or was not in gold.",
        )
        for name, record in parsers.items()
        if record["confusions"]
    ]
    lengths: list[Block] = []
    for kind in ("sentence", "span"):
        bins = {
            n: {row["length"]: row for row in r[f"by_{kind}_length"]} for n, r in parsers.items()
        }
        lengths += _scores(f"{kind} length", bins)
    lengths += [_unseen_spans(name, record) for name, record in parsers.items()]
    sections = [Section("Labels", labels), Section("Lengths", lengths)]
    worst = [block for name, record in parsers.items() for block in _worst(name, record)]
    return [*sections, Section("Worst sentences", worst)] if worst else sections


def _distribution(parts: Mapping[str, Mapping[str, int] | None]) -> list[Block]:
    counts = {part: labels for part, labels in parts.items() if labels}
    labels = list(dict.fromkeys(label for found in counts.values() for label in found))
    if not labels:
        return []
    shares = {
        part: [
            100 * found.get(label, 0) / sum(found.values()) for label in labels[:_LABELS_CHARTED]
        ]
        for part, found in counts.items()
    }
    rows: list[list[Cell]] = [
        [label, *(c.get(label, 0) for c in counts.values())] for label in labels
    ]
    return [
        bars("Label distribution", labels[:_LABELS_CHARTED], shares, across="", up="% of brackets"),
        Table("Label counts", ("label", *counts), rows),
    ]


def _scores(by: str, systems: Mapping[str, Mapping[str, Record]]) -> list[Block]:
    first = next(iter(systems.values()))
    groups = [group for group, score in first.items() if score["gold"]][:_LABELS_CHARTED]
    series = {name: [found[group]["f1"] for group in groups] for name, found in systems.items()}
    blocks: list[Block] = [bars(f"F1 by {by}", groups, series, across=by, up="F1")]
    for name, found in systems.items():
        rows = [(group, *(score[key] for key in _SCORE_KEYS)) for group, score in found.items()]
        blocks.append(Table(f"Scores by {by}: {name}", (by, *_SCORE_NAMES), rows))
    return blocks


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


def _worst(name: str, record: Record) -> list[Block]:
    worst = record["worst_sentences"]
    if not worst:
        return []
    rows = [(row["source"], len(row["words"]), row["errors"], row["f1"]) for row in worst]
    blocks: list[Block] = [
        Table(f"Most bracket errors: {name}", ("sentence", "words", "errors", "F1"), rows)
    ]
    for row in worst:
        trees = parse_trees([Line(1, row["gold"]), Line(2, row["predicted"])], row["source"])
        title = f"{name}, sentence {row['sentence']}: {row['errors']} errors, F1 {row['f1']:.1f}"
        blocks.append(Drawing(title, draw_svg(*trees)))
    return blocks
