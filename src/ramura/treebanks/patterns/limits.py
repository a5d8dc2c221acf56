"""Limits that stop a search which would run away, however long the file is."""

from time import process_time
from typing import Any

from ramura.support.errors import Source, UsageError

# A search has a reserve, which each sentence or label tops up by more than a sound pattern needs.
_MOST_STEPS, _STEPS_A_SENTENCE = 6_000_000, 50_000
_MOST_SECONDS, _SECONDS_A_LABEL = 2.0, 0.001


class Budget:
    """The steps that a search may still take. A step tries one node for one part of a pattern."""

    def __init__(self) -> None:
        self._left, self._source = _MOST_STEPS, Source()

    def start(self, source: Source) -> None:
        self._left, self._source = min(_MOST_STEPS, self._left + _STEPS_A_SENTENCE), source

    def spend(self, steps: int = 1) -> None:
        self._left -= steps
        if self._left < 0:
            raise UsageError(
                f"the search stopped at {self._source}, since the pattern has too many ways to "
                "try; give its nodes labels, or tie them to each other by closer relations"
            )


class Expression:
    """A user's regular expression, which is stopped if it backtracks without end."""

    def __init__(self, compiled: Any, written: str) -> None:
        self.groups: int = compiled.groups
        self._compiled, self._written, self._seconds_left = compiled, written, _MOST_SECONDS

    def match(self, text: str, *, whole: bool) -> Any:
        find = self._compiled.fullmatch if whole else self._compiled.search
        allowed, started = min(_MOST_SECONDS, self._seconds_left + _SECONDS_A_LABEL), process_time()
        try:
            found = find(text, timeout=allowed)
        except TimeoutError:
            raise UsageError(
                f"the search stopped, since {self._written} takes too long on {text!r:.60}; "
                "avoid a repeat inside a repeat, such as (a+)+"
            ) from None
        self._seconds_left = max(0, allowed - (process_time() - started))
        return found
