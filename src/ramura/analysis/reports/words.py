"""The sections on word layers: accuracy by training frequency, confusions, and unseen words."""

from collections.abc import Mapping, Sequence

from ramura.analysis.findings import Findings
from ramura.analysis.reports.blocks import (
    Block,
    Link,
    LinkedTable,
    Section,
    confusion_tables,
    qualified,
)
from ramura.analysis.reports.charts import odds_curves
from ramura.analysis.unseen import OddsPoint
from ramura.analysis.words import BANDS, MIN_WORDS, Band, WordFindings
from ramura.data.layers import LEMMAS
from ramura.support.results import Cell, Numbers, PValue, Table, interval

SINGLE_PIECE = "single-piece words"
_BAND_NAMES = dict(zip(BANDS, ("F=0", "F=1", "F>1", "F>0", "all"), strict=True))
_CLASS_NAMES = {
    "content": "content",
    "functional": "functional",
    "content_and_functional": "all words",
    "punctuation": "punctuation",
}
_CONFUSION_COLUMNS = ("unseen", "commonest words")

Rows = list[Sequence[Cell]]
Bands = Mapping[str, Mapping[str, Band]]


def _percentage(band: Band, value: float | None) -> Cell:
    return Numbers("not estimable") if 0 < band.count < MIN_WORDS else value


def _accuracies(bands: Mapping[str, Band], names: Sequence[str]) -> list[Cell]:
    return [_percentage(bands[name], bands[name].accuracy) for name in names]


def word_sections(layer: str, systems: Mapping[str, WordFindings]) -> list[Section]:
    """For a layer that is not a tag column."""
    blocks: list[Block] = []
    title = "Lemma" if layer == LEMMAS else layer
    for name, found in systems.items():
        every, unseen = (Link((name,), layer, unseen=only) for only in (False, True))
        rows = [
            (_BAND_NAMES[key], b.count, _percentage(b, b.accuracy), _percentage(b, b.copying))
            for key, b in found.bands.items()
        ]
        blocks.append(
            LinkedTable(
                f"{title} accuracy by training frequency: {name}",
                ("frequency", "words", "accuracy", "by copying the word"),
                rows,
                "F is a word's frequency in the training data, so F=0 are the unseen words. The "
                "last column is what a system would get by giving each word as its own answer.",
                [{"0": unseen, "all": every}.get(key) for key in found.bands],
            )
        )
        for heading, link, own in (
            (f"Commonest wrong {layer}", every, found.confusions),
            (f"Wrong {layer} of unseen words", unseen, found.unseen_confusions),
        ):
            blocks += confusion_tables(heading, link, own, _CONFUSION_COLUMNS)
    return [Section(layer.capitalize(), blocks)]


def tag_sections(analyses: Mapping[str, Findings], *, word_classes: bool = True) -> list[Section]:
    """Systems share tables only if they were analysed on the same column."""
    sections = []
    for column in dict.fromkeys(one.column for one in analyses.values() if one.column):
        group = {name: one for name, one in analyses.items() if one.column == column}
        first = next(iter(group.values()))
        case = "with case folded" if first.fold_case else "keeping case"
        opening: list[Block] = [
            f"The {column} column. F is a word's frequency in the training data, {case}. "
            '"All words" leaves out punctuation.',
            *(_words_counted(name, one) for name, one in group.items()),
        ]
        if word_classes:
            rows: Rows = [(part, *own.values()) for part, own in first.word_classes.items() if own]
            header = ("data", "content", "functional", "punctuation")
            opening.append(Table("Words by class", header, rows))
        bands = {name: one.bands for name, one in group.items() if one.bands}
        tags = _band_tables(bands, first.single_piece)
        for name, one in group.items():
            title, link = "Commonest tag confusions", Link((name,), column)
            tags += confusion_tables(title, link, one.tag_confusions, _CONFUSION_COLUMNS)
        unseen = [_unseen_accuracy(column, bands), *_odds_blocks(group)]
        if first.single_piece:
            tags, unseen = qualified(tags, SINGLE_PIECE), qualified(unseen, SINGLE_PIECE)
        sections += [Section("Tags", opening + tags), Section("Unseen words", unseen)]
    return sections


def _words_counted(name: str, found: Findings) -> str:
    kept, total = found.words_kept, found.words
    if found.single_piece:
        return f"{name}: {kept:,} of {total:,} words are a single piece, and only they count here."
    return f"{name}: all {total:,} tagged words count here."


def _band_tables(systems: Mapping[str, Bands], single_piece: bool) -> list[Block]:
    counts: dict[str, Rows] = {
        name: [
            (label, *(b.count for b in own[key].values())) for key, label in _CLASS_NAMES.items()
        ]
        for name, own in systems.items()
    }
    first = next(iter(counts.values()))
    if not single_piece and all(rows == first for rows in counts.values()):
        counts = {"any": first}
    sizes: Rows = [(name, *row) for name, rows in counts.items() for row in rows]
    accuracies = [
        (name, label, *_accuracies(own[key], list(BANDS)))
        for name, own in systems.items()
        for key, label in _CLASS_NAMES.items()
    ]
    header = ("system", "words", *_BAND_NAMES.values())
    return [
        Table("Words by training frequency", header, sizes),
        Table("Accuracy by training frequency", header, accuracies),
    ]


def _unseen_accuracy(column: str, systems: Mapping[str, Bands]) -> Table:
    rows, links = [], []
    for name, classes in systems.items():
        for key, label in _CLASS_NAMES.items():
            if (bands := classes[key])["all"].count and key != "punctuation":
                rows.append((label, name, bands["0"].count, *_accuracies(bands, ("0", "1", ">0"))))
                link = Link((name,), column, unseen=True)
                links.append(link if label == "all words" else None)
    header = ("words", "system", "unseen words", "% right if unseen", "if seen once", "if seen")
    note = "A word is unseen if the training data does not have it."
    return LinkedTable("Accuracy on unseen and seen words", header, rows, note, links)


def _odds_blocks(analyses: Mapping[str, Findings]) -> list[Block]:
    blocks: list[Block] = [f"{name}: {one.verdict}" for name, one in analyses.items()]
    curves = {
        name: one.odds_ratios
        for name, one in analyses.items()
        if any(point.odds_ratio for point in one.odds_ratios)
    }
    if curves:
        blocks.append(odds_curves("Odds of a right tag, seen over unseen content words", curves))
    header = (
        "k",
        "seen",
        "unseen",
        "odds ratio",
        "Woolf alone",
        "types alone",
        "within categories",
    )
    for name, points in curves.items():
        note = (
            "Intervals are 95%. That of the odds ratio, which the verdict and the figure use too, "
            "spans two others: Woolf's, which takes every word as independent, and a bootstrap "
            "over word types, which allows for repeated words. A small equivalence p "
            "shows the ratio to be within a factor of "
            f"{analyses[name].margin:g} of 1."
        )
        if any(point.zero_cell and point.odds_ratio for point in points):
            note += " * A cell was 0, so 0.5 was added to each."
        rows = list(map(_odds_row, points))
        blocks.append(Table(f"Odds ratios: {name}", (*header, "equivalence p"), rows, note))
    return blocks


def _odds_row(point: OddsPoint) -> list[Cell]:
    row: list[Cell] = [point.max_frequency, point.seen.count, point.unseen.count]
    both = point.cautious()
    if both is None or point.low is None or point.high is None or point.equivalence is None:
        return [*row, Numbers("not estimable"), None, None, None, None]
    ratio = interval(both.low, both.high, both.odds_ratio)
    types, within = point.type_bootstrap, point.mantel_haenszel
    return [
        *row,
        Numbers(f"{ratio} *") if point.zero_cell else ratio,
        interval(point.low, point.high),
        interval(types.low, types.high) if types else None,
        interval(within.low, within.high, within.odds_ratio) if within else None,
        PValue(point.equivalence.p_value),
    ]
