"""The sections on tags: accuracy by training frequency, confusions, and unseen words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ramura.analysis.answers import Group
from ramura.analysis.reports.blocks import Block, LinkedTable, Section
from ramura.analysis.reports.charts import odds_curves
from ramura.analysis.reports.links import Link, confusion_links
from ramura.analysis.unseen import MIN_WORDS
from ramura.analysis.words import BANDS
from ramura.support.results import Cell, Numbers, PValue, Table, interval

Record = Mapping[str, Any]

BAND_NAMES = [
    band if band == "all" else f"F{band}" if ">" in band else f"F={band}" for band in BANDS
]
# The title of the one table that counts all words, even in an analysis of single-piece words.
WORDS_BY_CLASS = "Words by class"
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
            WORDS_BY_CLASS,
            ("data", "content", "functional", "punctuation"),
            [(part, *counts.values()) for part, counts in first["word_classes"].items() if counts],
        ),
        _band_table("Words by training frequency", analyses, "count"),
        _band_table("Accuracy by training frequency", analyses, "accuracy"),
    ]
    blocks += [
        confusion_table("Commonest tag confusions", name, first["column"], record["tag_confusions"])
        for name, record in analyses.items()
        if record["tag_confusions"]
    ]
    unseen = [_unseen_accuracy(analyses), *_odds_blocks(analyses)]
    return [
        Section(title, [mark_single_piece(block, first) for block in own])
        for title, own in (("Tags", blocks), ("Unseen words", unseen))
    ]


def mark_single_piece(block: Block, record: Record) -> Block:
    """Say in the title if only single-piece words count, so that an exported table says it too."""
    if isinstance(block, str) or block.title == WORDS_BY_CLASS or not record["single_piece"]:
        return block
    return replace(block, title=f"{block.title} (single-piece words)")


def _remaining(name: str, record: Record) -> str:
    kept, total = record["words_kept"], record["words"]
    if record["single_piece"]:
        return f"{name}: {kept:,} of {total:,} words are a single piece, and only they count here."
    return f"{name}: all {total:,} tagged words count here."


def band_cell(band: Record, key: str = "accuracy") -> Cell:
    """A count or a percentage of a band. Too few words give no percentage."""
    too_few = key != "count" and 0 < band["count"] < MIN_WORDS
    return Numbers("not estimable") if too_few else band[key]


def _band_table(title: str, analyses: Mapping[str, Record], key: str) -> Table:
    if key == "count" and not any(record["single_piece"] for record in analyses.values()):
        counts = [[band[key] for band in r["bands"]["content"].values()] for r in analyses.values()]
        if all(row == counts[0] for row in counts):
            analyses = {"any": next(iter(analyses.values()))}
    rows = [
        (name, label, *(band_cell(record["bands"][word_class][band], key) for band in BANDS))
        for name, record in analyses.items()
        for word_class, label in _CLASS_NAMES.items()
    ]
    return Table(title, ("system", "words", *BAND_NAMES), rows)


def confusion_table(
    title: str, name: str, layer: str, found: Sequence[Record], *, unseen: bool = False
) -> Table:
    rows = [
        (row["gold"], row["predicted"], row["count"], row["unseen"], ", ".join(row["examples"]))
        for row in found
    ]
    header = ("gold", "predicted", "count", "unseen", "commonest words")
    links = confusion_links(name, layer, found, unseen=unseen)
    return LinkedTable(f"{title}: {name}", header, rows, links=links, linked_columns=2)


def _unseen_accuracy(analyses: Mapping[str, Record]) -> Table:
    rows: list[Sequence[Cell]] = []
    links: list[Link | None] = []
    for name, record in analyses.items():
        for word_class, label in _CLASS_NAMES.items():
            if (bands := record["bands"][word_class])["all"]["count"] and label != "punctuation":
                accuracies = (band_cell(bands[band]) for band in ("0", "1", ">0"))
                rows.append((label, name, bands["0"]["count"], *accuracies))
                link = Link((name,), Group(record["column"], unseen=True))
                links.append(link if label == "all words" else None)
    header = ("words", "system", "unseen words", "% right if unseen", "if seen once", "if seen")
    note = "A word is unseen if the training data does not have it."
    return LinkedTable("Accuracy on unseen and seen words", header, rows, note, links)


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
        PValue(point["equivalence"]["p_value"]),
    ]
