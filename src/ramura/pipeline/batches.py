"""Running sentences in batches of like length, in the caller's thread or in others."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import TypeVar

from ramura.data.subwords.batch import Batch, make_batch, piece_count, under_budget
from ramura.data.subwords.splitter import Splitter, WordPieces
from ramura.pipeline.backend import Backend
from ramura.support.errors import is_out_of_memory, memory_advice

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")


def buffers(items: Iterable[Item], weigh: Callable[[Item], int], size: int) -> Iterator[list[Item]]:
    """Lists of about ``size`` in total weight. An input error follows the items before it."""
    buffer: list[Item] = []
    weight = 0
    try:
        for item in items:
            buffer.append(item)
            weight += weigh(item)
            if weight >= size:
                yield buffer
                buffer, weight = [], 0
    except Exception:
        yield buffer
        raise
    yield buffer


class Batcher:
    """One model, ready to run on lists of words."""

    def __init__(self, backend: Backend, splitter: Splitter) -> None:
        self.backend, self.splitter, self._settings = backend, splitter, splitter.settings

    def start(
        self,
        sentences: Iterable[Sequence[str]],
        run: Callable[[Batch], Sequence[Result]],
        pool: Executor | None = None,
    ) -> Callable[[], list[Result]]:
        """Submit batches to the pool, if there is one. Gives a function that waits for them."""
        return self._start(list(map(self.splitter.split, sentences)), run, pool)

    def _start(
        self,
        sentences: Sequence[WordPieces],
        run: Callable[[Batch], Sequence[Result]],
        pool: Executor | None = None,
    ) -> Callable[[], list[Result]]:
        groups = self._groups(sentences)
        jobs: list[Callable[[], Sequence[Result]]] = [
            partial(self._run, [sentences[i] for i in group], run) for group in groups
        ]
        waits = [pool.submit(job).result for job in jobs] if pool else jobs

        def collect() -> list[Result]:
            results: dict[int, Result] = {}
            with memory_advice("Free some, split the longest sentences, or use a smaller model"):
                for group, wait in zip(groups, waits, strict=True):
                    results.update(zip(group, wait(), strict=True))
            return [results[index] for index in range(len(sentences))]

        return collect

    def _groups(self, sentences: Sequence[WordPieces]) -> list[list[int]]:
        sizes = [piece_count(sentence, self._settings) for sentence in sentences]
        budget = self.backend.batch_pieces
        if self.backend.workers > 1:  # Even a few sentences are shared among all workers.
            budget = min(budget, sum(sizes) // self.backend.workers)
        return list(under_budget(range(len(sizes)), sizes, budget))

    def _run(
        self, sentences: Sequence[WordPieces], run: Callable[[Batch], Sequence[Result]]
    ) -> Sequence[Result]:
        backend = self.backend
        size = len(sentences) * max(piece_count(one, self._settings) for one in sentences)
        if len(sentences) == 1 or size <= backend.batch_pieces:
            try:
                return run(make_batch(sentences, self._settings, backend.shape.pooling))
            except Exception as error:
                if len(sentences) == 1 or not is_out_of_memory(error):
                    raise
            # Outside the handler, whose traceback holds on to the failed batch's memory.
            backend.batch_pieces = size // 2
            log.warning("ran out of memory; going on with batches of %d pieces", size // 2)
        return self._start(sentences, run)()
