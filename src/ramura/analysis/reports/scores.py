"""Precision, recall and F1 by label or by length: one chart for all systems, and a table each."""

from collections.abc import Mapping
from typing import Any

from ramura.analysis.reports.blocks import Block, LinkedTable
from ramura.analysis.reports.charts import bars
from ramura.analysis.reports.links import label_links

LABELS_CHARTED = 25
_KEYS = ("gold", "predicted", "precision", "recall", "f1")


def score_blocks(
    by: str,
    systems: Mapping[str, Mapping[str, Mapping[str, Any]]],
    *,
    measure: str = "F1",
    layer: str | None = None,
) -> list[Block]:
    """``systems`` has each system's score for each group. With ``layer``, the groups are labels."""
    first = next(iter(systems.values()))
    groups = [group for group, score in first.items() if score["gold"]][:LABELS_CHARTED]
    series = {name: [found[group]["f1"] for group in groups] for name, found in systems.items()}
    blocks: list[Block] = [bars(f"{measure} by {by}", groups, series, across=by, up=measure)]
    for name, found in systems.items():
        rows = [(group, *(score[key] for key in _KEYS)) for group, score in found.items()]
        links = label_links([name], layer, found) if layer else ()
        header = (by, *_KEYS[:-1], measure)
        blocks.append(LinkedTable(f"Scores by {by}: {name}", header, rows, links=links))
    return blocks
