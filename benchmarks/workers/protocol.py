"""A worker's side of ``speed.py``. It needs only the standard library."""

import json
import resource
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

Job = dict[str, Any]
Round = Callable[[int], float]
"""Does the round with this number, and gives how many sentences that was."""

TRAINING_SENTENCES = 96


def round_of(items: Sequence[Any], job: Job, number: int) -> Sequence[Any]:
    """A round's share of the items. No two rounds have one in common."""
    return items[number :: job["rounds"]]


def mean_length(job: Job) -> float:
    return sum(len(one["words"]) for one in job["train"]) / len(job["train"])


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(*arguments), time.perf_counter() - started


def serve(**tasks: Callable[[Job], tuple[Round, str]]) -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    run, note = tasks[sys.argv[1]](json.loads(Path(sys.argv[2]).read_text()))
    print(json.dumps({"note": note}), file=replies, flush=True)
    for line in sys.stdin:
        sentences, seconds = timed(run, int(line))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peak /= 1e9 if sys.platform == "darwin" else 1e9 / 1024
        reply = {"sentences": sentences, "seconds": seconds, "peak_memory_gb": peak}
        print(json.dumps(reply), file=replies, flush=True)
