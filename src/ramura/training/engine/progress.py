"""Telling the user how a run is going, and how long it has left."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

from rich.console import Console
from rich.progress import Progress

from ramura.training.engine import distributed

log = logging.getLogger(__name__)

_SECONDS_BEFORE_ESTIMATES = 3
_SECONDS_BETWEEN_LINES = 60
_SECONDS_IN_A_SLOW_RUN = 2 * 3600


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


class Meter:
    """A progress bar on a terminal, and elsewhere a log line once a minute.

    ``done`` and ``total`` measure the work, in any unit. ``slow_advice`` is logged once, if the
    rest of the work would take hours.
    """

    def __init__(self, *, done: int, total: int, slow_advice: str | None) -> None:
        console = Console(stderr=True)
        self._bar = Progress(
            *Progress.get_default_columns(),
            "left at most",
            console=console,
            transient=True,
            disable=not (console.is_terminal and distributed.is_main_process()),
            # rich's default of 30 seconds can be shorter than one step, or one evaluation.
            speed_estimate_period=math.inf,
            get_time=time.monotonic,
        )
        self._bar.add_task("starting", total=total, completed=done)
        (self._task,) = self._bar.tasks
        self._advice = slow_advice
        self._next_line = -math.inf

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Draw the bar, if this is a terminal."""
        with nullcontext() if self._bar.disable else self._bar:
            yield

    def advance(self, pieces: int, description: str) -> None:
        """Record that this much more of the work is done."""
        task = self._task
        self._bar.update(task.id, advance=pieces, description=description)
        elapsed, left = task.elapsed or 0, task.time_remaining
        if left is None or elapsed < _SECONDS_BEFORE_ESTIMATES:
            return
        if self._advice and left > _SECONDS_IN_A_SLOW_RUN:
            log.warning("on this CPU, training may take %.0f hours. %s", left / 3600, self._advice)
            self._advice = None
        if self._bar.disable and elapsed >= self._next_line:
            log.info("%s, %d%% done, at most %s left", description, task.percentage, clock(left))
            self._next_line = elapsed + _SECONDS_BETWEEN_LINES
