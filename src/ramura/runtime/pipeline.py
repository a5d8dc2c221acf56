"""Sentences in, annotated sentences out, in order and as a stream."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from itertools import tee

from ramura.corpus.scheme import Scheme, TagLevel
from ramura.corpus.sentence import Sentence, Source
from ramura.corpus.tree import Bracket, Tree
from ramura.errors import UsageError
from ramura.model.annotation import Annotation
from ramura.pieces.splitter import Splitter, WordPieces
from ramura.pieces.windows import windows
from ramura.runtime.backend import Backend
from ramura.runtime.batches import Batcher
from ramura.scoring.convention import Convention
from ramura.scoring.scorer import score_sentences
from ramura.scoring.totals import Scores

log = logging.getLogger(__name__)

MAX_PARSE_WORDS = 2_000
FLAT = "FLAT"

_TAGGING_WINDOW = 500


class Pipeline:
    """A trained tagger or parser. ``ramura.load`` and ``ramura.train`` give one."""

    def __init__(
        self, backend: Backend, splitter: Splitter, scheme: Scheme, tag_level: TagLevel
    ) -> None:
        self._backend = backend
        self._splitter = splitter
        self._batcher = Batcher(backend, splitter.settings)
        self._scheme = scheme
        self._tag_level = tag_level

    @property
    def columns(self) -> tuple[str, ...]:
        """The tag columns that the model predicts."""
        return tuple(self._backend.inventory.tags)

    @property
    def parses(self) -> bool:
        """Whether the model predicts trees."""
        return self._backend.inventory.chains is not None

    def predict(self, sentences: Iterable[Sequence[str] | Sentence]) -> Iterator[Sentence]:
        """One result for each list of words or ``Sentence``, lazily, with the words unchanged.

        A ``Sentence`` keeps whatever the model does not predict.
        """
        workers = self._backend.workers
        pool = ThreadPoolExecutor(workers) if workers else None
        buffers = _buffers(sentences, self._backend.buffer_words)
        owed: Iterator[Sentence] = iter(())
        try:
            while True:
                try:
                    buffer = next(buffers, None)
                except Exception:
                    # The sentences before a fault in the input are still owed their results.
                    yield from owed
                    raise
                if buffer is None:
                    break
                # Workers take up this buffer while the one before it is turned into trees.
                earlier, owed = owed, self._start(buffer, pool)
                yield from earlier if pool else owed
            yield from owed
        finally:
            if pool:
                pool.shutdown(wait=False, cancel_futures=True)

    def _evaluate(self, gold: Iterable[Sentence], convention: Convention | None = None) -> Scores:
        """Score against cleaned sentences. The model sees their words and nothing else."""
        truths, inputs = tee(gold)
        bare = (
            Sentence(s.words, tree=s.tree and Tree((), s.tree.wrapper), source=s.source)
            if self.parses
            else Sentence(s.words, source=s.source)
            for s in inputs
        )
        return score_sentences(
            truths,
            self.predict(bare),
            scheme=self._scheme,
            convention=convention,
            level=self._tag_level,
        )

    def _start(self, sentences: list[Sentence], pool: Executor | None) -> Iterator[Sentence]:
        pieces = [self._splitter.split(sentence.words) for sentence in sentences]
        usual = [words for words in pieces if 0 < len(words) <= MAX_PARSE_WORDS]
        collect = self._batcher.start(usual, partial(self._backend.decode, parse=True), pool)
        return self._finish(sentences, pieces, collect)

    def _finish(
        self,
        sentences: list[Sentence],
        pieces: list[WordPieces],
        collect: Callable[[], list[Annotation]],
    ) -> Iterator[Sentence]:
        inventory, results = self._backend.inventory, iter(collect())
        chains = inventory.chains or ()
        for sentence, words in zip(sentences, pieces, strict=True):
            if 0 < len(words) <= MAX_PARSE_WORDS:
                result = next(results)
                tags = result.tags
                brackets = [
                    Bracket(label, start, end)
                    for start, end, chain in result.spans or ()
                    for label in chains[chain]
                ]
            else:
                tags, brackets = self._tag_in_windows(words), self._flat(sentence)
            columns = dict(sentence.tags)
            for (column, names), indices in zip(inventory.tags.items(), tags, strict=True):
                columns[column] = tuple(map(names.__getitem__, indices))
            tree = sentence.tree
            if inventory.chains is not None:
                tree = Tree(tuple(brackets), tree.wrapper) if tree else Tree(tuple(brackets))
            yield Sentence(sentence.words, columns, tree, sentence.source, sentence.extras)

    def _tag_in_windows(self, words: WordPieces) -> list[list[int]]:
        tags: list[list[int]] = [[] for _ in self.columns]
        tag = partial(self._backend.decode, parse=False)
        for window in windows(len(words), _TAGGING_WINDOW) if words else ():
            (result,) = self._batcher.start([words[window.start : window.end]], tag)()
            for column, part in zip(tags, result.tags, strict=True):
                column += part[window.keep_start - window.start : window.keep_end - window.start]
        return tags

    def _flat(self, sentence: Sentence) -> list[Bracket]:
        if not sentence.words or not self.parses:
            return []
        log.warning(
            "%s: %d words are more than the %d that can be parsed; the sentence is tagged, and "
            "gets a flat tree labelled %s",
            *(sentence.source, len(sentence.words), MAX_PARSE_WORDS, FLAT),
        )
        return [Bracket(FLAT, 0, len(sentence.words))]


def _buffers(items: Iterable[Sequence[str] | Sentence], size: int) -> Iterator[list[Sentence]]:
    """Runs of about ``size`` words. A fault in the input comes after the sentences before it."""
    buffer: list[Sentence] = []
    words = 0
    try:
        for number, item in enumerate(items, 1):
            buffer.append(_as_sentence(item, number))
            words += len(buffer[-1].words) + 4
            if words >= size:
                yield buffer
                buffer, words = [], 0
    except Exception:
        yield buffer
        raise
    yield buffer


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
