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
Run = Callable[[Batch, Sequence[int]], Result]
"""Takes a batch, and the indices of its sentences."""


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

    def batch(self, sentences: Iterable[Sequence[str]]) -> Batch:
        pieces = list(map(self.splitter.split, sentences))
        return make_batch(pieces, self._settings, self.backend.shape.pooling)

    def start(
        self,
        sentences: Iterable[Sequence[str]],
        run: Callable[[Batch], Sequence[Result]],
        pool: Executor | None = None,
    ) -> Callable[[], list[Result]]:
        """As ``start_batches``, for a result for each sentence, in their order."""
        return self.start_pieces(list(map(self.splitter.split, sentences)), run, pool)

    def start_pieces(
        self,
        pieces: Sequence[WordPieces],
        run: Callable[[Batch], Sequence[Result]],
        pool: Executor | None = None,
    ) -> Callable[[], list[Result]]:
        """As ``start``, for words that are in pieces already."""
        wait = self._submit(pieces, lambda batch, _: run(batch), pool)

        def collect() -> list[Result]:
            results = {i: one for group, own in wait() for i, one in zip(group, own, strict=True)}
            return [results[index] for index in range(len(results))]

        return collect

    def start_batches(
        self, sentences: Iterable[Sequence[str]], run: Run[Result], pool: Executor | None = None
    ) -> Callable[[], list[tuple[Sequence[int], Result]]]:
        """Submit batches to the pool, if there is one. Gives a function that waits for them.

        Each result comes with the indices of its batch's sentences.
        """
        return self._submit(list(map(self.splitter.split, sentences)), run, pool)

    def _submit(
        self, pieces: Sequence[WordPieces], run: Run[Result], pool: Executor | None
    ) -> Callable[[], list[tuple[Sequence[int], Result]]]:
        groups = self._groups(pieces, range(len(pieces)))
        jobs: list[Callable[[], list[tuple[Sequence[int], Result]]]] = [
            partial(self._run, pieces, group, run) for group in groups
        ]
        waits = [pool.submit(job).result for job in jobs] if pool else jobs

        def collect() -> list[tuple[Sequence[int], Result]]:
            with memory_advice("Free some, split the longest sentences, or use a smaller model"):
                return [done for wait in waits for done in wait()]

        return collect

    def _groups(self, pieces: Sequence[WordPieces], indices: Sequence[int]) -> list[list[int]]:
        sizes = [piece_count(pieces[index], self._settings) for index in indices]
        budget = self.backend.batch_pieces
        if self.backend.workers > 1:  # Even a few sentences are shared among all workers.
            budget = min(budget, sum(sizes) // self.backend.workers)
        groups = under_budget(range(len(sizes)), sizes, budget)
        return [[indices[at] for at in group] for group in groups]

    def _run(
        self, pieces: Sequence[WordPieces], group: Sequence[int], run: Run[Result]
    ) -> list[tuple[Sequence[int], Result]]:
        """One batch, or several if memory runs out."""
        backend, sentences = self.backend, [pieces[index] for index in group]
        size = len(sentences) * max(piece_count(one, self._settings) for one in sentences)
        if len(sentences) == 1 or size <= backend.batch_pieces:
            try:
                batch = make_batch(sentences, self._settings, backend.shape.pooling)
                return [(group, run(batch, group))]
            except Exception as error:
                if len(sentences) == 1 or not is_out_of_memory(error):
                    raise
            # Outside the handler, whose traceback holds on to the failed batch's memory.
            backend.batch_pieces = size // 2
            log.warning("ran out of memory; going on with batches of %d pieces", size // 2)
        return [
            done for part in self._groups(pieces, group) for done in self._run(pieces, part, run)
        ]
