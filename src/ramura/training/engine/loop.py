"""The training loop."""

import logging
import os
import signal
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from types import FrameType
from typing import Any, NamedTuple, Protocol

from ramura.support.errors import RamuraError
from ramura.support.results import interval
from ramura.training.engine import distributed
from ramura.training.engine.checkpoint import Checkpoints
from ramura.training.engine.optimizer import Optimizer
from ramura.training.engine.progress import Meter, clock
from ramura.training.engine.settings import Optimization
from ramura.training.engine.state import State, rate_factor

log = logging.getLogger(__name__)


class Assessment(NamedTuple):
    score: float
    """At least 0, and higher for a better epoch."""
    figures: dict[str, float]
    details: dict[str, Any]
    intervals: Mapping[str, tuple[float, float]] = {}
    """For the figures that the log is to show with one."""


class Trainee(Protocol):
    """A model with its data, as the loop sees it."""

    optimizer: Optimizer
    epoch_steps: int
    epoch_pieces: int
    slow_advice: str

    @property
    def recipe(self) -> Optimization: ...

    def batches(self, epoch: int) -> Iterator[tuple[Any, int]]:
        """Each batch with its size in pieces, in an order that depends only on seed and epoch."""

    def step(self, batch: Any, *, number: int, rate_factor: float) -> float:
        """Learn from a batch, and give its loss."""

    def assess(self) -> Assessment: ...


@contextmanager
def _deferred_interrupts() -> Iterator[threading.Event]:
    """Turn Ctrl-C or SIGTERM into a request to stop. A further Ctrl-C acts at once."""
    requested = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield requested
        return

    def request(number: int, frame: FrameType | None) -> None:
        if requested.is_set():
            if number == signal.SIGINT:
                raise KeyboardInterrupt
            return
        requested.set()
        # Not logged: the signal may have come in the middle of another message.
        os.write(2, b"\nsaving after this step; press Ctrl-C again to quit without saving\n")

    before = {number: signal.signal(number, request) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield requested
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)


def fit(trainee: Trainee, state: State, checkpoints: Checkpoints) -> None:
    """Train from ``state`` until the epochs or the patience run out, and end on the best epoch."""
    recipe, optimizer = trainee.recipe, trainee.optimizer
    if state.step:
        optimizer.restore(distributed.on_main_process(checkpoints.read_tensors))
        log.info("resuming after %d epochs and %d batches", state.epoch, state.batch)
    else:
        distributed.on_main_process(checkpoints.clear)
    on_cpu = optimizer.device.type == "cpu"
    place = "the CPU" if on_cpu else "the GPU"
    if distributed.world_size() > 1:
        place += f" in {distributed.world_size()} processes"
    log.info("training on %s; metrics go to %s", place, checkpoints.metrics)
    meter = Meter(
        done=trainee.epoch_pieces * state.step // trainee.epoch_steps,
        total=trainee.epoch_pieces * recipe.epochs,
        slow_advice=trainee.slow_advice if on_cpu else None,
    )
    saved_at = time.monotonic()
    with _deferred_interrupts() as stop, meter.shown():
        for batch, pieces in _remaining_batches(trainee, state):
            started = time.monotonic()
            factor = rate_factor(recipe, state, trainee.epoch_steps)
            state.loss += trainee.step(batch, number=state.step, rate_factor=factor)
            state.step += 1
            state.batch += 1
            loss = state.loss / state.batch
            meter.advance(pieces, f"epoch {state.epoch + 1}/{recipe.epochs}, loss {loss:.3f}")
            ended = state.batch == trainee.epoch_steps
            assessment = distributed.on_main_process(trainee.assess) if ended else None
            state.seconds += time.monotonic() - started
            if assessment:
                _close_epoch(trainee, state, assessment, checkpoints)
            stopping = distributed.any_process(stop.is_set())
            due = assessment or stopping or time.monotonic() - saved_at >= recipe.checkpoint_seconds
            if due and distributed.is_main_process():
                checkpoints.save(state, optimizer.weights() | optimizer.moments())
                saved_at = time.monotonic()
            if stopping:
                # A launcher kills every process once one has quit, so all wait for the leader.
                distributed.any_process(True)
                log.warning("stopped, and saved a checkpoint; add --resume to go on")
                raise KeyboardInterrupt
    if state.epoch < recipe.epochs:
        log.info("stopped early: no better dev score for %d epochs", recipe.patience)
    best = distributed.on_main_process(
        lambda: checkpoints.read_tensors(best_epoch=state.best_epoch)
    )
    optimizer.restore(best)


def _remaining_batches(trainee: Trainee, state: State) -> Iterator[tuple[Any, int]]:
    while not state.finished(trainee.recipe):
        epoch = state.epoch
        yield from islice(trainee.batches(epoch), state.batch, trainee.epoch_steps)
        if state.epoch == epoch:
            raise RamuraError("the training text got shorter while it was being read")


def _close_epoch(
    trainee: Trainee, state: State, assessment: Assessment, checkpoints: Checkpoints
) -> None:
    score, figures, details, intervals = assessment
    loss = state.loss / state.batch
    state.epoch, state.batch, state.loss = state.epoch + 1, 0, 0.0
    # While the score is still 0, an epoch does not count against the patience.
    improved = score > state.best_score or state.best_score == 0
    state.best_score = max(score, state.best_score)
    state.stalled = 0 if improved else state.stalled + 1
    if improved or trainee.recipe.keep == "last":
        state.best_epoch, state.best_scores = state.epoch, details
        if distributed.is_main_process():
            checkpoints.save_best(state.epoch, trainee.optimizer.weights())
    if state.stalled and state.stalled % trainee.recipe.decay_patience == 0:
        state.decays += 1
    row = {"epoch": state.epoch, "step": state.step, "seconds": round(state.seconds, 1)}
    state.history.append({**row, "loss": loss, "dev": figures})
    summary = ", ".join(
        f"{name.replace('_', ' ')} "
        + (interval(*intervals[name], value) if name in intervals else f"{value:.2f}")
        for name, value in figures.items()
    )
    dev = f"; dev {summary}{' (best)' if improved else ''}" if figures else ""
    log.info("epoch %d: loss %.3f%s; %s", state.epoch, loss, dev, clock(state.seconds))
