"""The study results kept in benchmarks/results."""

from support import ROOT

import ramura


def test_the_vietnamese_results_merge_without_data_and_give_the_published_f1(tmp_path):
    benchmarks = ROOT / "benchmarks"
    result = ramura.study(
        benchmarks / "vietnamese.toml", merge=benchmarks / "results/vietnamese", out=tmp_path
    )
    assert not result.failed
    f1 = result.runs["vi-niivtb/default/seed-1"]["brackets"]["f1"]
    page = (ROOT / "docs/accuracy.md").read_text("utf-8")
    row = next(line for line in page.splitlines() if line.startswith("| `vi-default` |"))
    assert f"{f1:.2f}" in row
