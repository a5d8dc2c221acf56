"""What ``ramura predict`` does to files, in this process or in a worker."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from ramura.data.formats import find_format
from ramura.data.formats.reader import PathLike, Paths, Reader
from ramura.data.formats.writer import layer_names, write_sentences
from ramura.data.sentence import Sentence
from ramura.data.text.passages import LineRule, Passage
from ramura.model.storage.ensemble import Member, ModelName, read_members
from ramura.pipeline.loading import load
from ramura.pipeline.pipeline import Pipeline, segmenter_of
from ramura.support.errors import UsageError
from ramura.tasks.base.prediction import Request
from ramura.tasks.base.task import Tasks
from ramura.tasks.registry import check_request

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    source_format: str | None = None
    to: str | None = None
    encoding: str | None = None
    skip_invalid: bool = False
    lines: LineRule = "auto"
    confidence: bool = False
    least_certain_first: bool = False
    function_tags: bool = False
    most_errors_first: bool = False
    treebank: str | None = None

    def __post_init__(self) -> None:
        if self.confidence and self.to not in (None, "jsonl"):
            raise UsageError(f"{self.to} has no place for probabilities; use --to jsonl")
        if self.least_certain_first and self.most_errors_first:
            raise UsageError("give --least-certain-first or --most-errors-first, not both")

    @property
    def sorts(self) -> bool:
        return self.least_certain_first or self.most_errors_first

    @property
    def request(self) -> Request:
        return Request(self.confidence or self.sorts, self.function_tags)

    def members(self, models: ModelName | Sequence[ModelName]) -> list[Member]:
        """The models' folders and metadata, if they can do this job."""
        members = read_members(models, self.treebank)
        self.check(members[0].metadata.tasks)
        return members

    def load(self, models: Sequence[ModelName], device: str | None) -> Pipeline:
        return load(models, device=device, treebank=self.treebank)

    def check(self, tasks: Tasks) -> None:
        if self.source_format == "text":
            segmenter_of(tasks)
        check_request(tasks, self.request)

    def open(self, sources: Paths, tasks: Tasks) -> Reader:
        return Reader(
            sources,
            format=self.source_format,
            encoding=self.encoding,
            skip_invalid=self.skip_invalid,
            expect_prose=True,
            segmenting=tasks.segmenter is not None,
        )

    def output_format(self, reader: Reader, tasks: Tasks) -> str:
        """The one asked for, or else one that holds all the predictions."""
        if self.to:
            return self.to
        if reader.format == "jsonl" or self.request.confidence:
            return "jsonl"
        names = ["conllu"] if reader.format == "conllu" else []
        if "tree" in tasks.layers:
            names.append("brackets")
        elif tasks.layers == ("xpos",):
            names.append("columns")
        return next(
            n for n in (*names, "conllu", "jsonl") if not find_format(n).dropped(tasks.layers)
        )

    def run(self, pipeline: Pipeline, reader: Reader, out: PathLike | None) -> None:
        to = self.output_format(reader, pipeline._tasks)
        write_sentences(self.annotated(pipeline, reader.with_text(self.lines), to), to, out)

    def annotated(
        self, pipeline: Pipeline, items: Iterable[Sentence | Passage], to: str
    ) -> Iterable[Sentence]:
        """The sentences to write in the format ``to``."""
        results = pipeline._stream(_what_is_kept(items, pipeline, to), self.request)
        if self.least_certain_first:
            results = map(_with_source, sorted(results, key=_certainty))
        if self.most_errors_first:
            results = map(_with_source, sorted(results, key=expected_error_rate, reverse=True))
        return results


def _certainty(sentence: Sentence) -> float:
    assert sentence.confidence
    return sentence.confidence.sentence


def expected_error_rate(sentence: Sentence) -> float:
    """How many of the predicted values, spans and arcs should be wrong, for each word."""
    known = sentence.confidence
    assert known
    shares = chain(*known.by_layer().values())
    return sum(1 - share for share in shares) / max(1, len(sentence.words))


def _with_source(sentence: Sentence) -> Sentence:
    record = {"source": str(sentence.source), **sentence.extras.get("jsonl", {})}
    return replace(sentence, extras={**sentence.extras, "jsonl": record})


def _what_is_kept(
    items: Iterable[Sentence | Passage], pipeline: Pipeline, to: str
) -> Iterator[Sentence | Passage]:
    """The input's own annotation must not pass for a prediction: drop it, or say that it stays."""
    announced, format = set[str](), find_format(to)
    for item in items:
        if isinstance(item, Passage):
            yield item
            continue
        # Null elements in given trees are not words.
        sentence = pipeline._scheme.clean(item) if item.tree else item
        also_held = format.more_layers(sentence) if format.more_layers else ()
        if to not in ("conllu", "jsonl"):
            sentence = sentence.with_layers({"tree", *also_held})
        lost = set(format.dropped(sentence.layers())) - set(also_held)
        copied = set(sentence.layers()) - lost - set(pipeline.layers)
        if new := copied - announced:
            log.warning("copied from the input, and not predicted: %s", layer_names(sorted(new)))
            announced |= new
        yield sentence
