"""Showing the library's progress and warnings on standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _Messages(logging.Handler):
    """Looks up standard error for each message, since a progress bar stands in for it."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr, flush=True)


@contextmanager
def shown() -> Iterator[None]:
    log, handler = logging.getLogger("ramura"), _Messages()
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
