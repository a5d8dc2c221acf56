"""Words in, tags and trees out, in order and as a stream."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

from ramura.document.sentence import Confidence, Sentence
from ramura.document.tree import Bracket, Tree
from ramura.errors import UsageError
from ramura.model.annotation import Annotation
from ramura.runtime.backend import Backend
from ramura.runtime.batches import Batcher, buffers
from ramura.runtime.functions import NEEDS_FUNCTIONS, FunctionTagger
from ramura.runtime.logits import Logits, annotate, average
from ramura.storage.metadata import Temperatures
from ramura.subwords.batch import Batch
from ramura.subwords.splitter import Splitter
from ramura.subwords.windows import windows

log = logging.getLogger(__name__)

MAX_PARSE_WORDS = 2_000
FLAT = "FLAT"

_TAGGING_WINDOW = 500


Words = Sequence[str]


class Annotator:
    """Several models answer as an ensemble. Given temperatures, it adds probabilities."""

    def __init__(
        self,
        models: Sequence[tuple[Backend, Splitter]],
        temperatures: Temperatures | None,
        *,
        function_tags: bool = False,
    ) -> None:
        self._models, self._temperatures = models, temperatures
        self._backend = models[0][0]
        inventory = self._backend.inventory
        if function_tags and not inventory.functions:
            raise UsageError(NEEDS_FUNCTIONS)
        self._functions = FunctionTagger(inventory) if function_tags else None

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

    def _decode(
        self, sentences: Sequence[Words], pool: Executor | None, *, parse: bool
    ) -> Callable[[], list[Annotation]]:
        """Set the pool to work, if there is one. Gives a function that collects the results."""
        backend = self._backend

        def answer(logits: Logits) -> Annotation:
            found = annotate(logits, backend.inventory, self._temperatures)
            if self._functions and logits.functions:
                chosen = self._functions.choose(logits.functions, found.spans or (), found.tags)
                return replace(found, functions=chosen)
            return found

        def start(run: Callable[[Batch], Any], model: tuple[Backend, Splitter]) -> Any:
            own, splitter = model
            pieces = list(map(splitter.split, sentences))
            return Batcher(own, splitter.settings).start(pieces, run, pool)

        def weigh(batch: Batch) -> list[Annotation]:
            return list(map(answer, backend.logits(batch, parse=parse)))

        if len(self._models) == 1:
            plain = not (self._temperatures or self._functions)
            return start(partial(backend.decode, parse=parse) if plain else weigh, self._models[0])
        waits = [start(partial(model[0].logits, parse=parse), model) for model in self._models]
        return lambda: [answer(average(row)) for row in zip(*(w() for w in waits), strict=True)]

    def _start(self, sentences: list[Sentence], pool: Executor | None) -> Iterator[Sentence]:
        usual = [one.words for one in sentences if 0 < len(one.words) <= MAX_PARSE_WORDS]
        return self._finish(sentences, self._decode(usual, pool, parse=True))

    def _finish(
        self, sentences: list[Sentence], collect: Callable[[], list[Annotation]]
    ) -> Iterator[Sentence]:
        inventory, results = self._backend.inventory, iter(collect())
        for sentence in sentences:
            words = sentence.words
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
            done = Sentence(
                sentence.words,
                columns,
                tree,
                sentence.source,
                sentence.extras,
                text=sentence.text,
                offsets=sentence.offsets,
                confidence=confidence,
            )
            yield self._functions.mark(done, result.functions) if self._functions else done

    def _tag_in_windows(self, words: Words) -> Annotation:
        names = self._backend.inventory.tags
        tags: list[list[int]] = [[] for _ in names]
        shares: dict[str, tuple[float, ...]] = dict.fromkeys(names, ())
        for window in windows(len(words), _TAGGING_WINDOW) if words else ():
            (result,) = self._decode([words[window.start : window.end]], None, parse=False)()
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
