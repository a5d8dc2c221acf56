"""Time Ramura beside benepar, in one run: parsing, training, and peak memory.

    python benchmarks/speed.py DATA/id-icon --peer .venv-benepar/bin/python

Each system runs in a process of its own, and they take turns, so that a slow minute of the machine
falls on both. See docs/performance.md for the method and for setting up the peer.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import ramura
from ramura.corpus.formats.notation import format_tree
from ramura.training.recipe import load_recipe

WORKERS = Path(__file__).parent / "workers"


class Worker:
    """A system that is loaded and warm, and does one round of its task when asked."""

    def __init__(self, python: str, system: str, task: str, job: Path) -> None:
        command = [python, str(WORKERS / f"run_{system}.py"), task, str(job)]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.setup = self._reply()

    def _reply(self) -> dict[str, Any]:
        assert self._process.stdout
        if not (line := self._process.stdout.readline()):
            sys.exit(f"{self._process.args} failed")
        return json.loads(line)

    def run(self, number: int) -> dict[str, Any]:
        print(number, file=self._process.stdin, flush=True)
        return self._reply()

    def close(self) -> None:
        self._process.communicate()


def measure(task: str, pythons: dict[str, str], job: Path, rounds: int) -> dict[str, Any]:
    workers = {system: Worker(python, system, task, job) for system, python in pythons.items()}
    replies: dict[str, list[dict[str, Any]]] = {system: [] for system in workers}
    for number in range(rounds):
        for system, worker in workers.items():
            replies[system].append(worker.run(number))
    results = {}
    for system, worker in workers.items():
        worker.close()
        rates = [reply["sentences"] / reply["seconds"] for reply in replies[system]]
        results[system] = {
            "sentences_per_second": median(rates),
            "rounds": rates,
            "peak_memory_gb": replies[system][-1]["peak_memory_gb"],
            **worker.setup,
        }
    return results


def write_job(arguments: argparse.Namespace, path: Path) -> None:
    job = {"recipe": arguments.recipe, "encoder": load_recipe(arguments.recipe).encoder}
    for part in ("train", "dev", "test"):
        file = next(arguments.data.glob(f"{part}.*"))
        sentences = ramura.read(file, scheme="penn")
        job |= {
            f"{part}_file": str(file),
            part: [{"words": one.words, "tree": format_tree(one)} for one in sentences],
        }
    path.write_text(json.dumps(job | {"rounds": arguments.rounds}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder with train, dev and test trees")
    parser.add_argument("--peer", help="the Python of an environment that has benepar")
    parser.add_argument("--recipe", default="fast", help="also gives benepar its encoder")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--task", choices=["parse", "train"], action="append")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    pythons = {"ramura": sys.executable} | ({"benepar": arguments.peer} if arguments.peer else {})
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder) / "job.json"
        write_job(arguments, job)
        results = {
            task: measure(task, pythons, job, arguments.rounds)
            for task in arguments.task or ("parse", "train")
        }
    machine = f"{os.cpu_count()} cores, {platform.machine()}"
    if arguments.json:
        print(json.dumps({"machine": machine, **results}, indent=2))
        return
    print(machine)
    for task, systems in results.items():
        for system, result in systems.items():
            rate, memory = result["sentences_per_second"], result["peak_memory_gb"]
            rounds = ", ".join(f"{rate:.1f}" for rate in result["rounds"])
            line = f"{task:5} {system:7} {rate:6.1f} sentences/s ({rounds}), {memory:.2f} GB"
            if system == "ramura" and (peer := systems.get("benepar")):
                line += f": {rate / peer['sentences_per_second']:.2f}x the speed"
                line += f" in {memory / peer['peak_memory_gb']:.2f}x the memory"
            print(line, result.get("note", ""))


if __name__ == "__main__":
    main()
