"""The sections on layers of spans and of arcs. Each function takes every system's findings."""

from collections.abc import Iterable, Mapping

from ramura.analysis.reports.blocks import Block, Link, LinkedTable, Section, confusion_tables
from ramura.analysis.reports.charts import bars
from ramura.analysis.trees import ArcFindings, LengthScore, Score, SpanFindings
from ramura.support.results import Cell, Table


def span_sections(layer: str, parsers: Mapping[str, SpanFindings]) -> list[Section]:
    labels = _scores("label", {name: one.by_label for name, one in parsers.items()}, layer=layer)
    note = "Over the same span. (none) means that a bracket was missed, or was not in gold."
    for name, one in parsers.items():
        link = Link((name,), layer)
        labels += confusion_tables("Commonest label confusions", link, one.confusions, note=note)
    by_sentence = {name: _by_length(one.by_sentence_length) for name, one in parsers.items()}
    by_span = {name: _by_length(one.by_span_length) for name, one in parsers.items()}
    lengths = _scores("sentence length", by_sentence) + _scores("span length", by_span)
    lengths += [_unseen_spans(name, one) for name, one in parsers.items()]
    return [Section("Labels", labels + _distribution(layer, parsers)), Section("Lengths", lengths)]


def arc_sections(layer: str, parsers: Mapping[str, ArcFindings]) -> list[Section]:
    blocks: list[Block] = [
        "An arc is right if its head and its relation are; subtypes such as obl:agent are cut. "
        "By relation and by arc length, LAS is the F1 of the arcs. An arc's length is the "
        "distance in words between the head and the dependent."
    ]
    blocks += _scores("relation", {n: one.by_relation for n, one in parsers.items()}, "LAS", layer)
    note = "Where the two relations are the same, only the head is wrong."
    for name, one in parsers.items():
        title, link = "Commonest relation confusions", Link((name,), layer)
        blocks += confusion_tables(title, link, one.confusions, ["with a wrong head"], note)
    by_arc = {name: _by_length(one.by_arc_length) for name, one in parsers.items()}
    blocks += _scores("arc length", by_arc, "LAS")
    sizes = next(iter(parsers.values())).by_sentence_length
    las = {name: [row.las for row in one.by_sentence_length] for name, one in parsers.items()}
    lengths, title = [row.length for row in sizes], "LAS by sentence length"
    rows = list(zip(lengths, (row.words for row in sizes), *las.values(), strict=True))
    blocks.append(bars(title, lengths, las, across="sentence length", up="LAS"))
    blocks.append(Table(title, ("sentence length", "words", *las), rows))
    return [Section("Dependencies", blocks)]


def _by_length(rows: Iterable[LengthScore]) -> dict[str, Score]:
    return {row.length: row for row in rows}


def _scores(
    by: str, systems: Mapping[str, Mapping[str, Score]], measure: str = "F1", layer: str = ""
) -> list[Block]:
    """One chart for all systems, and a table each. With ``layer``, the groups are its labels."""
    first = next(iter(systems.values()))
    groups = [group for group, score in first.items() if score.gold]
    series = {name: [found[group].f1 for group in groups] for name, found in systems.items()}
    blocks: list[Block] = [bars(f"{measure} by {by}", groups, series, across=by, up=measure)]
    header = (by, "gold", "predicted", "precision", "recall", measure)
    for name, found in systems.items():
        rows = [(key, s.gold, s.predicted, s.precision, s.recall, s.f1) for key, s in found.items()]
        links = [Link((name,), layer, label) for label in found] if layer else []
        blocks.append(LinkedTable(f"Scores by {by}: {name}", header, rows, links=links))
    return blocks


def _distribution(layer: str, parsers: Mapping[str, SpanFindings]) -> list[Block]:
    counts = {part: own for part, own in next(iter(parsers.values())).labels.items() if own}
    labels = list(dict.fromkeys(label for own in counts.values() for label in own))
    if not labels:
        return []
    shares = {
        part: [100 * own.get(label, 0) / sum(own.values()) for label in labels]
        for part, own in counts.items()
    }
    rows: list[list[Cell]] = [
        [label, *(own.get(label, 0) for own in counts.values())] for label in labels
    ]
    links = [Link(tuple(parsers), layer, label) for label in labels]
    return [
        bars("Label distribution", labels, shares, across="", up="% of brackets"),
        LinkedTable("Label counts", ("label", *counts), rows, links=links),
    ]


def _unseen_spans(name: str, found: SpanFindings) -> Table:
    groups = ((row.length, row.without_unseen, row.with_unseen) for row in found.unseen_spans)
    return Table(
        f"Recall of spans with and without unseen words: {name}",
        ("span length", "spans without", "recall without", "spans with", "recall with"),
        [(length, a.gold, a.recall, b.gold, b.recall) for length, a, b in groups],
        "Long spans are harder, and likelier to hold an unseen word: compare within a length.",
    )
