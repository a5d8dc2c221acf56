"""Shares the models fairly among requests.

A call to the model cannot be interrupted, so a request's work is cut into steps. A request has one
step queued at a time, which makes requests take turns and lets a cancelled one stop early. There
are three queues, each with its own thread, so that cheap work never waits for expensive work:

- short requests, which are a single step;
- the steps of longer requests;
- single sentences or paragraphs that cost more than a whole step.
"""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from fastapi import HTTPException
from starlette.concurrency import run_in_threadpool

from ramura.tasks.base.task import MAX_PARSE_WORDS

# A cost estimates the model's work, in units of about one byte of ordinary text.
SHORT_COST = 1_000
STEP_COST = 5_000
_OVERHEAD = 10

Result = TypeVar("Result")


def text_cost(text: str) -> int:
    """The cost of splitting a text into sentences and words."""
    return _OVERHEAD + len(text.encode())


def sentence_cost(words: Sequence[str], *, confidence: bool) -> int:
    """The cost of annotating a sentence.

    The encoder takes linear time, scoring the pairs of words quadratic time, and summing over all
    trees, which only probabilities need, cubic time.
    """
    # Longer sentences are only tagged, which takes linear time.
    length = len(words) if len(words) <= MAX_PARSE_WORDS else 0
    cost = text_cost(" ".join(words)) + length**2 // 300
    return cost + length**3 // 50_000 if confidence else cost


async def off_the_loop(size: int, work: Callable[[], Result]) -> Result:
    """Do work on ``size`` bytes in a thread, unless handing it over would take longer."""
    return work() if size <= SHORT_COST else await run_in_threadpool(work)


class Call(NamedTuple):
    """A method of the pipeline that gives one result for each item, and its keyword arguments."""

    method: Callable[..., Iterable[Any]]
    options: dict[str, Any]


class _Step(NamedTuple):
    call: Call
    items: Sequence[Any]
    cost: int
    results: Future[list[Any]]


class Scheduler:
    def __init__(self, max_queue: int) -> None:
        self._max_queue = max_queue
        self._requests = 0
        self._queues = self._short, self._ordinary, self._oversized = _Queue(), _Queue(), _Queue()

    @property
    def waiting(self) -> int:
        """The number of requests that the model is not working on at this moment."""
        running = sum(queue.running for queue in self._queues)
        return max(0, self._requests - running)

    @contextmanager
    def started(self) -> Iterator[None]:
        """Run the threads. On exit, each ends after the call that it is in."""
        for queue in self._queues:
            queue.start()
        try:
            yield
        finally:
            for queue in self._queues:
                queue.stop()

    @contextmanager
    def admitted(self) -> Iterator[None]:
        """Hold a request's place, or refuse it if too many are waiting."""
        if self.waiting >= self._max_queue:
            cause = f"the queue is full, with {self._max_queue} requests waiting; try again shortly"
            raise HTTPException(503, cause, {"Retry-After": "1"})
        self._requests += 1
        try:
            yield
        finally:
            self._requests -= 1

    async def run(
        self, call: Call, items: Sequence[Any], costs: Sequence[int]
    ) -> AsyncIterator[list[Any]]:
        """The results for the items, in order, a step at a time."""
        usual = self._short if sum(costs) <= SHORT_COST else self._ordinary
        for start, end, cost in _steps(costs):
            step = _Step(call, items[start:end], cost, Future())
            (self._oversized if cost > STEP_COST else usual).put(step)
            # Cancelling this task cancels the step too, unless it has begun.
            yield await asyncio.wrap_future(step.results)


def _steps(costs: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """The start, end and cost of each step. Only a step of one item can exceed ``STEP_COST``."""
    start = total = 0
    for index, cost in enumerate(costs):
        if index > start and total + cost > STEP_COST:
            yield start, index, total
            start, total = index, 0
        total += cost
    if costs:
        yield start, len(costs), total


class _Queue:
    """A thread that runs steps in order of arrival, and batches those that are waiting together."""

    def __init__(self) -> None:
        self._steps: deque[_Step] = deque()
        self._batch: list[_Step] = []
        self._changed = threading.Condition()
        self._stopped = False

    @property
    def running(self) -> int:
        return sum(step.results.running() for step in self._batch)

    def start(self) -> None:
        self._stopped = False
        threading.Thread(target=self._work, daemon=True).start()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def put(self, step: _Step) -> None:
        with self._changed:
            self._steps = deque(one for one in self._steps if not one.results.cancelled())
            self._steps.append(step)
            self._changed.notify()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._steps or self._stopped)
                if self._stopped:
                    return
                self._batch = self._next_batch()
            if self._batch:
                _run_batch(self._batch)

    def _next_batch(self) -> list[_Step]:
        """The oldest step, and as many others with the same call as fit in ``STEP_COST``."""
        call, batch, cost = self._steps[0].call, list[_Step](), 0
        others: deque[_Step] = deque()
        for step in self._steps:
            if step.call != call or (batch and cost + step.cost > STEP_COST):
                others.append(step)
            elif step.results.set_running_or_notify_cancel():
                batch.append(step)
                cost += step.cost
        self._steps = others
        return batch


def _run_batch(batch: Sequence[_Step]) -> None:
    """If a batch fails, its steps are run one by one, so that only the request at fault fails."""
    method, options = batch[0].call
    try:
        results = iter(list(method([item for step in batch for item in step.items], **options)))
    except Exception as error:
        if len(batch) == 1:
            batch[0].results.set_exception(error)
            return
    else:
        for step in batch:
            step.results.set_result(list(islice(results, len(step.items))))
        return
    # Outside the handler, whose traceback holds on to the failed batch's memory.
    for step in batch:
        _run_batch([step])
