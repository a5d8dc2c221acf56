"""Words in, annotated sentences out, in order and as a stream."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from math import prod
from operator import attrgetter
from typing import Any

from ramura.data.heads import HeadRules, Heads
from ramura.data.sentence import Sentence
from ramura.data.subwords.batch import Batch
from ramura.data.subwords.windows import windows
from ramura.pipeline.batches import Batcher, buffers
from ramura.tasks.base.arrays import Scores, is_on_host, on_host
from ramura.tasks.base.drafts import Drafts
from ramura.tasks.base.prediction import Logits, Request, temperature
from ramura.tasks.base.task import MAX_PARSE_WORDS, Decoded, WordTask

_LABELLING_WINDOW = 500


def _is_usual(sentence: Sentence) -> bool:
    return 0 < len(sentence.words) <= MAX_PARSE_WORDS


def _part(sentence: Sentence, words: slice) -> Sentence:
    """Some of the words, with the layers that have a value for each."""
    tags = {name: values[words] for name, values in sentence.tags.items()}
    layers = {name: values[words] for name, values in sentence.word_layers().items()}
    return Sentence(sentence.words[words], tags).annotated(layers)


class MeanLogits(Logits):
    """An ensemble's scores: the geometric mean of its members' calibrated distributions."""

    def __init__(
        self, members: Sequence[Logits], calibrations: Sequence[Mapping[str, float]]
    ) -> None:
        self.lengths, self._members, self._calibrations = members[0].lengths, members, calibrations

    def __call__(self, name: str, *pairs: Any) -> Scores:
        """Scaled to the members' mean temperature, which is the one that the task divides by."""
        found = [member(name, *pairs) for member in self._members]
        if any(map(is_on_host, found)):
            found = list(map(on_host, found))
        each = [temperature(calibration, name) for calibration in self._calibrations]
        scale = sum(each) / len(each) ** 2
        return sum(scores * (scale / own) for scores, own in zip(found, each, strict=True))

    def first(self) -> Logits:
        return self._members[0]


class Annotator:
    """Several models answer as an ensemble."""

    def __init__(
        self,
        models: Sequence[Batcher],
        tasks: Sequence[WordTask],
        request: Request,
        heads: HeadRules | None = None,
    ) -> None:
        self._models, self._request, self._heads = models, request, heads
        self._tasks = sorted(tasks, key=attrgetter("decoding_rank"))
        self._columns = {column for task in tasks for column in task.columns}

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
            usual = list(filter(_is_usual, buffer))
            earlier, pending = pending, self._finish(buffer, self._start(usual, self._tasks, pool))
            yield from earlier if pool else pending
        yield from pending

    def decoded(self, dev: Sequence[Sentence]) -> dict[str, Decoded]:
        """The logits and answers of each task that these annotated sentences can score."""
        usual = list(filter(_is_usual, dev))
        words = self._as_in_treebank(usual)
        decode = partial(self._decode, usual, words, self._tasks)
        batches = self._models[0].start_batches(words, decode)()
        return {
            task.name: [(logits[n], drafts) for _, (logits, drafts) in batches]
            for n, task in enumerate(self._tasks)
            if any(map(task.can_score, usual))
        }

    def calibrations(self, dev: Sequence[Sentence]) -> dict[str, dict[str, float]]:
        """By task, the values that make its probabilities true on these annotated sentences."""
        tasks = {task.name: task for task in self._tasks}
        return {name: tasks[name].calibrate(own) for name, own in self.decoded(dev).items()}

    def _as_in_treebank(self, sentences: Sequence[Sentence]) -> list[Sequence[str]]:
        """Each sentence's words with the treebank's quotes and dashes, and in ordinary case."""
        return [self._models[0].splitter.as_usual(one.words) for one in sentences]

    def _start(
        self, sentences: Sequence[Sentence], tasks: Sequence[WordTask], pool: Executor | None
    ) -> Callable[[], list[tuple[Sequence[int], Drafts]]]:
        """Submit the sentences. Gives a function that waits for each batch's indices and drafts."""
        words = self._as_in_treebank(sentences)

        def drafts(batch: Batch, indices: Sequence[int]) -> Drafts:
            with self._models[0].backend.running():
                return self._decode(sentences, words, tasks, batch, indices)[1].without_scores()

        return self._models[0].start_batches(words, drafts, pool)

    def _decode(
        self,
        sentences: Sequence[Sentence],
        words: Sequence[Sequence[str]],
        tasks: Sequence[WordTask],
        batch: Batch,
        indices: Sequence[int],
    ) -> tuple[list[Logits], Drafts]:
        """Each task's logits for the batch, which holds these of the sentences, and its answers."""
        shown = [words[index] for index in indices]
        drafts = Drafts([sentences[index] for index in indices], self._request, shown)
        first, *others = self._models
        found = first.backend.logits(batch, tasks)
        if others:
            more = [model.backend.logits(model.batch(shown), tasks) for model in others]
            by_task = zip(tasks, found, *more, strict=True)
            found = [MeanLogits(members, task.ensemble) for task, *members in by_task]
        for task, logits in zip(tasks, found, strict=True):
            task.decode(logits, drafts)
        for task, logits in zip(tasks, found, strict=True) if self._request.judge else ():
            drafts.judged |= task.given_probabilities(logits, drafts)
        return found, drafts

    def _finish(
        self, sentences: list[Sentence], collect: Callable[[], list[tuple[Sequence[int], Drafts]]]
    ) -> Iterator[Sentence]:
        finished: dict[int, Sentence] = {}
        for indices, drafts in collect():
            finished.update(zip(indices, drafts.finish(self._columns), strict=True))
        usual = map(finished.pop, range(len(finished)))
        for sentence in sentences:
            answer = next(usual) if _is_usual(sentence) else self._in_windows(sentence)
            if self._heads and answer.tree and not answer.tree.heads:
                answer = replace(answer, tree=replace(answer.tree, heads=Heads(self._heads)))
            yield answer

    def _in_windows(self, sentence: Sentence) -> Sentence:
        """An empty or overlong sentence. Its words are labelled, but it is not parsed."""
        tasks = [task for task in self._tasks if task.labels_words]
        whole, parts = Drafts([sentence], self._request), []
        if whole.words and tasks:
            for window in windows(len(whole.words), _LABELLING_WINDOW):
                start, end, keep_start, keep_end = window
                ((_, drafts),) = self._start([_part(sentence, slice(start, end))], tasks, None)()
                parts.append((drafts, slice(keep_start - start, keep_end - start)))
        for task in tasks:
            for layer in task.layers:
                whole.join(layer, parts)
        whole.wholes = [prod((prod(whole.probabilities[c][0]) for c in self._columns), start=1.0)]
        for task in self._tasks:
            task.leave_unparsed(whole)
        return next(whole.finish(self._columns))
