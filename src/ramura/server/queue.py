"""One thread runs the model, on whatever requests came while it was busy."""

import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from itertools import islice

from ramura.document.sentence import Sentence
from ramura.runtime.pipeline import Pipeline
from ramura.server.schema import Question

Waiting = tuple[Question, Future[list[Sentence]]]

# A batch stops growing here, so that short requests do not wait for several long ones.
_BATCH_CHARACTERS = 20_000


class QueueFullError(Exception):
    pass


class Queue:
    def __init__(self, pipeline: Pipeline, limit: int) -> None:
        self._pipeline, self._limit = pipeline, limit
        self._waiting: deque[Waiting] = deque()
        self._changed = threading.Condition()
        self._closed = False

    def __len__(self) -> int:
        with self._changed:
            return sum(not future.cancelled() for _, future in self._waiting)

    def submit(self, question: Question) -> Future[list[Sentence]]:
        future: Future[list[Sentence]] = Future()
        with self._changed:
            self._waiting = deque(one for one in self._waiting if not one[1].cancelled())
            if len(self._waiting) >= self._limit:
                raise QueueFullError
            self._waiting.append((question, future))
            self._changed.notify()
        return future

    def close(self) -> None:
        """``work`` returns once it has answered those that wait."""
        with self._changed:
            self._closed = True
            self._changed.notify()

    def work(self) -> None:
        while (batch := self._take()) is not None:
            kinds: dict[tuple[bool, str, bool], list[Waiting]] = {}
            for question, future in batch:
                kind = question.text is None, question.lines, question.confidence
                kinds.setdefault(kind, []).append((question, future))
            for alike in kinds.values():
                self._answer(alike)

    def _take(self) -> list[Waiting] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            if not self._waiting:
                return None
            batch, size = [], 0
            while self._waiting and size < _BATCH_CHARACTERS:
                question, future = self._waiting.popleft()
                if future.set_running_or_notify_cancel():
                    batch.append((question, future))
                    size += question.size()
            return batch

    def _answer(self, alike: Sequence[Waiting]) -> None:
        try:
            answers = self._run([question for question, _ in alike])
        except Exception as error:  # Whatever it was, it must not cost the others their replies.
            if len(alike) == 1:
                alike[0][1].set_exception(error)
            else:
                for one in alike:
                    self._answer([one])
        else:
            for (_, future), answer in zip(alike, answers, strict=True):
                future.set_result(answer)

    def _run(self, questions: Sequence[Question]) -> list[list[Sentence]]:
        first = questions[0]
        if first.text is not None:
            texts = [question.text or "" for question in questions]
            return list(self._pipeline.pipe(texts, lines=first.lines, confidence=first.confidence))
        given = [question.sentences or [] for question in questions]
        words = [sentence for own in given for sentence in own]
        results = iter(list(self._pipeline.predict(words, confidence=first.confidence)))
        return [list(islice(results, len(own))) for own in given]
