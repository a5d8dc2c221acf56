"""The expected calibration error of each kind of answer, in percent.

python benchmarks/calibration.py MODEL TEST
"""

import sys
from pathlib import Path

import results

import ramura

model, test = sys.argv[1:]
found = ramura.analyze(test, model=model).to_dict()["calibration"]
errors = {name: 100 * one["error"] for name, one in found.items()}
results.save_row("calibration", "model", f"`{Path(model).name}`", errors)
