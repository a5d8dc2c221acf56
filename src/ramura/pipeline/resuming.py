"""Result files that are written a part at a time, so that a stopped run goes on where it was."""

import hashlib
import json
import logging
import os
import shutil
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from importlib.metadata import version
from itertools import chain, groupby, islice, repeat
from operator import itemgetter
from pathlib import Path
from typing import NoReturn

from ramura.data.formats import find_format
from ramura.data.formats.reader import Reader
from ramura.data.formats.writer import COMPRESSED, destination, write_sentences
from ramura.data.sentence import Sentence
from ramura.data.text.passages import Passage
from ramura.model.storage.ensemble import Member
from ramura.pipeline.batches import buffers
from ramura.pipeline.jobs import Job
from ramura.pipeline.plan import run_identity, stamp, writing
from ramura.pipeline.progress import Progress
from ramura.pipeline.workers import BYTES_A_WORD, Annotated, Part, Workers
from ramura.support.errors import InputError, RamuraError
from ramura.support.files import locked, remove, write_whole

log = logging.getLogger(__name__)

_VERSION = version("ramura")
# A file starts with a short part, so that results and the time left are soon there to see.
_FIRST_PART_WORDS = 2000


class ResultFile:
    """The result for ``source``, at ``path``.

    For a folder of results, ``source`` is a file and its name as a document, and the format's
    suffix is added to ``path``.

    Until it is whole, it lies in the folder ``.NAME.partial``, beside a checkpoint that says how
    many of the input's items it holds, in how many bytes.
    """

    def __init__(
        self, job: Job, members: Sequence[Member], source: Reader | tuple[str, str], path: Path
    ) -> None:
        self._job, self._members, self._source, self.path = job, members, source, path
        self.suffix, self.words, self.closed = "", 0, False
        self._items = self._bytes = 0
        self._opened = ExitStack()

    def parts(self, words: int, progress: Progress, announced: set[str]) -> Iterator[Part]:
        """The parts that are left to do, each of about so many words. There is at least one."""
        job, tasks = self._job, self._members[0].metadata.tasks
        if isinstance(self._source, Reader):
            reader = self._source
            self._format = find_format(job.output_format(reader, tasks, self.path))
        else:
            file, document = self._source
            reader = job.open(file, tasks)
            reader.announced, reader.documents = announced, {file: document}
            self._format = find_format(job.output_format(reader, tasks))
            self.suffix = self._format.suffix
            self.path = self.path.with_name(self.path.name + self.suffix)
        with writing(self.path):
            self._open(self._digest(reader))
        items, after, read = reader.with_text(job.lines), None, 0
        if self._items:
            log.info("going on with %s where it stopped", self.path)
            after, read = deque(islice(items, self._items), 1)[0].place, reader.bytes_read
            progress.skip(read)
        format = self._format.name if self._format.appendable else "jsonl"
        first = words if self._items else min(words, _FIRST_PART_WORDS)
        sizes = repeat(sys.maxsize) if job.sorts else chain([first], repeat(words))
        for some, is_full in _runs(items, sizes):
            yield Part(some, format, after, reader.bytes_read - read, is_full)
            after, read = some[-1].place if some else after, reader.bytes_read

    def _digest(self, reader: Reader) -> str:
        """Of all that the result depends on."""
        run = run_identity([one.metadata for one in self._members], self._job)
        inputs = [[reader.documents[file], stamp(file)] for file in reader.files]
        facts = [_VERSION, run, self._job.encoding, inputs]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()

    def _open(self, digest: str) -> None:
        self._run, self._target = digest, self.path.resolve()
        folder = self._target.with_name(f".{self._target.name}.partial")
        self._data, self._checkpoint = folder / "data", folder / "checkpoint.json"
        busy = RamuraError(f"another run is writing {self.path}")
        self._opened.callback(_remove_if_empty, folder)
        self._opened.enter_context(locked(folder / "lock", busy))
        self._opened.callback(self._remove_useless_data)
        with suppress(FileNotFoundError, ValueError):
            saved = json.loads(self._checkpoint.read_bytes())
            if saved["run"] == digest and saved["bytes"] <= self._data.stat().st_size:
                self._items, self._bytes = saved["items"], saved["bytes"]
        if not self._items:
            remove(self._checkpoint)
        with self._data.open("ab") as data:
            data.truncate(self._bytes)

    def _remove_useless_data(self) -> None:
        if not self._checkpoint.exists():
            remove(self._data)

    def append(self, part: Part, annotated: Annotated) -> None:
        self._items += len(part.items)
        self._bytes += len(annotated.data)
        self.words += annotated.words
        with writing(self.path), self._data.open("ab") as data:
            data.write(annotated.data)
            data.flush()
            os.fsync(data.fileno())
            if part.is_full:
                saved = {"run": self._run, "items": self._items, "bytes": self._bytes}
                write_whole(self._checkpoint, json.dumps(saved).encode())

    def finish(self) -> None:
        with writing(self.path):
            if not self._format.appendable:
                sentences = Reader(self._data, format="jsonl-unchecked")
                write_sentences(sentences, self._format.name, self.path)
            elif self.path.suffix in COMPRESSED:
                with self._data.open("rb") as data, destination(self.path) as stream:
                    shutil.copyfileobj(data, stream)
            else:
                if self._target.exists():
                    shutil.copymode(self._target, self._data)
                self._data.replace(self._target)
            for leftover in self._data.parent.iterdir():
                if leftover.name != "lock":
                    remove(leftover)

    def close(self) -> None:
        self.closed = True
        self._opened.close()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _runs(
    items: Iterator[Sentence | Passage], sizes: Iterable[int]
) -> Iterator[tuple[list[Sentence | Passage], bool]]:
    """Lists with each size of words in turn, and whether each reached its size."""
    for size in sizes:
        for some in buffers(items, _words, size):
            is_full = sum(map(_words, some)) >= size
            yield some, is_full
            if is_full:
                break
        else:
            return


def _words(item: Sentence | Passage) -> int:
    return 1 + (len(item.text) // BYTES_A_WORD if isinstance(item, Passage) else len(item.words))


_Started = tuple[ResultFile, Callable[[], tuple[Part, Annotated]]]


def write_results(
    files: Iterable[ResultFile], workers: Workers, progress: Progress
) -> Generator[tuple[ResultFile, InputError | None], None, None]:
    """Yield each file once it is whole, or with the fault in its input.

    The workers take parts, of one file or of several, so one huge file keeps them all busy.
    """
    opened: set[ResultFile] = set()
    # So that the user is told of each once, and not for each file or part.
    formats: set[str] = set()
    warned: set[str] = set()

    def start_parts() -> Iterator[_Started]:
        for file in files:
            opened.add(file)
            try:
                for part in file.parts(workers.part_words, progress, formats):
                    yield file, partial(_wait, part, workers.start(part))
                    if file.closed:
                        break
            except InputError as fault:
                yield file, partial(_raise, fault)

    try:
        for file, parts in groupby(_read_ahead(start_parts(), workers.ahead), itemgetter(0)):
            fault = None
            try:
                for part, annotated in (wait() for _, wait in parts):
                    file.append(part, annotated)
                    progress.advance(annotated.words, part.size)
                    for warning in annotated.warnings:
                        if warning not in warned:
                            warned.add(warning)
                            log.warning("%s", warning)
                file.finish()
            except InputError as error:
                fault = error
            file.close()
            opened.remove(file)
            yield file, fault
    finally:
        for file in opened:
            file.close()


def write_result(file: ResultFile, workers: Workers, progress: Progress) -> None:
    ((_, fault),) = write_results([file], workers, progress)
    if fault:
        raise fault


def _wait(part: Part, result: Callable[[], Annotated]) -> tuple[Part, Annotated]:
    return part, result()


def _raise(error: Exception) -> NoReturn:
    raise error


def _read_ahead(items: Iterable[_Started], count: int) -> Iterator[_Started]:
    waiting: deque[_Started] = deque()
    for item in items:
        waiting.append(item)
        if len(waiting) > count:
            yield waiting.popleft()
    yield from waiting
