"""The section on dependencies."""

from collections.abc import Mapping
from typing import Any

from ramura.analysis.answers import DEPENDENCIES
from ramura.analysis.reports.blocks import Block, LinkedTable, Section
from ramura.analysis.reports.charts import bars
from ramura.analysis.reports.links import confusion_links
from ramura.analysis.reports.scores import score_blocks
from ramura.support.results import Table


def dependency_sections(analyses: Mapping[str, Mapping[str, Any]]) -> list[Section]:
    parsers = {name: found for name, one in analyses.items() if (found := one.get("dependencies"))}
    if not parsers:
        return []
    relations = {name: found["by_relation"] for name, found in parsers.items()}
    blocks: list[Block] = [
        "An arc is right if its head and its relation are; subtypes such as obl:agent are cut. "
        "By relation and by arc length, LAS is the F1 of the arcs. An arc's length is the "
        "distance in words between the head and the dependent.",
        *score_blocks("relation", relations, measure="LAS", layer=DEPENDENCIES),
    ]
    blocks += [
        LinkedTable(
            f"Commonest relation confusions: {name}",
            ("gold", "predicted", "count", "with a wrong head"),
            [tuple(row.values()) for row in found["confusions"]],
            "Where the two relations are the same, only the head is wrong.",
            confusion_links(name, DEPENDENCIES, found["confusions"]),
            linked_columns=2,
        )
        for name, found in parsers.items()
        if found["confusions"]
    ]
    arcs = {n: {row["length"]: row for row in one["by_arc_length"]} for n, one in parsers.items()}
    blocks += score_blocks("arc length", arcs, measure="LAS")
    sizes = next(iter(parsers.values()))["by_sentence_length"]
    las = {name: [row["las"] for row in one["by_sentence_length"]] for name, one in parsers.items()}
    lengths, title = [row["length"] for row in sizes], "LAS by sentence length"
    rows = list(zip(lengths, (row["words"] for row in sizes), *las.values(), strict=True))
    blocks += [
        bars(title, lengths, las, across="sentence length", up="LAS"),
        Table(title, ("sentence length", "words", *las), rows),
    ]
    return [Section("Dependencies", blocks)]
