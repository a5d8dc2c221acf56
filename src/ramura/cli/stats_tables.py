"""A treebank's statistics, for a person to read."""

from collections.abc import Sequence

from ramura.cli.display import Record, print_table
from ramura.formats.escapes import escape

_ROWS_SHOWN = 10


def print_stats(stats: Record) -> None:
    keys = ("scheme", "sentences", "words", "longest_sentence", "brackets")
    rows = [(key.replace("_", " "), stats[key]) for key in keys]
    if stats["tags"]:
        rows += [(f"{name} words", count) for name, count in stats["word_classes"].items()]
    rows += [(f"distinct {name} tags", len(tags)) for name, tags in stats["tags"].items()]
    if stats["skipped"]:
        rows.append(("invalid, and skipped", stats["skipped"]))
    print_table(rows)
    if stats["labels"]:
        print()
        print_table(stats["labels"].items(), ("label", "count"))
    typos = [
        f"{typo['kind']} {escape(typo['label'])}, like {escape(typo['resembles'])}: "
        + ", ".join(typo["lines"])
        for typo in stats["possible_typos"]
    ]
    _print_findings("Possible typos", typos, limit=50)
    repeats = [", ".join(lines[:5]) + ", ..." * (len(lines) > 5) for lines in stats["duplicates"]]
    _print_findings("Sentences repeated within a file", repeats)
    for pair in stats["shared"][:_ROWS_SHOWN]:
        title = "Sentences shared by {} and {}".format(*pair["files"])
        _print_findings(title, [" = ".join(lines) for lines in pair["lines"]])
    if len(stats["shared"]) > _ROWS_SHOWN:
        print(f"\n{len(stats['shared']):,} pairs of files share sentences; --json lists them all")


def _print_findings(title: str, findings: Sequence[str], limit: int = _ROWS_SHOWN) -> None:
    if findings:
        print(f"\n{title}: {len(findings):,}")
        for finding in findings[:limit]:
            print(f"  {finding}")
        if len(findings) > limit:
            print("  ...; --json lists them all")
