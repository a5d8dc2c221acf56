"""Results for a person to read, or as JSON."""

import json
from collections.abc import Iterable, Mapping, Sequence
from textwrap import fill
from typing import Any

from ramura.corpus.formats.escapes import escape
from ramura.report.blocks import Section, Table
from ramura.report.tables import as_text

Record = Mapping[str, Any]

_ROWS_SHOWN = 10
_TEXT_WIDTH = 100
_BRACKET_ROWS = {
    "F1": "f1",
    "precision": "precision",
    "recall": "recall",
    "exact match": "exact_match",
    "brackets matched": "matched",
    "brackets in gold": "gold",
    "brackets predicted": "predicted",
    "crossing brackets": "crossing",
    "crossing per sentence": "average_crossing",
    "sentences with no crossing": "no_crossing",
}


def print_json(record: Record) -> None:
    print(json.dumps(record, ensure_ascii=False, indent=2))


def _print_table(rows: Iterable[Sequence[Any]], header: Sequence[str] = ()) -> None:
    print(as_text(Table("", header, list(rows))))


def print_sections(sections: Iterable[Section]) -> None:
    """The text and the tables. Figures and drawings are for the report."""
    for section in sections:
        print(f"== {section.title} ==\n")
        for block in section.blocks:
            if isinstance(block, str):
                print(fill(block, _TEXT_WIDTH), end="\n\n")
            elif isinstance(block, Table):
                note = [fill(block.note, _TEXT_WIDTH)] if block.note else []
                print(block.title, as_text(block), *note, sep="\n", end="\n\n")


def _score_rows(scores: Record) -> dict[str, Any]:
    rows = {"sentences": scores["sentences"]}
    if scores.get("skipped"):
        rows["invalid, and skipped"] = scores["skipped"]
    for name, found in scores.get("segmentation", {}).items():
        rows[f"F1 of {name}"] = found["f1"]
    if scores["brackets"]:
        rows |= {name: scores["brackets"][key] for name, key in _BRACKET_ROWS.items()}
    for name, tags in scores["tags"].items():
        rows[f"{name} accuracy"] = tags["accuracy"]
        if "f1" in tags:
            rows[f"{name} F1"] = tags["f1"]
    return rows


def print_scores(scores: Record) -> None:
    print(f"Convention: {scores['convention']}\n")
    rows = _score_rows(scores)
    if "within_cutoff" in scores:
        short = _score_rows(scores["within_cutoff"])
        header = ("", "all", f"length <= {scores['cutoff']}")
        _print_table(((name, value, short.get(name)) for name, value in rows.items()), header)
    else:
        _print_table(rows.items())
    if scores["brackets"] and scores["brackets"]["by_label"]:
        print()
        keys = ("gold", "predicted", "precision", "recall", "f1")
        labels = scores["brackets"]["by_label"].items()
        body = [(label, *(score[key] for key in keys)) for label, score in labels]
        _print_table(body, ("label", *keys[:-1], "F1"))


def print_stats(stats: Record) -> None:
    keys = ("scheme", "sentences", "words", "longest_sentence", "brackets")
    rows = [(key.replace("_", " "), stats[key]) for key in keys]
    if stats["tags"]:
        rows += [(f"{name} words", count) for name, count in stats["word_classes"].items()]
    rows += [(f"distinct {name} tags", len(tags)) for name, tags in stats["tags"].items()]
    if stats["skipped"]:
        rows.append(("invalid, and skipped", stats["skipped"]))
    _print_table(rows)
    if stats["labels"]:
        print()
        _print_table(stats["labels"].items(), ("label", "count"))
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
