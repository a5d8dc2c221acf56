"""The sections on tags: frequency bands and odds ratios."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ramura.analysis.unseen import MIN_WORDS
from ramura.analysis.words import BANDS
from ramura.reports.blocks import Block, Cell, Numbers, Section, Table, interval, p_value
from ramura.reports.charts import odds_curves

Record = Mapping[str, Any]

_BAND_NAMES = [
    band if band == "all" else f"F{band}" if ">" in band else f"F={band}" for band in BANDS
]
_CLASS_NAMES = {
    "content": "content",
    "functional": "functional",
    "content_and_functional": "all words",
    "punctuation": "punctuation",
}


def tagging_sections(analyses: Mapping[str, Record]) -> list[Section]:
    """Systems share tables only if they were analysed on the same column."""
    columns: dict[str, dict[str, Record]] = {}
    for name, record in analyses.items():
        if record["bands"]:
            columns.setdefault(record["column"], {})[name] = record
    return [section for group in columns.values() for section in _sections(group)]


def _sections(analyses: Mapping[str, Record]) -> list[Section]:
    first = next(iter(analyses.values()))
    case = "with case folded" if first["fold_case"] else "keeping case"
    blocks: list[Block] = [
        f"The {first['column']} column. F is a word's frequency in the training data, {case}. "
        '"All words" leaves out punctuation.',
        *(_remaining(name, record) for name, record in analyses.items()),
        Table(
            "Words by class",
            ("data", "content", "functional", "punctuation"),
            [(part, *counts.values()) for part, counts in first["word_classes"].items() if counts],
        ),
        _band_table("Words by training frequency", analyses, "count"),
        _band_table("Accuracy by training frequency", analyses, "accuracy"),
    ]
    blocks += [_confusions(n, record) for n, record in analyses.items() if record["tag_confusions"]]
    sections = [Section("Tags", blocks), Section("Unseen words", _odds_blocks(analyses))]
    if first["single_piece"]:  # In the titles, which go wherever a figure or table is exported.
        for section in sections:
            for index, block in enumerate(section.blocks):
                if not isinstance(block, str) and block.title != "Words by class":
                    section.blocks[index] = replace(
                        block, title=f"{block.title} (single-piece words)"
                    )
    return sections


def _remaining(name: str, record: Record) -> str:
    kept, total = record["words_kept"], record["words"]
    if record["single_piece"]:
        return f"{name}: {kept:,} of {total:,} words are a single piece, and only they count here."
    return f"{name}: all {total:,} tagged words count here."


def _band_cell(band: Record, key: str) -> Cell:
    too_few = key == "accuracy" and 0 < band["count"] < MIN_WORDS
    return Numbers("not estimable") if too_few else band[key]


def _band_table(title: str, analyses: Mapping[str, Record], key: str) -> Table:
    if key == "count" and not any(record["single_piece"] for record in analyses.values()):
        counts = [[band[key] for band in r["bands"]["content"].values()] for r in analyses.values()]
        if all(row == counts[0] for row in counts):
            analyses = {"any": next(iter(analyses.values()))}
    rows = [
        (name, label, *(_band_cell(record["bands"][word_class][band], key) for band in BANDS))
        for name, record in analyses.items()
        for word_class, label in _CLASS_NAMES.items()
    ]
    return Table(title, ("system", "words", *_BAND_NAMES), rows)


def _confusions(name: str, record: Record) -> Table:
    rows = [
        (row["gold"], row["predicted"], row["count"], row["unseen"], ", ".join(row["examples"]))
        for row in record["tag_confusions"]
    ]
    header = ("gold", "predicted", "count", "unseen", "commonest words")
    return Table(f"Commonest tag confusions: {name}", header, rows)


def _odds_blocks(analyses: Mapping[str, Record]) -> list[Block]:
    blocks: list[Block] = [f"{name}: {record['verdict']}" for name, record in analyses.items()]
    curves = {
        name: record["odds_ratios"]
        for name, record in analyses.items()
        if any(point["odds_ratio"] for point in record["odds_ratios"])
    }
    if curves:
        blocks.append(odds_curves("Odds of a right tag, seen over unseen content words", curves))
    header = (
        "k",
        "seen",
        "unseen",
        "ratio (Woolf)",
        "over types",
        "within categories",
        "equivalence p",
    )
    for name, points in curves.items():
        note = (
            "Intervals are 95%. A small equivalence p shows the ratio to be within a factor of "
            f"{analyses[name]['margin']:g} of 1."
        )
        if any(point["zero_cell"] and point["odds_ratio"] for point in points):
            note += " * A cell was 0, so 0.5 was added to each."
        blocks.append(Table(f"Odds ratios: {name}", header, list(map(_odds_row, points)), note))
    return blocks


def _odds_row(point: Record) -> list[Cell]:
    row: list[Cell] = [point["max_frequency"], point["seen"]["count"], point["unseen"]["count"]]
    if point["not_estimable"]:
        return [*row, Numbers("not estimable"), None, None, None]
    ratio = interval(point["low"], point["high"], point["odds_ratio"])
    types, within = point["type_bootstrap"], point["mantel_haenszel"]
    return [
        *row,
        Numbers(ratio + " *" * point["zero_cell"]),
        types and interval(types["low"], types["high"]),
        within and interval(within["low"], within["high"], within["odds_ratio"]),
        p_value(point["equivalence"]["p_value"]),
    ]
