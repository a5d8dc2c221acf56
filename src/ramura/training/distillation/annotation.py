"""The teacher's annotation of the plain text, in shards that a resumed run does not make again."""

import json
import logging
import shutil
from collections.abc import Iterator, Sequence
from itertools import chain, compress, islice
from pathlib import Path
from random import Random

import torch

from ramura.data.formats import jsonl
from ramura.data.formats.writer import write_sentences
from ramura.data.schemes.scheme import TagLevel
from ramura.data.sentence import Multiword, Sentence
from ramura.data.text.lines import Line, read_lines
from ramura.data.text.passages import Passage
from ramura.data.text.spacing import unwrapped
from ramura.exporting.run import export
from ramura.model.storage.ensemble import Member
from ramura.pipeline.batches import buffers
from ramura.pipeline.loading import load
from ramura.pipeline.pipeline import Pipeline
from ramura.support.errors import InputError, RamuraError, UsageError
from ramura.tasks.base.prediction import Request
from ramura.tasks.base.task import Tasks
from ramura.tasks.registry import check_request
from ramura.training.data import Treebank
from ramura.training.distillation.plain_text import DevFilter, Item, characters
from ramura.training.engine.progress import Meter

log = logging.getLogger(__name__)

SHARD_CHARACTERS = 200_000
# Less text than this does not repay the time that an export takes.
CHARACTERS_WORTH_AN_EXPORT = 500_000
# A longer sentence is nearly always a list or a failure to divide, and its tree is slow to learn.
_MOST_WORDS = 250
_SHARDS = "*.jsonl.gz"


def annotate(
    text: Sequence[Item], teachers: Sequence[Member], dev: Sequence[Sentence], folder: Path
) -> None:
    """Fill ``folder`` with the text's sentences as the teachers predict them.

    The text is shuffled, so that each stretch of the shards is a fair sample of it.
    """
    shuffled = Random(0).sample(text, len(text))
    shards = filter(None, buffers(shuffled, characters, SHARD_CHARACTERS))
    named = {folder / _SHARDS.replace("*", f"{n:06}"): items for n, items in enumerate(shards)}
    missing = {path: items for path, items in named.items() if not path.exists()}
    if len(missing) < len(named):
        log.info("%d of %d shards are annotated already", len(named) - len(missing), len(named))
    if missing:
        total = sum(map(characters, text))
        on_cpu = not torch.cuda.is_available()
        if on_cpu and total >= CHARACTERS_WORTH_AN_EXPORT:
            pipeline = _quantized(teachers, dev, folder / "int8")
        else:
            pipeline = load([one.folder for one in teachers])
        request = _fullest_request(teachers[0].metadata.tasks)
        left = sum(map(characters, chain(*missing.values())))
        advice = "Use a GPU, or less --text" if on_cpu else None
        meter = Meter(done=total - left, total=total, slow_advice=advice)
        with meter.shown():
            for path, items in missing.items():
                # Passages go together, so that they are divided in batches.
                items.sort(key=lambda item: isinstance(item, Passage))
                write_sentences(map(unwrapped, pipeline._stream(items, request)), "jsonl", path)
                meter.advance(sum(map(characters, items)), "annotating the text")
        del pipeline  # An export keeps its files open.
    shutil.rmtree(folder / "int8", ignore_errors=True)


def _quantized(teachers: Sequence[Member], dev: Sequence[Sentence], folder: Path) -> Pipeline:
    log.info("exporting the teacher in int8, which is quicker on a CPU")
    exports = [folder / str(number) for number in range(len(teachers))]
    try:
        for teacher, out in zip(teachers, exports, strict=True):
            if not out.exists():
                log.info("%s", export(teacher.folder, out=out, int8=True, dev=dev))
    except RamuraError as error:
        log.warning("the teacher will run in float32, since it was not exported: %s", error)
        return load([one.folder for one in teachers])
    return load(exports)


def _fullest_request(tasks: Tasks) -> Request:
    try:
        check_request(tasks, request := Request(function_tags=True))
    except UsageError:
        return Request()
    return request


class AnnotatedText:
    """The shards that ``annotate`` wrote, as training sentences. They are read when asked for.

    Attributes:
        words: Each distinct word of the text.
    """

    def __init__(self, folder: Path, treebank: Treebank, level: TagLevel) -> None:
        self._folder, self._treebank, self._level = folder, treebank, level
        # The teacher may have found sentences of dev where punctuation alone did not.
        dev, in_dev, too_long = DevFilter(treebank.dev, treebank.scheme), 0, 0
        self._usable: list[bool] = []
        self.words: set[str] = set()
        for line in self._lines():
            record = json.loads(line.text)
            multiwords = tuple(Multiword(*one) for one in record.get("multiwords", ()))
            sentence = Sentence(record["words"], multiwords=multiwords)
            leaks, long = sentence in dev, len(sentence.words) > _MOST_WORDS
            in_dev, too_long = in_dev + leaks, too_long + long
            self._usable.append(not (leaks or long))
            self.words.update(sentence.words)
        log.info(
            "the teacher gave %d sentences; left out %d more that dev has, and %d of over %d words",
            *(len(self._usable), in_dev, too_long, _MOST_WORDS),
        )
        if not len(self):
            raise InputError(str(folder), None, "no sentence of --text is left to learn from")

    def __len__(self) -> int:
        return sum(self._usable)

    def _lines(self) -> Iterator[Line]:
        return (
            line for path in sorted(self._folder.glob(_SHARDS)) for line in read_lines(str(path))
        )

    def sentences(self, start: int, count: int) -> Iterator[Sentence]:
        """So many sentences from number ``start``. After the last one, the first comes again."""
        twice = chain(*(compress(self._lines(), self._usable) for _ in range(2)))
        start %= len(self)
        lines = islice(twice, start, start + min(count, len(self)))
        scheme = self._treebank.scheme
        for raw in jsonl.read(lines, str(self._folder)):
            if isinstance(raw, InputError):
                raise raw
            one = scheme.clean(raw)
            if one.words != raw.words:  # The scheme took a word of the text for a null element.
                continue
            for task in self._treebank.tasks.annotators:
                one = task.prepare_gold(one, raw, scheme, self._level, task.options)
            yield scheme.at_level(one, self._level)
