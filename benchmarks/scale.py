"""Time and peak memory of ``ramura predict`` as corpora and sentences grow.

python benchmarks/scale.py corpus        # with a tiny model, made on the spot
python benchmarks/scale.py length MODEL
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import ramura

SAMPLE = Path(ramura.__file__).parent / "sample"
WORDS = [word for sentence in ramura.read(SAMPLE) for word in sentence.words]


def run(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak gigabytes of one command."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "ramura", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - started, usage.ru_maxrss * unit / 1e9


def measure(model: Path, folder: Path, *, sentences: int, words: int) -> None:
    """Each sentence has a word of its own, so that any cache of words or results keeps growing."""
    generator, path = random.Random(1), folder / "input.txt"
    with path.open("w", encoding="utf-8") as file:
        for number in range(sentences):
            print(*generator.choices(WORDS, k=words - 1), number, file=file)
    seconds, memory = run("predict", model, path, "--from", "tokens")
    print(
        f"{sentences:7,} sentences of {words:5,} words: {seconds:5.1f} s, {memory:.2f} GB",
        flush=True,
    )


def tiny_model(folder: Path) -> Path:
    shape = ["--vocabulary=300", "--set=width=32", "--set=layers=1"]
    run("pretrain", SAMPLE, "--from=brackets", *shape, "--epochs=1", "--out", folder / "encoder")
    options = ["--set=head_width=32", "--scheme=viettreebank", "--encoder", folder / "encoder"]
    run("train", SAMPLE, *options, "--epochs=3", "--out", folder / "model")
    return folder / "model"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        match sys.argv[1:]:
            case ["corpus"]:
                model = tiny_model(folder)
                for sentences in (1, 10_000, 100_000):
                    measure(model, folder, sentences=sentences, words=12)
            case ["length", given]:
                for words in (12, 1_000, 2_000):
                    measure(Path(given), folder, sentences=1, words=words)
            case _:
                sys.exit(__doc__)


if __name__ == "__main__":
    main()
