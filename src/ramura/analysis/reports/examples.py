"""The section on wrong sentences."""

from collections.abc import Iterator, Mapping
from typing import Any

from ramura.analysis.answers import DEPENDENCIES, TREE, Group
from ramura.analysis.reports.blocks import Block, Example, LinkedTable, Section
from ramura.analysis.reports.links import Link, layer_name
from ramura.analysis.reports.wrong_sentences import WrongSentences, short_files
from ramura.support.results import Table

Record = Mapping[str, Any]


def example_sections(analyses: Mapping[str, Record], wrong: WrongSentences | None) -> list[Section]:
    """The worst sentences; with ``wrong``, also an overview and an example of each confusion."""
    blocks: list[Block] = list(_worst_sentences(analyses))
    if wrong and wrong.layers:
        blocks = [_overview(wrong), *blocks, *_examples(analyses, wrong)]
    return [Section("Wrong sentences", blocks)] if blocks else []


def _overview(wrong: WrongSentences) -> Table:
    links = [Link((name,), Group(layer)) for name, own in wrong.layers.items() for layer in own]
    rows = [(layer_name(link.group.layer), link.systems[0], wrong.count(link)) for link in links]
    header = ("layer", "system", "sentences with a mistake")
    return LinkedTable("Wrong sentences by layer", header, rows, links=links)


def _examples(analyses: Mapping[str, Record], wrong: WrongSentences) -> Iterator[Example]:
    """One for each of the commonest confusions of brackets and of relations."""
    for name in wrong.layers:
        for layer, key in ((TREE, "parsing"), (DEPENDENCIES, "dependencies")):
            rows = analyses[name][key]["confusions"] if analyses[name][key] else ()
            for row in sorted(rows, key=lambda row: -row["count"])[: wrong.examples]:
                link = Link((name,), Group(layer, confusion=(row["gold"], row["predicted"])))
                yield Example(link.title, link)


def _worst_sentences(analyses: Mapping[str, Record]) -> Iterator[Table]:
    for name, record in analyses.items():
        if worst := record["parsing"] and record["parsing"]["worst_sentences"]:
            # A source is FILE:LINE, so the line stays with the file's name.
            places = [row["source"].rpartition(":") for row in worst]
            files = short_files(file for file, _, _ in places if file)
            rows = [
                (
                    row["sentence"],
                    files.get(file, "") + colon + line,
                    len(row["words"]),
                    row["errors"],
                    row["f1"],
                )
                for row, (file, colon, line) in zip(worst, places, strict=True)
            ]
            links = [Link((name,), Group(TREE, sentence=row["sentence"] - 1)) for row in worst]
            header = ("sentence", "source", "words", "errors", "F1")
            yield LinkedTable(f"Most bracket errors: {name}", header, rows, links=links)
