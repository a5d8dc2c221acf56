"""How fast the commands that need no model are on large files, beside other tools.

    python benchmarks/commands.py --data DATA

Each figure is the CPU time of the best of a few rounds, without the time to start Python.
Scoring is timed once, as a whole command.
"""

import argparse
import gc
import gzip
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import nltk
import results
import udapi
from processes import hardware

import ramura

CONLLU, TREES = "en-ewt/en_ewt-ud-train.conllu.gz", "en-craft/train.mrg.gz"
SCORED = 22_000


def seconds(work: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        gc.collect()
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def unpacked(path: Path, folder: Path) -> Path:
    target = folder / path.stem
    target.write_bytes(gzip.decompress(path.read_bytes()))
    return target


def reading_rows(data: Path, folder: Path, rounds: int) -> results.Rows:
    """Every tool keeps a CoNLL-U file in memory, as Udapi must, and streams the trees."""
    conllu, trees = (unpacked(data / name, folder) for name in (CONLLU, TREES))
    out = folder / "out"

    def nltk_trees() -> map:
        return map(nltk.Tree.fromstring, trees.read_text("utf-8").splitlines())

    def nltk_convert() -> None:
        out.write_text("".join(f"{tree.pformat(margin=10**9)}\n" for tree in nltk_trees()), "utf-8")

    contests = {
        "read CoNLL-U": (
            conllu,
            lambda: list(ramura.read(conllu)),
            "Udapi",
            lambda: udapi.Document(str(conllu)),
        ),
        "read and write CoNLL-U": (
            conllu,
            lambda: ramura.write(list(ramura.read(conllu)), out, format="conllu"),
            "Udapi",
            lambda: udapi.Document(str(conllu)).store_conllu(str(out)),
        ),
        "read brackets": (
            trees,
            lambda: deque(ramura.read(trees), 0),
            "NLTK",
            lambda: deque(nltk_trees(), 0),
        ),
        "read and write brackets": (
            trees,
            lambda: ramura.write(ramura.read(trees), out, format="brackets"),
            "NLTK",
            nltk_convert,
        ),
    }
    counts = {path: sum(1 for _ in ramura.read(path)) for path in (conllu, trees)}
    return {
        name: {
            "sentences a second": round(counts[path] / seconds(ours, rounds)),
            "peer": peer,
            "the peer's": round(counts[path] / seconds(theirs, rounds)),
        }
        for name, (path, ours, peer, theirs) in contests.items()
    }


def with_errors(sentences: Iterable[ramura.Sentence], seed: int) -> Iterator[ramura.Sentence]:
    """A stand-in for predictions: a tenth of the labels, tags and lemmas are swapped for others."""
    rng = random.Random(seed)

    def spoilt(values: Sequence[str]) -> list[str]:
        return [rng.choice(values) if rng.random() < 0.1 else value for value in values]

    for one in sentences:
        layers: dict = {name: spoilt(layer) for name, layer in one.word_layers().items()}
        if arcs := one.dependencies:
            layers["dependencies"] = ramura.Dependencies(arcs.heads, spoilt(arcs.relations))
        if tree := one.tree:
            labels = zip(
                spoilt([label for label, _, _ in tree.brackets]), tree.brackets, strict=True
            )
            layers["tree"] = ramura.Tree([old._replace(label=new) for new, old in labels])
        yield one.annotated(layers)


def usage(*arguments: object) -> tuple[float, int]:
    """A command's CPU seconds and peak megabytes, on one thread."""
    command = [
        "/usr/bin/time",
        "-f",
        "%U %S %M",
        sys.executable,
        "-m",
        "ramura",
        *map(str, arguments),
    ]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, capture_output=True, text=True, check=True, env=environment)
    user, system, kilobytes = map(float, done.stderr.splitlines()[-1].split())
    return user + system, round(kilobytes / 1024)


def scoring_rows(data: Path, folder: Path) -> results.Rows:
    rows = {}
    for name, format in ((CONLLU, "conllu"), (TREES, "brackets")):
        gold = list(islice(cycle(ramura.read(data / name, scheme="penn")), SCORED))
        files = [folder / f"{number}.{format}" for number in range(3)]
        for seed, file in enumerate(files):
            ramura.write(with_errors(gold, seed) if seed else gold, file, format=format)
        for command, count in (("score", 2), ("score --raw", 2), ("compare", 3)):
            time_taken, megabytes = usage(*command.split(), *files[:count])
            rows[f"`{command}`, {format}"] = {"CPU seconds": time_taken, "peak MB": megabytes}
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--save", action="store_true", help="write the table into the docs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = reading_rows(arguments.data, Path(folder), arguments.rounds)
        scoring = scoring_rows(arguments.data, Path(folder))
    note = f"One of {hardware('cpu')}; the training files of UD English-EWT and CRAFT."
    sized = f"{note} {SCORED:,} sentences; `compare` has two systems and 10,000 resamples."
    for name, heading, own, text in (
        ("commands", "task", rows, note),
        ("scoring", "command", scoring, sized),
    ):
        if arguments.save:
            results.save(name, heading, own, text)
        else:
            print(results.markdown({"heading": heading, "rows": own, "note": text}))


if __name__ == "__main__":
    main()
