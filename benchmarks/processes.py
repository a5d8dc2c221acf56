"""The processes that ``speed.py`` times."""

import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

WORKERS = Path(__file__).parent / "workers"
RAMURA = [sys.executable, "-m", "ramura"]


class Worker:
    """A system that is loaded and warm, and does one round of its task when asked."""

    def __init__(self, task: str, job: dict[str, Any], peer: str | None = None) -> None:
        """``peer`` is the Python of an environment that has benepar. Without it, Ramura runs."""
        script = WORKERS / ("run_benepar.py" if peer else "run_ramura.py")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "job.json"
            path.write_text(json.dumps(job))
            command = [peer or sys.executable, script, task, path]
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
            )
            self.facts = self._reply()

    def _reply(self) -> dict[str, Any]:
        assert self._process.stdout
        if not (line := self._process.stdout.readline()):
            sys.exit(f"{self._process.args} failed")
        return json.loads(line)

    def run(self, number: int) -> dict[str, Any]:
        print(number, file=self._process.stdin, flush=True)
        return self._reply()

    def close(self) -> dict[str, Any]:
        self._process.communicate()
        return self.facts


class Measured(NamedTuple):
    rates: list[float]
    """Sentences a second, in each round."""
    peak_megabytes: float

    @property
    def rate(self) -> float:
        return median(self.rates)


def take_turns(workers: dict[str, Worker], rounds: int) -> dict[str, Measured]:
    """Workers alternate, so that a slow minute of the machine falls on all of them."""
    replies = [{name: one.run(number) for name, one in workers.items()} for number in range(rounds)]
    measured = {}
    for name, worker in workers.items():
        worker.close()
        rates = [reply[name]["sentences"] / reply[name]["seconds"] for reply in replies]
        measured[name] = Measured(rates, replies[-1][name]["peak_megabytes"])
    return measured


def command(*arguments: object) -> Any:
    """What a Ramura command prints with ``--json``."""
    return json.loads(subprocess.check_output([*RAMURA, *map(str, arguments), "--json"]))


def hardware(device: str) -> str:
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    model = re.search(r"model name\s*: (.*)", text)
    name = f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}"
    if "_vnni" in text:
        name += " with VNNI"
    if device == "cuda":
        query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
        name += ", " + subprocess.check_output(query, text=True).splitlines()[0]
    return name
