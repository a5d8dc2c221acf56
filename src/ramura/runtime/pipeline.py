"""A model as its users see it: text or words in, annotated sentences out."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any

from ramura.document.sentence import Sentence, Source
from ramura.errors import UsageError
from ramura.runtime.annotator import Annotator
from ramura.runtime.backend import Backend
from ramura.runtime.batches import buffers
from ramura.schemes.scheme import Scheme, TagLevel
from ramura.storage.metadata import Temperatures
from ramura.subwords.splitter import Splitter
from ramura.text.passages import LineRule, Passage, check_rule, lines_of, passages

if TYPE_CHECKING:
    from ramura.runtime.segmenter import Segmenter

NEEDS_WORDS = (
    "this model has not learnt to split raw text. Give it words, as with --from tokens, or train "
    "one with --set segment_words=20000"
)
_CHARACTERS_A_WORD = 5


class Pipeline:
    """A trained tagger or parser. ``ramura.load`` and ``ramura.train`` give one."""

    def __init__(
        self,
        backend: Backend,
        splitter: Splitter,
        scheme: Scheme,
        tag_level: TagLevel,
        temperatures: Temperatures,
        partners: Sequence[tuple[Backend, Splitter]] = (),
    ) -> None:
        """``partners`` are the other models of an ensemble. They do not segment."""
        self._models = [(backend, splitter), *partners]
        self._backend = backend
        self._splitter = splitter
        self._scheme = scheme
        self._tag_level = tag_level
        self._temperatures = temperatures

    @property
    def columns(self) -> tuple[str, ...]:
        """The tag columns that the model predicts."""
        return tuple(self._backend.inventory.tags)

    @property
    def parses(self) -> bool:
        """Whether the model predicts trees."""
        return self._backend.inventory.chains is not None

    @property
    def segments(self) -> bool:
        """Whether the model splits raw text into sentences and words."""
        return self._backend.inventory.segmentation is not None

    def __call__(
        self,
        text: str,
        *,
        lines: LineRule = "auto",
        confidence: bool = False,
        function_tags: bool = False,
    ) -> list[Sentence]:
        """The sentences of raw text, tagged and parsed, with their words' offsets in it."""
        (sentences,) = self.pipe(
            [text], lines=lines, confidence=confidence, function_tags=function_tags
        )
        return sentences

    def pipe(
        self,
        texts: Iterable[str],
        *,
        lines: LineRule = "auto",
        confidence: bool = False,
        function_tags: bool = False,
    ) -> Iterator[list[Sentence]]:
        """What a call gives for each text, lazily, and in batches across the texts."""
        if isinstance(texts, str):
            raise UsageError("pipe takes many texts; for one, call the model itself")
        check_rule(lines)
        annotator = self._annotator(confidence, function_tags)
        with self._pool() as pool:
            size = _CHARACTERS_A_WORD * self._backend.buffer_words
            for some in buffers(map(_as_text, texts), lambda text: len(text) + 1, size):
                found = self._split_texts(some, lines, pool)
                results = deque(annotator.run((s for f in found for s in f), pool))
                yield from ([results.popleft() for _ in sentences] for sentences in found)

    def predict(
        self,
        sentences: Iterable[Sequence[str] | Sentence],
        *,
        confidence: bool = False,
        function_tags: bool = False,
    ) -> Iterator[Sentence]:
        """One result for each list of words or ``Sentence``, lazily, with the words unchanged.

        A ``Sentence`` keeps whatever the model does not predict.
        """
        with self._pool() as pool:
            given = (_as_sentence(item, number) for number, item in enumerate(sentences, 1))
            yield from self._annotator(confidence, function_tags).run(given, pool)

    def _stream(
        self, items: Iterable[Sentence | Passage], *, confidence: bool, function_tags: bool = False
    ) -> Iterator[Sentence]:
        """As ``predict``, but a passage gives as many sentences as it has."""
        size = _CHARACTERS_A_WORD * self._backend.buffer_words

        def sentences(pool: Executor | None) -> Iterator[Sentence]:
            run: Any
            for kind, run in groupby(items, type):
                if kind is not Passage:
                    yield from run
                    continue
                for some in buffers(run, lambda passage: len(passage.text), size):
                    for found in self._segmenter.split(some, pool):
                        yield from found

        with self._pool() as pool:
            yield from self._annotator(confidence, function_tags).run(sentences(pool), pool)

    def _annotator(self, confidence: bool, function_tags: bool) -> Annotator:
        temperatures = self._temperatures if confidence else None
        return Annotator(self._models, temperatures, function_tags=function_tags)

    @cached_property
    def _segmenter(self) -> "Segmenter":
        from ramura.runtime.segmenter import Segmenter

        if not (rules := self._backend.inventory.segmentation):
            raise UsageError(NEEDS_WORDS)
        return Segmenter(self._backend, self._splitter, rules, self._scheme.spelling.joiner)

    def _split_texts(
        self, texts: Sequence[str], lines: LineRule, pool: Executor | None
    ) -> list[list[Sentence]]:
        parts = [
            [one for one in passages(lines_of(text), "<text>", lines) if isinstance(one, Passage)]
            for text in texts
        ]
        found = self._segmenter.split([one for own in parts for one in own], pool)
        return [[sentence for _ in own for sentence in next(found)] for own in parts]

    @contextmanager
    def _pool(self) -> Iterator[Executor | None]:
        workers = self._backend.workers
        pool = ThreadPoolExecutor(workers) if workers else None
        try:
            yield pool
        finally:
            if pool:
                pool.shutdown(wait=False, cancel_futures=True)


def _as_text(text: str) -> str:
    if not isinstance(text, str):
        raise UsageError(
            f"raw text must be a string, not {text!r:.60}; predict takes lists of words"
        )
    return text


def _as_sentence(item: Sequence[str] | Sentence, number: int) -> Sentence:
    if isinstance(item, Sentence):
        return item
    words = None if isinstance(item, str) or not isinstance(item, Iterable) else tuple(item)
    if words is None or not all(isinstance(word, str) for word in words):
        raise UsageError(
            f"sentence {number} must be a list of words, as in predict([['Ana', 'vine']]); "
            f"got {item!r:.60}"
        )
    return Sentence(words, source=Source("<input>", number))
