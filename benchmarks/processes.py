"""The processes that ``speed.py`` times."""

import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

WORKERS = Path(__file__).parent / "workers"
RAMURA = [sys.executable, "-m", "ramura"]


class Worker:
    """A system that is loaded and warm, and does one round of its task when asked."""

    def __init__(
        self, task: str, job: dict[str, Any], peer: str | None = None, system: str = "benepar"
    ) -> None:
        """``peer`` is the Python of an environment that has ``system``. Without it, Ramura runs."""
        script = WORKERS / f"run_{system if peer else 'ramura'}.py"
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "job.json"
            path.write_text(json.dumps(job | {"started": time.time()}))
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


def take_turns(workers: dict[str, Worker], rounds: int) -> dict[str, dict[str, Any]]:
    """Workers alternate, so that a slow minute of the machine falls on all of them."""
    replies = [{name: one.run(number) for name, one in workers.items()} for number in range(rounds)]
    results = {}
    for name, worker in workers.items():
        rates = [reply[name]["sentences"] / reply[name]["seconds"] for reply in replies]
        results[name] = worker.close() | {
            "sentences_per_second": median(rates),
            "rounds": rates,
            "peak_memory_gb": replies[-1][name]["peak_memory_gb"],
        }
    return results


def command(*arguments: object) -> Any:
    """What a Ramura command prints with ``--json``."""
    return json.loads(subprocess.check_output([*RAMURA, *map(str, arguments), "--json"]))


def hardware(device: str) -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    name = f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}"
    if device == "cuda":
        query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
        name += ", " + subprocess.check_output(query, text=True).splitlines()[0]
    return name


def first_tree_seconds(model: Path, sentences: Path, device: str) -> float:
    """From starting ``ramura predict`` until its first line arrives."""
    started = time.perf_counter()
    arguments = [*RAMURA, "predict", model, sentences, "--from=tokens", f"--device={device}"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as process:
        assert process.stdout
        if not process.stdout.readline():
            sys.exit(f"{arguments} failed")
        seconds = time.perf_counter() - started
        process.kill()
    return seconds
