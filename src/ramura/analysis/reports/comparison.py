"""The sections that set systems side by side: scores, differences and dimensions."""

from collections.abc import Mapping
from typing import Any

from ramura.analysis.answers import DEPENDENCIES, TREE, Group
from ramura.analysis.reports.blocks import Block, LinkedTable, Section
from ramura.analysis.reports.links import Link
from ramura.analysis.significance import MIN_GOLD
from ramura.support.results import Cell, Proportion, PValue, Table, interval

Record = Mapping[str, Any]

_PAIR_HEADER = ("first", "second", "second - first", "95% interval", "p", "Holm p")


def _pair(pair: Record) -> tuple[Cell, ...]:
    span = interval(pair["low"], pair["high"])
    tests = PValue(pair["p_value"]), PValue(pair["holm_p_value"])
    return pair["first"], pair["second"], pair["difference"], span, *tests


def comparison_sections(comparison: Record) -> list[Section]:
    # Each measure's name, the name and the layer of its labels, and its record.
    every = [
        ("bracket F1", "bracket", TREE, comparison["brackets"]),
        *((f"{name} accuracy", name, name, one) for name, one in comparison["tags"].items()),
        ("lemma accuracy", "", "", comparison["lemmas"]),
        ("UAS", "", "", comparison["uas"]),
        ("LAS", "relation", DEPENDENCIES, comparison["las"]),
    ]
    measures = {measure: record for measure, _, _, record in every if record}
    rows = [
        (measure, name, score["score"], interval(score["low"], score["high"]))
        for measure, record in measures.items()
        for name, score in record["systems"].items()
    ]
    scores: list[Block] = [
        f"{comparison['sentences']:,} sentences. Convention: {comparison['convention']}.",
        Table(
            "Scores",
            ("measure", "system", "score", "95% interval"),
            rows,
            f"From {comparison['samples']:,} resamples of the sentences. Intervals cover the "
            "choice of test sentences, and not the choice of a training seed. Every word counts."
            + " With so few sentences, the intervals are too narrow."
            * (comparison["sentences"] < 50),
        ),
    ]
    pairs = [(name, *_pair(pair)) for name, record in measures.items() for pair in record["pairs"]]
    if not pairs:
        return [Section("Scores", scores)]
    note = "Paired bootstrap, two-sided. Holm p allows for testing several pairs at once."
    differences: list[Block] = [Table("Differences", ("measure", *_PAIR_HEADER), pairs, note)]
    differences += [
        _by_label(kind, layer, record)
        for _, kind, layer, record in every
        if record and layer and record["pairs"]
    ]
    return [Section("Scores", scores), Section("Comparison", differences)]


def _by_label(kind: str, layer: str, record: Record) -> Table:
    rows = [
        (label, one, pair) for label, one in record["by_label"].items() for pair in one["pairs"]
    ]
    return LinkedTable(
        f"Differences in F1 by label: {kind}",
        ("label", "gold", *_PAIR_HEADER),
        [(label, one["gold"], *_pair(pair)) for label, one, pair in rows],
        f"Holm p allows for all the rows. {len(record['too_rare'])} labels with under "
        f"{MIN_GOLD} gold instances are too rare to test.",
        [Link((pair["first"], pair["second"]), Group(layer, label)) for label, _, pair in rows],
    )


def _listed(dimensions: list[int] | None) -> str:
    return "not estimable" if dimensions is None else " ".join(map(str, dimensions)) or "none"


def _mass(value: float | None) -> Proportion | None:
    return None if value is None else Proportion(value)


def dimension_sections(record: Record) -> list[Section]:
    categories, names = record["categories"], list(record["widths"])
    blocks: list[Block] = [
        f"{name}: {record['widths'][name]} dimensions; {record['words_kept'][name]:,} of "
        f"{record['words']:,} words count here."
        for name in names
    ]
    if len(names) == 2:
        blocks += _shared_dimensions(record, names)
    for name in names:
        profiles = {category: found["models"][name] for category, found in categories.items()}
        rows = [
            (category, p["words"], _listed(p["likeliest"]), _mass(p.get("likeliest_mass")))
            for category, p in profiles.items()
        ]
        header = ("category", "correctly tagged", "ten likeliest dimensions", "their mass")
        blocks.append(Table(f"Dimensions by category: {name}", header, rows))
    return [Section("Dimensions: " + " and ".join(names), blocks)]


def _shared_dimensions(record: Record, names: list[str]) -> list[Block]:
    cka = "not estimable" if record["linear_cka"] is None else f"{record['linear_cka']:.3f}"
    blocks: list[Block] = [
        f"Linear CKA of the two models' hidden states, over {record['cka_words']:,} words: {cka}. "
        "It is 1 for the same geometry and near 0 for unrelated ones, "
        "however the dimensions are numbered."
    ]
    if len(set(record["widths"].values())) > 1:
        return [*blocks, "The widths differ, so the models have no dimensions in common."]
    shared = {
        name: found["common"] for name, found in record["categories"].items() if found["common"]
    }
    if not shared:
        return [*blocks, "Common dimensions are not estimable: too few words are tagged correctly."]
    found, chance = (
        sum(len(c["dimensions"]) for c in shared.values()),
        sum(c["chance_dimensions"] for c in shared.values()),
    )
    rows = [
        (
            category,
            _listed(common["dimensions"]),
            *(_mass(common[key][name]) for name in names for key in ("mass", "chance_mass")),
        )
        for category, common in shared.items()
    ]
    header = (
        "category",
        "common",
        *(text for n in names for text in (f"mass: {n}", f"by chance: {n}")),
    )
    return [
        *blocks,
        f"Over {len(shared)} categories the models have {found} dimensions in common, and chance "
        f"would give {chance:.1f}. The dimensions of separately trained encoders are not aligned, "
        "so an overlap near chance does not show that the models learnt different things. "
        "Models trained with the same seed start from the same tag head, which raises the overlap.",
        Table("Common dimensions", header, rows, "Common: among both models' ten likeliest."),
    ]
