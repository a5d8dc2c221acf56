"""Words in, tags and trees out, in order and as a stream."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial

from ramura.corpus.sentence import Confidence, Sentence
from ramura.corpus.tree import Bracket, Tree
from ramura.folder.metadata import Temperatures
from ramura.model.annotation import Annotation
from ramura.pieces.batch import Batch
from ramura.pieces.splitter import Splitter, WordPieces
from ramura.pieces.windows import windows
from ramura.runtime.backend import Backend
from ramura.runtime.batches import Batcher, buffers
from ramura.runtime.logits import annotate

log = logging.getLogger(__name__)

MAX_PARSE_WORDS = 2_000
FLAT = "FLAT"

_TAGGING_WINDOW = 500


class Annotator:
    """Given temperatures, it adds probabilities."""

    def __init__(
        self, backend: Backend, splitter: Splitter, temperatures: Temperatures | None
    ) -> None:
        self._backend, self._splitter, self._temperatures = backend, splitter, temperatures
        self._batcher = Batcher(backend, splitter.settings)

    def run(self, sentences: Iterable[Sentence], pool: Executor | None) -> Iterator[Sentence]:
        runs = buffers(sentences, lambda one: len(one.words) + 4, self._backend.buffer_words)
        owed: Iterator[Sentence] = iter(())
        while True:
            try:
                buffer = next(runs, None)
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

    def _decode(self, batch: Batch, *, parse: bool) -> list[Annotation]:
        backend = self._backend
        if self._temperatures is None:
            return backend.decode(batch, parse=parse)
        found = backend.logits(batch, parse=parse)
        return [annotate(logits, backend.inventory, self._temperatures) for logits in found]

    def _start(self, sentences: list[Sentence], pool: Executor | None) -> Iterator[Sentence]:
        pieces = [self._splitter.split(sentence.words) for sentence in sentences]
        usual = [words for words in pieces if 0 < len(words) <= MAX_PARSE_WORDS]
        collect = self._batcher.start(usual, partial(self._decode, parse=True), pool)
        return self._finish(sentences, pieces, collect)

    def _finish(
        self,
        sentences: list[Sentence],
        pieces: list[WordPieces],
        collect: Callable[[], list[Annotation]],
    ) -> Iterator[Sentence]:
        inventory, results = self._backend.inventory, iter(collect())
        for sentence, words in zip(sentences, pieces, strict=True):
            usual = 0 < len(words) <= MAX_PARSE_WORDS
            result = next(results) if usual else self._tag_in_windows(words)
            columns = dict(sentence.tags)
            for (column, names), indices in zip(inventory.tags.items(), result.tags, strict=True):
                columns[column] = tuple(map(names.__getitem__, indices))
            tree, confidence = sentence.tree, result.confidence
            if inventory.chains is not None:
                wrapper = tree.wrapper if tree else "TOP"
                tree = Tree.of_chains(result.spans or (), inventory.chains, wrapper)
                if len(words) > MAX_PARSE_WORDS:
                    tree = Tree((_flat(sentence),), wrapper)
                    confidence = confidence and Confidence(0.0, confidence.tags, (0.0,))
            yield Sentence(
                sentence.words,
                columns,
                tree,
                sentence.source,
                sentence.extras,
                text=sentence.text,
                offsets=sentence.offsets,
                confidence=confidence,
            )

    def _tag_in_windows(self, words: WordPieces) -> Annotation:
        names = self._backend.inventory.tags
        tags: list[list[int]] = [[] for _ in names]
        shares: dict[str, tuple[float, ...]] = dict.fromkeys(names, ())
        tag = partial(self._decode, parse=False)
        for window in windows(len(words), _TAGGING_WINDOW) if words else ():
            (result,) = self._batcher.start([words[window.start : window.end]], tag)()
            kept = slice(window.keep_start - window.start, window.keep_end - window.start)
            for column, part in zip(tags, result.tags, strict=True):
                column += part[kept]
            for name, found in result.confidence.tags.items() if result.confidence else ():
                shares[name] += found[kept]
        return Annotation(tags, None, Confidence.of_tags(shares) if self._temperatures else None)


def _flat(sentence: Sentence) -> Bracket:
    log.warning(
        "%s: %d words are more than the %d that can be parsed; the sentence is tagged, and "
        "gets a flat tree labelled %s",
        *(sentence.source, len(sentence.words), MAX_PARSE_WORDS, FLAT),
    )
    return Bracket(FLAT, 0, len(sentence.words))
