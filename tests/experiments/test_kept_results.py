"""The study results kept in benchmarks/results."""

import re
import runpy

import pytest
from support import ROOT

import ramura

BENCHMARKS = ROOT / "benchmarks"
column = runpy.run_path(BENCHMARKS / "chart.py")["column"]


def merged(study, out):
    result = ramura.study(
        BENCHMARKS / f"{study}.toml", merge=BENCHMARKS / "results" / study, out=out
    )
    assert not result.failed
    return result


def test_the_vietnamese_results_merge_without_data_and_give_the_published_f1(tmp_path):
    f1 = merged("vietnamese", tmp_path).runs["vi-niivtb/default/seed-1"]["brackets"]["f1"]
    published = column("accuracy.md", "Constituency parsing", "test F1")["vi-default"]
    assert f1 == pytest.approx(published, abs=0.005)


def test_the_romanian_results_give_the_published_verdicts_and_no_others(tmp_path):
    found = [
        f"**{claim['verdict']}**: {claim['value']:.2f} ({claim['low']:.2f} to {claim['high']:.2f})"
        for claim in merged("romanian", tmp_path).to_dict()["claims"]
        if claim["value"] is not None
    ]
    page = (ROOT / "docs" / "romanian.md").read_text("utf-8")
    published = re.findall(r"\*\*[a-z ]+\*\*: \S+ \(\S+ to \S+\)", page)
    assert published
    assert sorted(published) == sorted(found)
