"""What ``ramura predict`` does to files, in this process or in a worker."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from ramura.data.formats import FORMATS, find_format
from ramura.data.formats.reader import Paths, Reader
from ramura.data.formats.recognising import suffix_of
from ramura.data.formats.writer import layer_names
from ramura.data.sentence import Sentence
from ramura.data.text.passages import LineRule, Passage
from ramura.model.storage.ensemble import Member, ModelName, read_members
from ramura.pipeline.loading import load
from ramura.pipeline.pipeline import Pipeline, segmenter_of
from ramura.support.errors import UsageError
from ramura.support.files import PathLike
from ramura.tasks.base.prediction import Request
from ramura.tasks.base.task import Tasks
from ramura.tasks.registry import check_request

log = logging.getLogger(__name__)

_WHOLE = "with null elements"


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
    keep_tokens: bool = False
    keep: bool = False
    lexicon: str | None = None

    def __post_init__(self) -> None:
        if self.lexicon:  # A worker may run in another folder.
            object.__setattr__(self, "lexicon", os.path.abspath(self.lexicon))
        if self.keep and self.to and "copied" not in find_format(self.to).layers:
            raise UsageError(
                f"{self.to} cannot mark what --keep fills in; use --to conllu or jsonl"
            )
        if self.confidence and self.to and "confidence" not in find_format(self.to).layers:
            raise UsageError(f"{self.to} has no place for probabilities; use --to jsonl")
        if self.least_certain_first and self.most_errors_first:
            raise UsageError("give --least-certain-first or --most-errors-first, not both")

    @property
    def sorts(self) -> bool:
        return self.least_certain_first or self.most_errors_first

    @property
    def request(self) -> Request:
        return Request(self.confidence or self.sorts, self.function_tags, self.keep)

    def members(self, models: ModelName | Sequence[ModelName]) -> list[Member]:
        """The models' folders and metadata, if they can do this job."""
        members = read_members(models, self.treebank)
        self.check(members[0].metadata.tasks)
        return members

    def load(self, models: Sequence[ModelName], device: str | None) -> Pipeline:
        return load(models, device=device, treebank=self.treebank, lexicon=self.lexicon)

    def check(self, tasks: Tasks) -> None:
        if (self.source_format or "").partition(":")[0] in ("text", "table"):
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

    def output_format(self, reader: Reader, tasks: Tasks, out: PathLike | None = None) -> str:
        """The one asked for, or else one that holds all the predictions: if it can, ``out``'s."""
        if self.to:
            return self.to
        needed = [*tasks.layers]
        if self.request.confidence:
            needed.append("confidence")
        if reader.format == "table":
            needed.append("metadata")
        names = [reader.format] if reader.format in ("conllu", "conllup", "jsonl") else []
        if not self.keep:  # With it, the input's own layers must all find a place too.
            suffix = suffix_of(out or "")
            for name, kind in FORMATS.items():
                if (
                    kind.suffix == suffix
                    and kind.writable
                    and _will_do(kind.dropped(needed), tasks)
                ):
                    return name
            # Brackets and columns cannot say which file a sentence of plain text is from.
            if len(reader.files) == 1 or reader.format not in ("text", "tokens"):
                if "tree" in tasks.layers:
                    names.append("brackets")
                elif tasks.layers == ("xpos",):
                    names.append("columns")
            names.append("conllu")
        return next((name for name in names if not find_format(name).dropped(needed)), "jsonl")

    def annotated(
        self, pipeline: Pipeline, items: Iterable[Sentence | Passage], to: str
    ) -> Iterable[Sentence]:
        """The sentences to write in the format ``to``."""
        inputs = _cleaned(items, pipeline, to, keep=self.keep)
        results = pipeline._stream(inputs, self.request, keep_tokens=self.keep_tokens)
        if self.keep:
            results = map(_with_null_elements, results)
        if self.least_certain_first:
            results = map(_with_source, sorted(results, key=_certainty))
        if self.most_errors_first:
            results = map(_with_source, sorted(results, key=expected_error_rate, reverse=True))
        return results


def _will_do(dropped: Sequence[str], tasks: Tasks) -> bool:
    """Whether to write the format that a file's suffix names, though it drops these fields.

    Whoever names a file .conllu or .mrg asks for that kind of parse, and not for the other layers.
    """
    kept_parses = {"tree", "dependencies"} & ({*tasks.layers} - {*dropped})
    return not dropped or (bool(kept_parses) and {*dropped} <= {*tasks.layers})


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


def _real_words(sentence: Sentence, pipeline: Pipeline) -> Sentence:
    """With its labels uncut. If that leaves out a leaf, it remembers the whole sentence."""
    real = pipeline._scheme.keep_real_words(sentence)
    if real.words == sentence.words:
        return real
    return replace(real, extras={**real.extras, _WHOLE: sentence})


def _with_null_elements(sentence: Sentence) -> Sentence:
    """A finished tree goes out as it came in, with the leaves that the model never saw."""
    if (whole := sentence.extras.get(_WHOLE)) is None:
        return sentence
    if sentence.filled != whole.filled:
        raise sentence.source.error(
            f"--keep cannot fill in {', '.join(sentence.filled)} in a tree with null elements or "
            "other leaves that are not words; remove them with `ramura convert --scheme`"
        )
    return replace(whole, copied=tuple(whole.layers()))


def _cleaned(
    items: Iterable[Sentence | Passage], pipeline: Pipeline, to: str, *, keep: bool
) -> Iterator[Sentence | Passage]:
    """Without the null elements of given trees. Says which given layers will be written."""
    announced, format = {*pipeline.layers}, find_format(to)
    for item in items:
        if isinstance(item, Sentence):
            if item.tree:
                item = _real_words(item, pipeline) if keep else pipeline._scheme.clean(item)
            new = {*item.layers()} - announced
            if new and "copied" in format.layers and (kept := new - {*format.lost(item)}):
                log.warning(
                    "copied from the input, and not predicted: %s", layer_names(sorted(kept))
                )
                announced |= kept
        yield item
