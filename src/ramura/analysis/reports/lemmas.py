"""The section on lemmas."""

from collections.abc import Mapping
from typing import Any

from ramura.analysis.answers import LEMMAS, Group
from ramura.analysis.reports.blocks import Block, LinkedTable, Section
from ramura.analysis.reports.links import Link
from ramura.analysis.reports.tagging import (
    BAND_NAMES,
    band_cell,
    confusion_table,
    mark_single_piece,
)


def lemma_sections(analyses: Mapping[str, Mapping[str, Any]]) -> list[Section]:
    blocks: list[Block] = []
    for name, record in analyses.items():
        if found := record.get("lemmas"):
            blocks += (mark_single_piece(block, record) for block in _blocks(name, found))
    return [Section("Lemmas", blocks)] if blocks else []


def _blocks(name: str, found: Mapping[str, Any]) -> list[Block]:
    rows = [
        (label, band["count"], band_cell(band), band_cell(band, "copying"))
        for label, band in zip(BAND_NAMES, found["bands"].values(), strict=True)
    ]
    groups = {"0": Group(LEMMAS, unseen=True), "all": Group(LEMMAS)}
    blocks: list[Block] = [
        LinkedTable(
            f"Lemma accuracy by training frequency: {name}",
            ("frequency", "words", "accuracy", "by copying the word"),
            rows,
            "F is a word's frequency in the training data, so F=0 are the unseen words. The last "
            "column is what a system would get by giving each word as its own lemma.",
            [Link((name,), groups[band]) if band in groups else None for band in found["bands"]],
        )
    ]
    for title, key in (
        ("Commonest wrong lemmas", "confusions"),
        ("Wrong lemmas of unseen words", "unseen_confusions"),
    ):
        if found[key]:
            unseen = key == "unseen_confusions"
            blocks.append(confusion_table(title, name, LEMMAS, found[key], unseen=unseen))
    return blocks
