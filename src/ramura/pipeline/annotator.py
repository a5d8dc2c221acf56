"""Words in, annotated sentences out, in order and as a stream."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np

from ramura.data.formats.base import COPIED
from ramura.data.sentence import Sentence
from ramura.data.subwords.windows import windows
from ramura.pipeline.backend import decode
from ramura.pipeline.batches import Batcher, buffers
from ramura.tasks.base.prediction import Draft, Logits, Request
from ramura.tasks.base.task import MAX_PARSE_WORDS, WordTask

_LABELLING_WINDOW = 500


class Annotator:
    """Several models answer as an ensemble."""

    def __init__(
        self, models: Sequence[Batcher], tasks: Sequence[WordTask], request: Request
    ) -> None:
        self._models, self._tasks, self._request = models, tasks, request
        self._layers = {layer for task in tasks for layer in task.layers}

    def run(self, sentences: Iterable[Sentence], pool: Executor | None) -> Iterator[Sentence]:
        size = self._models[0].backend.buffer_words
        runs = buffers(sentences, lambda one: len(one.words) + 4, size)
        pending: Iterator[Sentence] = iter(())
        while True:
            try:
                buffer = next(runs, None)
            except Exception:
                yield from pending  # The sentences before a fault in the input get their results.
                raise
            if buffer is None:
                break
            # Workers start on this buffer while the one before it is turned into sentences.
            usual = [one.words for one in buffer if 0 < len(one.words) <= MAX_PARSE_WORDS]
            earlier, pending = pending, self._finish(buffer, self._start(usual, self._tasks, pool))
            yield from earlier if pool else pending
        yield from pending

    def _start(
        self, sentences: Sequence[Sequence[str]], tasks: Sequence[WordTask], pool: Executor | None
    ) -> Callable[[], list[Any]]:
        """Submit the sentences. Gives a function that waits for each one's predictions."""
        first, request = self._models[0], self._request
        if len(self._models) == 1:
            run = partial(first.backend.predict, tasks=tasks, request=request)
            return first.start(sentences, run, pool)
        waits = [
            model.start(sentences, partial(model.backend.logits, tasks=tasks), pool)
            for model in self._models
        ]
        return lambda: [
            decode(tasks, list(map(_ensemble, *by_model)), request)
            for by_model in zip(*(wait() for wait in waits), strict=True)
        ]

    def _finish(
        self, sentences: list[Sentence], collect: Callable[[], list[Any]]
    ) -> Iterator[Sentence]:
        results = iter(collect())
        for sentence in sentences:
            usual = 0 < len(sentence.words) <= MAX_PARSE_WORDS
            predictions = next(results) if usual else self._in_windows(sentence.words)
            draft = Draft(sentence, self._request)
            for task, prediction in zip(self._tasks, predictions, strict=True):
                task.annotate(prediction, draft)
            yield draft.finish(extras={**sentence.extras, COPIED: self._copied(sentence)})

    def _copied(self, sentence: Sentence) -> tuple[str, ...]:
        """The input's layers that no model has predicted. Scoring leaves them out."""
        given = sentence.extras.get(COPIED, sentence.layers())
        return tuple(
            name for name in sentence.layers() if name in given and name not in self._layers
        )

    def _in_windows(self, words: Sequence[str]) -> list[Any]:
        """The predictions of the tasks that label words, and ``None`` for the others."""
        tasks = [task for task in self._tasks if task.labels_words]
        parts: dict[str, list[list[Any]]] = {task.name: [] for task in self._tasks}
        for window in windows(len(words), _LABELLING_WINDOW) if words and tasks else ():
            (predictions,) = self._start([words[window.start : window.end]], tasks, None)()
            kept = slice(window.keep_start - window.start, window.keep_end - window.start)
            for task, arrays in zip(tasks, predictions, strict=True):
                parts[task.name].append([array[kept] for array in arrays])
        return [
            tuple(map(np.concatenate, zip(*own, strict=True))) or None for own in parts.values()
        ]


def _ensemble(*each: Logits) -> Logits:
    return Logits(each[0].length, [member for logits in each for member in logits.members])
