"""Telling the user how fast a corpus is being annotated, and how long is left."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic
from typing import Any

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 60
_SECONDS_BETWEEN_UPDATES = 0.1


class Progress:
    """A bar on a terminal, and elsewhere a log line once a minute.

    Work is measured in bytes of input files. ``total`` is ``None`` for a pipe.
    """

    def __init__(self, total: int | None) -> None:
        self._total = total
        self._words = self._done = self._skipped = 0
        self._started = self._last_shown = monotonic()
        self._bar: Any = None

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Draw the bar, if standard error is a terminal."""
        if not sys.stderr.isatty():
            yield
            return
        from rich import console, progress

        columns = progress.BarColumn(), progress.TextColumn("{task.description}")
        self._bar = progress.Progress(
            *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
        )
        self._task = self._bar.add_task("starting", total=self._total)
        with self._bar:
            yield

    def skip(self, size: int) -> None:
        """An earlier run did these bytes, so they say nothing of the speed."""
        self._skipped += size

    def advance(self, words: int, size: int) -> None:
        self._words += words
        self._done += size
        now = monotonic()
        pause = _SECONDS_BETWEEN_UPDATES if self._bar else _SECONDS_BETWEEN_LINES
        if now - self._last_shown <= pause:
            return
        self._last_shown, text = now, self._describe(now - self._started)
        if self._bar:
            self._bar.update(self._task, completed=self._skipped + self._done, description=text)
        else:
            log.info("%s", text)

    def _describe(self, seconds: float) -> str:
        text = f"{self._words:,} words, {self._words / seconds:,.0f} a second"
        if not (self._total and self._done):
            return text
        left = max(0, self._total - self._skipped - self._done)
        time_left = timedelta(seconds=round(seconds * left / self._done))
        return f"{1 - left / self._total:.0%} done, {text}, {time_left} left"
