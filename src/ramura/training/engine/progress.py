"""Telling the user how a run is going, and how long it has left."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from ramura.training.engine import distributed

log = logging.getLogger(__name__)

_LINE_SECONDS = 60
_SLOW_SECONDS = 2 * 3600


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


class Meter:
    """A bar on a terminal, and a line a minute elsewhere. Work is measured in pieces."""

    def __init__(self, *, done: int, total: int, slow_advice: str | None) -> None:
        console = Console(stderr=True)
        self._bar = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.fields[left]}"),
            console=console,
            transient=True,
            disable=not (console.is_terminal and distributed.is_main_process()),
        )
        self._task = self._bar.add_task("starting", total=total, completed=done, left="")
        self._done, self._total, self._advice = done, total, slow_advice
        self._steps = 0
        self._timed_from = (time.monotonic(), done)
        self._last_line = float("-inf")

    @contextmanager
    def shown(self) -> Iterator[None]:
        if self._bar.disable:
            yield
        else:
            with self._bar:
                yield

    def advance(self, pieces: int, description: str) -> None:
        now = time.monotonic()
        self._done += pieces
        self._steps += 1
        if self._steps == 1:  # The first step also compiles and allocates.
            self._timed_from = (now, self._done)
            return
        since, done_then = self._timed_from
        left = (now - since) / (self._done - done_then) * (self._total - self._done)
        note = f"at most {clock(left)} left"
        self._bar.update(self._task, completed=self._done, description=description, left=note)
        if now - since < 3:
            return
        if self._advice and left > _SLOW_SECONDS:
            log.warning("on this CPU, training may take %.0f hours. %s", left / 3600, self._advice)
            self._advice = None
        if self._bar.disable and now - self._last_line >= _LINE_SECONDS:
            log.info("%s, %d%% done, %s", description, 100 * self._done / self._total, note)
            self._last_line = now
