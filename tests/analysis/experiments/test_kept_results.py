"""The study results kept in benchmarks/results."""

import re

import pytest
from support import ROOT

import ramura

BENCHMARKS = ROOT / "benchmarks"


def merged(study, out, **options):
    result = ramura.study(
        BENCHMARKS / f"{study}.toml", merge=BENCHMARKS / "results" / study, out=out, **options
    )
    assert not result.failed
    return result


def test_the_vietnamese_results_merge_without_data_and_give_the_published_f1(tmp_path):
    runs = merged("vietnamese", tmp_path).runs
    found = {
        recipe: runs[f"vi-niivtb/{recipe}/seed-1"]["brackets"]["f1"]
        for recipe in ("tran2020", "default")
    }
    page = (ROOT / "docs/vietnamese.md").read_text("utf-8")
    rows = re.findall(r"^\| `(\w+)` \| [\d.]+ \| [\d.]+ \| ([\d.]+) \|", page, re.MULTILINE)
    assert found == pytest.approx({recipe: float(f1) for recipe, f1 in rows}, abs=0.005)


@pytest.mark.parametrize("study", ["vietnamese", "romanian"])
def test_the_results_give_the_published_verdicts_and_no_others(study, tmp_path):
    found = [
        f"**{claim['verdict']}**: {claim['value']:.2f} ({claim['low']:.2f} to {claim['high']:.2f})"
        for claim in merged(study, tmp_path).to_dict()["claims"]
        if claim["value"] is not None
    ]
    page = (ROOT / "docs" / f"{study}.md").read_text("utf-8")
    published = re.findall(r"\*\*[a-z ]+\*\*: \S+ \(\S+ to \S+\)", page)
    assert published
    assert sorted(published) == sorted(found)


def test_a_merged_study_exports_no_table_twice_and_none_empty(tmp_path):
    merged("romanian", tmp_path / "study", export=tmp_path / "tables", formats=["csv"])
    tables = {path.stem: path.read_text("utf-8") for path in (tmp_path / "tables").glob("*.csv")}
    assert {"words-by-class", "accuracy-by-training-frequency-single-piece-words"} <= set(tables)
    assert len(set(tables.values())) == len(tables)
    assert [name for name, text in tables.items() if len(text.splitlines()) < 2] == []
