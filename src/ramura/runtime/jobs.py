"""What ``ramura predict`` does to files, in this process or in a worker."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ramura.document.sentence import Sentence
from ramura.errors import UsageError
from ramura.formats.reader import PathLike, Paths, Reader
from ramura.formats.writer import write_sentences
from ramura.runtime.functions import NEEDS_FUNCTIONS
from ramura.runtime.pipeline import NEEDS_WORDS, Pipeline
from ramura.storage.metadata import Inventory
from ramura.text.passages import LineRule, Passage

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

    def __post_init__(self) -> None:
        if self.confidence and self.to not in (None, "jsonl"):
            raise UsageError(f"{self.to} has no place for probabilities; use --to jsonl")

    def check(self, inventory: Inventory) -> None:
        if self.source_format == "text" and not inventory.segmentation:
            raise UsageError(NEEDS_WORDS)
        if self.function_tags and not inventory.functions:
            raise UsageError(NEEDS_FUNCTIONS)

    def open(self, sources: Paths, inventory: Inventory) -> Reader:
        self.check(inventory)
        return Reader(
            sources,
            format=self.source_format,
            encoding=self.encoding,
            skip_invalid=self.skip_invalid,
            segmenting=inventory.segmentation is not None,
        )

    def output_format(self, reader: Reader, inventory: Inventory) -> str:
        """The one asked for, or else one that holds all the predictions."""
        if self.to:
            return self.to
        if reader.format == "jsonl" or self.confidence or self.least_certain_first:
            return "jsonl"
        if inventory.chains is not None:
            return "brackets" if len(inventory.tags) < 2 else "jsonl"
        return (
            "columns" if reader.format != "conllu" and [*inventory.tags] == ["xpos"] else "conllu"
        )

    def run(self, pipeline: Pipeline, reader: Reader, out: PathLike | None) -> None:
        to = self.output_format(reader, pipeline._backend.inventory)
        results: Iterable[Sentence] = pipeline._stream(
            _what_is_kept(reader.with_text(self.lines), pipeline, to),
            confidence=self.confidence or self.least_certain_first,
            function_tags=self.function_tags,
        )
        if self.least_certain_first:
            results = map(_with_source, sorted(results, key=_certainty))
        write_sentences(results, to, out)


def _certainty(sentence: Sentence) -> float:
    assert sentence.confidence
    return sentence.confidence.sentence


def _with_source(sentence: Sentence) -> Sentence:
    record = {"source": str(sentence.source), **sentence.extras.get("jsonl", {})}
    return replace(sentence, extras={**sentence.extras, "jsonl": record})


def _what_is_kept(
    items: Iterable[Sentence | Passage], pipeline: Pipeline, to: str
) -> Iterator[Sentence | Passage]:
    """The input's own annotation must not pass for a prediction: drop it, or say that it stays."""
    announced: set[str] = set()
    for item in items:
        if isinstance(item, Passage):
            yield item
            continue
        # Null elements in given trees are not words.
        sentence = pipeline._scheme.clean(item) if item.tree else item
        if to not in ("conllu", "jsonl"):
            sentence = sentence.with_columns(())
        copied = {f"{name} tags" for name in sentence.tags if name not in pipeline.columns}
        if sentence.tree and not pipeline.parses and to in ("brackets", "jsonl"):
            copied.add("trees")
        if new := copied - announced:
            log.warning("copied from the input, and not predicted: %s", ", ".join(sorted(new)))
            announced |= new
        yield sentence
