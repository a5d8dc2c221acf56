"""From a request to its annotated sentences, through the scheduler."""

from collections.abc import AsyncGenerator, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from fastapi import HTTPException
from starlette.concurrency import run_in_threadpool

from ramura.data.sentence import Sentence
from ramura.data.text.passages import LineRule, Passage, lines_of, passages
from ramura.pipeline.pipeline import Pipeline
from ramura.server.scheduler import STEP_COST, Call, Scheduler, sentence_cost, text_cost
from ramura.server.schema import Question
from ramura.support.errors import RamuraError, Source, UsageError


class Progress(NamedTuple):
    counts: list[int]
    """How many sentences each text has. Lists of words count as one text."""
    sentences: list[Sentence]
    """Those that were annotated since the last report."""


class Predictor:
    def __init__(self, pipeline: Pipeline, scheduler: Scheduler, max_cost: int) -> None:
        self._pipeline, self._scheduler, self._max_cost = pipeline, scheduler, max_cost

    async def run(self, question: Question) -> AsyncGenerator[Progress, None]:
        """Reports once the sentences are known, and then after each step.

        A refusal, or a failure of the model, is raised as an ``HTTPException``.
        """
        try:
            with self._scheduler.admitted():
                texts = await self._sentences(question)
                counts, sentences = list(map(len, texts)), [one for own in texts for one in own]
                costs = [sentence_cost(s.words, confidence=question.confidence) for s in sentences]
                self._check_cost(sum(costs))
                yield Progress(counts, [])
                options = question.model_dump(include={"confidence", "function_tags"})
                call = Call(self._pipeline.predict, options)
                async for annotated in self._scheduler.run(call, sentences, costs):
                    yield Progress(counts, annotated)
        except RamuraError as error:
            raise HTTPException(422 if isinstance(error, UsageError) else 500, str(error)) from None

    def _check_cost(self, cost: int) -> None:
        if cost > self._max_cost:
            raise HTTPException(
                413,
                f"the request costs {cost:,}, over the limit of {self._max_cost:,}; send fewer or "
                "shorter sentences, or start the server with a higher --max-cost",
            )

    async def _sentences(self, question: Question) -> list[list[Sentence]]:
        """Each text's sentences, not yet annotated."""
        if question.sentences is not None:
            lists = enumerate(question.sentences, 1)
            return [[Sentence(tuple(words), source=Source("<input>", n)) for n, words in lists]]
        texts = question.raw_texts()
        parts = await run_in_threadpool(list, _parts(texts, question.lines))
        costs = [text_cost(part.text) for part in parts]
        self._check_cost(sum(costs))
        call = Call(self._pipeline.segment, {"lines": question.lines})
        steps = self._scheduler.run(call, [part.text for part in parts], costs)
        found = [sentences async for step in steps for sentences in step]
        results: list[list[Sentence]] = [[] for _ in texts]
        for part, sentences in zip(parts, found, strict=True):
            results[part.number] += (_shifted(one, part.start) for one in sentences)
        return results


class _Part(NamedTuple):
    """A stretch of a text that can be segmented by itself, with the same result."""

    number: int
    """Which of the request's texts it is from."""
    start: int
    text: str


def _parts(texts: list[str], lines: LineRule) -> Iterator[_Part]:
    """Long texts are cut at the line breaks that always end a sentence."""
    for number, text in enumerate(texts):
        cuts = []
        if text_cost(text) > STEP_COST:
            found = passages(lines_of(text), "<text>", lines)
            # A part keeps the line break before it: at its very start, U+FEFF would be dropped.
            cuts = [one.offset - 1 for one in found if isinstance(one, Passage)][1:]
        for start, end in pairwise([0, *cuts, len(text)]):
            yield _Part(number, start, text[start:end])


def _shifted(sentence: Sentence, by: int) -> Sentence:
    if not (by and sentence.offsets):
        return sentence
    return replace(sentence, offsets=tuple((a + by, b + by) for a, b in sentence.offsets))
