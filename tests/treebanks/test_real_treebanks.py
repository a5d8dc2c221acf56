"""Counts that other programs gave for real treebanks."""

import json

import pytest


@pytest.mark.parametrize(
    ("file", "scheme", "expected"),
    [
        ("vi-niivtb/train.mrg", "niivtb", (47_511, 36_562, 13_878, 9_701)),
        ("vi-niivtb/dev.mrg", "niivtb", (5_344, 4_088, 1_520, 1_098)),
        ("id-icon/train.txt", "penn", (145_794, 99_447, 44_678, 21_379)),
        ("id-icon/dev.txt", "penn", (18_291, 12_498, 5_652, 2_654)),
    ],
)
def test_words_and_brackets(cli, shared, file, scheme, expected):
    outcome = cli("stats", shared / "data" / file, "--scheme", scheme, "--json")
    stats = json.loads(outcome.out)
    labels = stats["labels"]
    assert (stats["words"], stats["brackets"], labels["NP"], labels["VP"]) == expected
    assert not outcome.err


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("ro_rrt-ud-dev.conllu", [8_633, 6_217, 2_223]),
        ("ro_rrt-ud-test.conllu", [8_277, 5_964, 2_083]),
        ("train.tsv", [92_680, 68_751, 23_694]),
    ],
)
def test_word_classes(cli, shared, file, expected):
    outcome = cli("stats", shared / "data/ro-rrt" / file, "--scheme", "multext", "--json")
    assert list(json.loads(outcome.out)["word_classes"].values()) == expected


@pytest.mark.parametrize(
    ("file", "format"),
    [
        ("vi-niivtb/dev.mrg", "brackets"),
        ("id-icon/dev.txt", "brackets"),
        ("ro-rrt/dev.tsv", "columns"),
        ("ro-rrt/ro_rrt-ud-dev.conllu", "conllu"),
        ("vi-ud/vi_vtb-ud-test.conllu", "conllu"),
    ],
)
def test_converting_to_the_same_format_changes_nothing(cli, shared, file, format):
    path = shared / "data" / file
    assert cli("convert", path, "--to", format).out.strip() == path.read_text("utf-8").strip()


def test_the_real_typos_are_found(cli, shared):
    path = shared / "data/vi-niivtb/train.mrg"
    stats = json.loads(cli("stats", path, "--scheme", "niivtb", "--json").out)
    typos = {typo["label"]: typo["lines"] for typo in stats["possible_typos"]}
    lines = path.read_text("utf-8").split("\n")
    for label in ("NPCMP", "SBARR"):
        assert typos[label] == [f"{path}:{n}" for n, text in enumerate(lines, 1) if label in text]
