"""How fast the commands that need no model are on large files, beside other tools.

    python benchmarks/commands.py --data ../shared/data

Each figure is the CPU time of the best of a few rounds, without the time to start Python.
"""

import argparse
import gc
import gzip
import tempfile
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

import nltk
import results
import udapi
from processes import hardware

import ramura

CONLLU, TREES = "en-ewt/en_ewt-ud-train.conllu.gz", "en-craft/train.mrg.gz"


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--save", action="store_true", help="write the table into the docs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = reading_rows(arguments.data, Path(folder), arguments.rounds)
    note = f"One of {hardware('cpu')}; the training files of UD English-EWT and CRAFT."
    if arguments.save:
        results.save("commands", "task", rows, note)
    else:
        print(results.markdown({"heading": "task", "rows": rows, "note": note}))


if __name__ == "__main__":
    main()
