"""The sections that set systems side by side: scores, differences and dimensions."""

from collections.abc import Sequence

from ramura.analysis.comparison import Compared
from ramura.analysis.dimensions import DimensionFindings
from ramura.analysis.reports.blocks import Block, Link, LinkedTable, Section, measure_name
from ramura.analysis.significance import MIN_GOLD, ContrastByLabel, Difference
from ramura.data.layers import DEPENDENCIES, TREE
from ramura.support.results import Cell, Proportion, PValue, Table, interval

PAIR_HEADER = ("first", "second", "second - first", "95% interval", "p", "Holm p")
_FEW_SENTENCES = 50


def pair_cells(pair: Difference) -> tuple[Cell, ...]:
    tests = PValue(pair.p_value), PValue(pair.holm_p_value)
    return pair.first, pair.second, pair.difference, interval(pair.low, pair.high), *tests


def comparison_sections(compared: Compared) -> list[Section]:
    rows: list[Sequence[Cell]] = []
    pairs: list[Sequence[Cell]] = []
    by_label = []
    for key, (layer, _, contrast) in compared.measures.items():
        measure = "bracket F1" if layer == TREE else measure_name(key)
        rows += [
            (measure, n, s.score, interval(s.low, s.high)) for n, s in contrast.systems.items()
        ]
        pairs += [(measure, *pair_cells(pair)) for pair in contrast.pairs]
        if contrast.pairs and isinstance(contrast, ContrastByLabel):
            by_label.append(_by_label(layer, contrast))
    note = (
        f"From {compared.samples:,} resamples of the sentences. Intervals cover the choice of test "
        "sentences, and not the choice of a training seed. Every word counts."
    )
    if compared.sentences < _FEW_SENTENCES:
        note += " With so few sentences, the intervals are too narrow."
    opening = f"{compared.sentences:,} sentences. Convention: {compared.convention}."
    scores = Table("Scores", ("measure", "system", "score", "95% interval"), rows, note)
    sections = [Section("Scores", [opening, scores])]
    if pairs:
        note = "Paired bootstrap, two-sided. Holm p allows for testing several pairs at once."
        differences = Table("Differences", ("measure", *PAIR_HEADER), pairs, note)
        sections.append(Section("Comparison", [differences, *by_label]))
    return sections


def _by_label(layer: str, found: ContrastByLabel) -> Table:
    rows = [(label, one.gold, pair) for label, one in found.by_label.items() for pair in one.pairs]
    kind = {TREE: "bracket", DEPENDENCIES: "relation"}.get(layer, layer)
    return LinkedTable(
        f"Differences in F1 by label: {kind}",
        ("label", "gold", *PAIR_HEADER),
        [(label, gold, *pair_cells(pair)) for label, gold, pair in rows],
        f"Holm p allows for all the rows. {len(found.too_rare)} labels with under "
        f"{MIN_GOLD} gold instances are too rare to test.",
        [Link((pair.first, pair.second), layer, label) for label, _, pair in rows],
    )


def _listed(dimensions: list[int] | None) -> str:
    return "not estimable" if dimensions is None else " ".join(map(str, dimensions)) or "none"


def dimension_sections(groups: Sequence[DimensionFindings]) -> list[Section]:
    """A model's own table is only in the first section that has the model."""
    sections, shown = [], set[str]()
    header = ("category", "correctly tagged", "ten likeliest dimensions", "their mass")
    for found in groups:
        names = " and ".join(found.widths)
        blocks: list[Block] = [
            f"{name}: {width} dimensions; {found.words_kept[name]:,} of {found.words:,} words "
            "count here."
            for name, width in found.widths.items()
        ]
        if len(found.widths) == 2:
            title = "Common dimensions" if len(groups) == 1 else f"Common dimensions: {names}"
            blocks += [_cka(found), *_common_dimensions(title, found)]
        for name in (name for name in found.widths if name not in shown):
            profiles = {category: one.models[name] for category, one in found.categories.items()}
            rows = [
                (
                    key,
                    p.words,
                    _listed(p.likeliest),
                    p.likeliest_mass and Proportion(p.likeliest_mass),
                )
                for key, p in profiles.items()
            ]
            blocks.append(Table(f"Dimensions by category: {name}", header, rows))
        shown.update(found.widths)
        sections.append(Section(f"Dimensions: {names}", blocks))
    return sections


def _cka(found: DimensionFindings) -> str:
    cka = "not estimable" if found.linear_cka is None else f"{found.linear_cka:.3f}"
    return (
        f"Linear CKA of the two models' hidden states, over {found.cka_words:,} words: {cka}. "
        "It is 1 for the same geometry and near 0 for unrelated ones, however the dimensions are "
        "numbered."
    )


def _common_dimensions(title: str, found: DimensionFindings) -> list[Block]:
    if len(set(found.widths.values())) > 1:
        return ["The widths differ, so the models have no dimensions in common."]
    if found.same_start:
        return [
            "Common dimensions are not given: both tag heads started from the same weights, which "
            "alone makes them overlap. Train one of the models with another --seed."
        ]
    shared = {name: one.common for name, one in found.categories.items() if one.common}
    if not shared:
        return ["Common dimensions are not estimable: too few words are tagged correctly."]
    header = ["category", "common"]
    rows: list[Sequence[Cell]] = []
    for name in found.widths:
        header += [f"mass: {name}", f"by chance: {name}"]
    for category, one in shared.items():
        masses = (Proportion(own[n]) for n in found.widths for own in (one.mass, one.chance_mass))
        rows.append((category, _listed(one.dimensions), *masses))
    common = sum(len(one.dimensions) for one in shared.values())
    chance = sum(one.chance_dimensions for one in shared.values())
    return [
        f"Over {len(shared)} categories the models have {common} dimensions in common, and chance "
        f"would give {chance:.1f}. The dimensions of separately trained encoders are not aligned, "
        "so an overlap near chance does not show that the models learnt different things.",
        Table(title, header, rows, "Common: among both models' ten likeliest."),
    ]
