"""``ramura search --count`` beside NLTK's tgrep, each a whole process from the file to the count.

    python benchmarks/search.py TREEBANK [--trees 30000] [--pattern PATTERN]...

TREEBANK has one tree a line, and is repeated up to the number of trees. Times are CPU seconds.
Ramura also runs on a tenth of the trees, to show whether its memory grows with the file.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import results
from processes import RAMURA, hardware

PATTERNS = ["NP < PP", "NP $. VP", "VP << /^NN/ !> S"]
TGREP = """
import sys
from nltk.tgrep import tgrep_positions
from nltk.tree import ParentedTree
trees = map(ParentedTree.fromstring, open(sys.argv[2], encoding="utf-8"))
print(sum(map(len, tgrep_positions(sys.argv[1], trees))))
"""


class Run(NamedTuple):
    matches: int
    seconds: float
    megabytes: float


def run(*command: str | Path) -> Run:
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(int(output), usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank", type=Path)
    parser.add_argument("--trees", type=int, default=30_000)
    parser.add_argument("--pattern", action="append")
    arguments = parser.parse_args()
    lines = [line for line in arguments.treebank.read_text("utf-8").splitlines() if line.strip()]
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        whole, tenth = Path(folder) / "whole.mrg", Path(folder) / "tenth.mrg"
        for path, count in ((whole, arguments.trees), (tenth, arguments.trees // 10)):
            with path.open("w", encoding="utf-8") as file:
                file.writelines(line + "\n" for line in islice(cycle(lines), count))
        for pattern in arguments.pattern or PATTERNS:
            ours = run(*RAMURA, "search", pattern, whole, "--count")
            small = run(*RAMURA, "search", pattern, tenth, "--count")
            theirs = run(sys.executable, "-c", TGREP, pattern, whole)
            if ours.matches != theirs.matches:
                sys.exit(f"{pattern}: Ramura counts {ours.matches}, and tgrep {theirs.matches}")
            rows[f"`{pattern}`"] = {
                "matches": ours.matches,
                "Ramura, s": ours.seconds,
                "`nltk.tgrep`, s": theirs.seconds,
                "ratio": theirs.seconds / ours.seconds,
                "Ramura, MB": round(ours.megabytes),
                "on a tenth, MB": round(small.megabytes),
            }
    note = f"CPU seconds for {arguments.trees:,} trees, on {hardware('cpu')}."
    results.save("search", "pattern", rows, note)


if __name__ == "__main__":
    main()
