"""``ramura predict`` on one large file of text with few line breaks, beside the library.

    python benchmarks/corpus.py MODEL TEXT [--megabytes 100] [--seconds N]

TEXT is repeated to the size asked for, in lines of 10 MB. The library's ``pipe`` gets the same
text as short paragraphs, and writes nothing. Times include starting and loading the model. With
``--seconds``, each run is stopped after that long. Memory is that of all a run's processes.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import psutil
import results
from processes import RAMURA, hardware

from ramura.data.text.lines import read_lines

LINE_BYTES = 10_000_000
LINES_IN_A_PARAGRAPH = 10
LIBRARY = """
import sys, ramura
for sentences in ramura.load(sys.argv[1]).pipe(open(sys.argv[2], encoding="utf-8")):
    print("1\\t\\n" * sum(len(one.words) for one in sentences), end="", flush=True)
"""


def paragraphs(text: str, size: int) -> Iterator[bytes]:
    lines = cycle(filter(None, (line.text.strip() for line in islice(read_lines(text), 500_000))))
    while size > 0:
        paragraph = " ".join(islice(lines, LINES_IN_A_PARAGRAPH)).encode()
        size -= len(paragraph) + 1
        yield paragraph


def write_inputs(text: str, size: int, folder: Path) -> None:
    with (folder / "long.txt").open("wb") as long, (folder / "short.txt").open("wb") as short:
        breaks = 0
        for paragraph in paragraphs(text, size):
            short.write(paragraph + b"\n")
            ends_line = long.tell() // LINE_BYTES > breaks
            long.write(paragraph + (b"\n" if ends_line else b" "))
            breaks += ends_line


def sample(process: psutil.Process, cpu_seconds: dict[int, float]) -> int:
    """The memory of a process and its children. Notes the CPU time of each."""
    memory = 0
    with suppress(psutil.Error):
        for one in (process, *process.children(recursive=True)):
            memory += one.memory_info().rss
            cpu_seconds[one.pid] = sum(one.cpu_times()[:2])
    return memory


def count_words(file: Path) -> int:
    with file.open("rb") as lines:
        return sum(line.partition(b"\t")[0].isdigit() for line in lines)


def measure(command: list[object], out: Path, seconds: float) -> dict[str, results.Figure]:
    """The run writes CoNLL-U to standard output, or somewhere in the folder ``out``."""
    out.mkdir(exist_ok=True)
    printed = out.with_suffix(".printed")

    def outputs() -> list[Path]:
        return [printed, *out.glob("*.conllu"), *out.glob(".*.partial/data")]

    started, first, memory, cpu_seconds = time.perf_counter(), None, [], {}
    with printed.open("wb") as file, psutil.Popen(list(map(str, command)), stdout=file) as run:
        while (elapsed := time.perf_counter() - started) < seconds and run.poll() is None:
            memory.append(sample(run, cpu_seconds))
            with suppress(OSError):
                first = first or (elapsed if any(one.stat().st_size for one in outputs()) else None)
            time.sleep(0.1)
        if run.poll():
            sys.exit(f"{command} failed")
        with suppress(psutil.NoSuchProcess):
            run.kill()
    words = sum(map(count_words, outputs()))
    for file in outputs():
        file.unlink()
    return {
        "first output, s": first or elapsed,
        "words a second": round(words / elapsed),
        "words a CPU second": round(words / sum(cpu_seconds.values())),
        "peak MB, first half": max(memory[: len(memory) // 2]) // 10**6,
        "peak MB, second half": max(memory[len(memory) // 2 :]) // 10**6,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("text")
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--seconds", type=float, default=float("inf"), help="for each of four runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(options.text, int(options.megabytes * 10**6), folder)
        predict = [*RAMURA, "predict", options.model, folder / "long.txt", "--to", "conllu"]
        runs = {
            "`nlp.pipe`": [sys.executable, "-c", LIBRARY, options.model, folder / "short.txt"],
            "standard output": predict,
            "`--out FILE`": [*predict, "--out", folder / "2" / "long.conllu"],
            "`--out FOLDER/`": [*predict, "--out", folder / "3"],
        }
        rows = {
            name: measure(command, folder / str(number), options.seconds)
            for number, (name, command) in enumerate(runs.items())
        }
    speeds = {name: row["words a second"] for name, row in rows.items()}
    for name, row in rows.items():
        row["of the library's speed"] = speeds[name] / speeds["`nlp.pipe`"]
    note = f"`{Path(options.model).name}` on {options.megabytes:g} MB, with {hardware('cpu')}."
    if options.seconds < float("inf"):
        note += f" Each run was stopped after {options.seconds:g} seconds."
    results.save("corpus", "to", rows, note)


if __name__ == "__main__":
    main()
