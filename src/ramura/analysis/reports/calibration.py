"""The section on how well probabilities are calibrated."""

from collections.abc import Mapping
from typing import Any

from ramura.analysis.reports.blocks import Block, Section
from ramura.analysis.reports.charts import reliability_curves
from ramura.support.results import Numbers, Proportion, Table

Record = Mapping[str, Any]


def calibration_sections(analyses: Mapping[str, Record]) -> list[Section]:
    systems = {name: one["calibration"] for name, one in analyses.items() if one["calibration"]}
    if not systems:
        return []
    rows = [
        (name, kind, found["count"], Proportion(found["error"]))
        for name, kinds in systems.items()
        for kind, found in kinds.items()
    ]
    note = (
        "The mean gap between the stated probability and the share that is right, over ten bins of "
        "equal width. A few hundred answers show a gap of a few hundredths by chance alone."
    )
    blocks: list[Block] = [
        Table("Expected calibration error", ("system", "of", "answers", "error"), rows, note)
    ]
    for name, kinds in systems.items():
        bins = {kind: found["bins"] for kind, found in kinds.items()}
        blocks.append(reliability_curves(f"Reliability: {name}", bins))
        table = [
            (
                kind,
                Numbers(f"{row['low']:.1f} to {row['high']:.1f}"),
                row["count"],
                100 * row["confidence"],
                100 * row["right"],
            )
            for kind, own in bins.items()
            for row in own
        ]
        header = ("of", "probability", "answers", "% stated", "% right")
        blocks.append(Table(f"Answers by probability: {name}", header, table))
    return [Section("Confidence", blocks)]
