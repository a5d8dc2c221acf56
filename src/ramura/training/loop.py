"""The training loop."""

import logging
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import mean
from types import FrameType

from ramura.scoring.totals import Scores
from ramura.training.checkpoint import Checkpoints
from ramura.training.learner import Learner
from ramura.training.progress import Meter, clock
from ramura.training.recipe import load_recipe
from ramura.training.state import State, rate_factor

log = logging.getLogger(__name__)


@contextmanager
def _deferred_interrupts() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C or SIGTERM into a request to stop. A second one acts at once."""
    requested = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield requested
        return

    def request(number: int, frame: FrameType | None) -> None:
        if requested.is_set():
            raise KeyboardInterrupt
        requested.set()

    before = {number: signal.signal(number, request) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield requested
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)


def fit(learner: Learner, state: State, checkpoints: Checkpoints) -> None:
    """Train from ``state`` until the epochs or the patience run out."""
    recipe = learner.recipe
    meter = _meter(learner, state)
    saved_at = time.monotonic()
    batches = learner.batches(state.epoch)
    with _deferred_interrupts() as stop, meter.shown():
        while not state.finished(recipe):
            started = time.monotonic()
            batch = batches[state.batch]
            factor = rate_factor(recipe, state, len(batches))
            state.loss += learner.step(batch, number=state.step, rate_factor=factor)
            state.step += 1
            state.batch += 1
            meter.advance(
                sum(learner.sizes[index] for index in batch),
                f"epoch {state.epoch + 1}/{recipe.epochs}, loss {state.loss / state.batch:.3f}",
            )
            scores = learner.evaluate() if state.batch == len(batches) else None
            state.seconds += time.monotonic() - started
            if scores:
                _close_epoch(learner, state, scores, checkpoints)
                batches = learner.batches(state.epoch)
            stopping = stop.is_set()
            if scores or stopping or time.monotonic() - saved_at >= recipe.checkpoint_seconds:
                checkpoints.save(state, learner.weights() | learner.moments())
                saved_at = time.monotonic()
            if stopping:
                log.warning("stopped, and saved a checkpoint; add --resume to go on")
                raise KeyboardInterrupt
    if state.epoch < recipe.epochs:
        log.info("stopped early: no better dev score for %d epochs", recipe.patience)


def _meter(learner: Learner, state: State) -> Meter:
    recipe, epoch_pieces = learner.recipe, sum(learner.sizes)
    advice = None
    if learner.network.device.type == "cpu":
        advice = "Use a GPU or fewer --epochs"
        if recipe.encoder != load_recipe("fast").encoder:
            advice += ", or --recipe fast, whose encoder is several times quicker"
    done = sum(learner.sizes[i] for b in learner.batches(state.epoch)[: state.batch] for i in b)
    return Meter(
        done=state.epoch * epoch_pieces + done,
        total=recipe.epochs * epoch_pieces,
        slow_advice=advice,
    )


def _close_epoch(learner: Learner, state: State, scores: Scores, checkpoints: Checkpoints) -> None:
    figures = {f"{column}_accuracy": score.accuracy for column, score in scores.tags.items()}
    if scores.brackets and learner.treebank.inventory.chains:
        score = scores.brackets.f1
        figures = {"f1": score, **figures}
    else:
        score = mean(figures.values())
    loss = state.loss / state.batch
    state.epoch, state.batch, state.loss = state.epoch + 1, 0, 0.0
    # A model that has scored nothing yet has not stalled: it has not begun.
    improved = score > state.best_score or state.best_score == 0
    if improved:
        state.best_epoch, state.best_score, state.best_scores = state.epoch, score, scores.to_dict()
        checkpoints.save_best(state.epoch, learner.weights())
    elif (state.epoch - state.best_epoch) % learner.recipe.decay_patience == 0:
        state.decays += 1
    row = {"epoch": state.epoch, "step": state.step, "seconds": round(state.seconds, 1)}
    state.history.append({**row, "loss": loss, "dev": figures})
    summary = ", ".join(f"{name.replace('_', ' ')} {value:.2f}" for name, value in figures.items())
    log.info(
        "epoch %d: loss %.3f; dev %s%s; %s",
        *(state.epoch, loss, summary, " (best)" * improved, clock(state.seconds)),
    )
