"""The study results kept in benchmarks/results."""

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
