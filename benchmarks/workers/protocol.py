"""A worker's side of ``speed.py``. It needs only the standard library."""

import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Job = dict[str, Any]
Round = Callable[[int], float]
"""Does the round with this number, and gives how many sentences that was."""
Task = tuple[Round | None, dict[str, Any]]
"""What is left to time, and facts for the report."""


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(*arguments), time.perf_counter() - started


def serve(*tasks: Callable[[Job], Task]) -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    task = next(task for task in tasks if task.__name__ == sys.argv[1])
    run, facts = task(json.loads(Path(sys.argv[2]).read_text()))
    print(json.dumps(facts), file=replies, flush=True)
    for line in sys.stdin if run else ():
        sentences, seconds = timed(run, int(line))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peak /= 1e6 if sys.platform == "darwin" else 1e6 / 1024
        reply = {"sentences": sentences, "seconds": seconds, "peak_megabytes": peak}
        print(json.dumps(reply), file=replies, flush=True)
