"""A short run of the simulation in ``benchmarks/intervals.py``."""

import runpy

import pytest
from support import ROOT

SIMULATION = runpy.run_path(str(ROOT / "benchmarks" / "intervals.py"))


@pytest.mark.parametrize("name", SIMULATION["CASES"])
def test_intervals_cover_the_truth(name):
    covered = SIMULATION["coverage"](name, trials=150, samples=200)
    assert covered < 85 if name == "Woolf, repeated words" else 89 < covered < 99.5
