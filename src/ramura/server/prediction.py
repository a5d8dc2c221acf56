"""From a request to its annotated sentences, through the scheduler."""

from collections.abc import AsyncGenerator, Mapping
from typing import NamedTuple

from fastapi import HTTPException

from ramura.data.sentence import Sentence
from ramura.data.text.passages import passages_of_text
from ramura.pipeline.pipeline import Pipeline
from ramura.server.scheduler import Call, Scheduler, off_the_loop, sentence_cost, text_cost
from ramura.server.schema import Question
from ramura.support.errors import RamuraError, Source, UsageError


class Progress(NamedTuple):
    counts: list[int]
    """How many sentences each text has. Lists of words count as one text."""
    sentences: list[Sentence]
    """Those that were annotated since the last report."""


class Predictor:
    """``pipelines`` has each model by its name. The first is the default."""

    def __init__(
        self, pipelines: Mapping[str, Pipeline], scheduler: Scheduler, max_cost: int
    ) -> None:
        self.pipelines, self.default_model = pipelines, next(iter(pipelines))
        self._scheduler, self._max_cost = scheduler, max_cost

    def model_name(self, asked: str | None) -> str:
        """A name can be cut short at a hyphen: ``english`` finds ``english-ewt``."""
        if not asked or asked in self.pipelines:
            return asked or self.default_model
        for name in self.pipelines:
            if name.startswith(f"{asked}-"):
                return name
        cause = f"there is no model {asked!r:.60}; choose one of {', '.join(self.pipelines)}"
        raise HTTPException(422, cause)

    async def run(
        self, question: Question, *, annotate: bool = True
    ) -> AsyncGenerator[Progress, None]:
        """Reports once the sentences are known, and then after each step.

        A refusal, or a failure of the model, is raised as an ``HTTPException``.
        """
        pipeline = self.pipelines[self.model_name(question.model)]
        try:
            with self._scheduler.admitted():
                texts = await self._sentences(pipeline, question)
                counts, sentences = list(map(len, texts)), [one for own in texts for one in own]
                if not annotate:
                    yield Progress(counts, sentences)
                    return
                costs = [sentence_cost(s.words, confidence=question.confidence) for s in sentences]
                self._check_cost(sum(costs))
                yield Progress(counts, [])
                options = question.model_dump(include={"confidence", "function_tags"})
                call = Call(pipeline.predict, options)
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

    async def _sentences(self, pipeline: Pipeline, question: Question) -> list[list[Sentence]]:
        """Each text's sentences, not yet annotated."""
        if question.sentences is not None:
            lists = enumerate(question.sentences, 1)
            return [[Sentence(tuple(words), source=Source("<input>", n)) for n, words in lists]]
        if not pipeline.segments:
            pipeline("")  # Raises the error that says so.
        texts = question.raw_texts()
        size = sum(map(len, texts))
        cut = await off_the_loop(size, lambda: [passages_of_text(t, question.lines) for t in texts])
        passages = [passage for own in cut for passage in own]
        costs = [text_cost(passage.text) for passage in passages]
        self._check_cost(sum(costs))
        steps = self._scheduler.run(Call(pipeline._split, {"pool": None}), passages, costs)
        found = iter([sentences async for step in steps for sentences in step])
        return [[sentence for _ in own for sentence in next(found)] for own in cut]
