"""Sentences in, annotated sentences out, in order and as a stream."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import tee
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ramura.corpus.scheme import Scheme, TagLevel
from ramura.corpus.sentence import Sentence, Source
from ramura.corpus.tree import Bracket, Tree
from ramura.errors import UsageError
from ramura.model.memory import memory_advice
from ramura.pieces.batch import Batch, make_batch, piece_count, under_budget
from ramura.pieces.splitter import Splitter, WordPieces
from ramura.pieces.windows import windows
from ramura.scoring.convention import Convention
from ramura.scoring.scorer import score_sentences
from ramura.scoring.totals import Scores

if TYPE_CHECKING:
    from ramura.model.network import Annotation, Network

log = logging.getLogger(__name__)

Result = TypeVar("Result")

MAX_PARSE_WORDS = 2_000
FLAT = "FLAT"

# Input is sorted by length within buffers of this size, which bounds memory.
_BUFFER_WORDS = 40_000
_BATCH_PIECES = {"cpu": 1024}
_ACCELERATOR_BATCH_PIECES = 16_384
_TAGGING_WINDOW = 500


class Pipeline:
    """A trained tagger or parser. ``ramura.load`` and ``ramura.train`` give one."""

    def __init__(
        self, network: "Network", splitter: Splitter, scheme: Scheme, tag_level: TagLevel
    ) -> None:
        self._network = network
        self._splitter = splitter
        self._scheme = scheme
        self._tag_level = tag_level

    @property
    def columns(self) -> tuple[str, ...]:
        """The tag columns that the model predicts."""
        return tuple(self._network.inventory.tags)

    @property
    def parses(self) -> bool:
        """Whether the model predicts trees."""
        return self._network.inventory.chains is not None

    def predict(self, sentences: Iterable[Sequence[str] | Sentence]) -> Iterator[Sentence]:
        """One result for each list of words or ``Sentence``, lazily, with the words unchanged.

        A ``Sentence`` keeps whatever the model does not predict.
        """
        buffer: list[Sentence] = []
        words = 0
        items = enumerate(sentences, 1)
        while True:
            try:
                number, item = next(items)
                buffer.append(_as_sentence(item, number))
            except StopIteration:
                break
            except Exception:
                # The sentences before a fault in the input are still owed their results.
                yield from self._annotate(buffer)
                raise
            words += len(buffer[-1].words) + 4
            if words >= _BUFFER_WORDS:
                yield from self._annotate(buffer)
                buffer, words = [], 0
        yield from self._annotate(buffer)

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

    def _annotate(self, sentences: list[Sentence]) -> Iterator[Sentence]:
        pieces = [self._splitter.split(sentence.words) for sentence in sentences]
        usual = [index for index, words in enumerate(pieces) if 0 < len(words) <= MAX_PARSE_WORDS]
        results = dict(
            zip(usual, self._decode([pieces[i] for i in usual], parse=True), strict=True)
        )
        chains = self._network.inventory.chains
        for index, sentence in enumerate(sentences):
            if index in results:
                tags = results[index].tags
                brackets = [
                    Bracket(label, start, end)
                    for start, end, chain in results[index].spans or ()
                    for label in (chains or ())[chain]
                ]
            else:
                tags, brackets = self._tag_in_windows(pieces[index]), self._flat(sentence)
            columns = {
                column: tuple(names[tag] for tag in indices)
                for (column, names), indices in zip(
                    self._network.inventory.tags.items(), tags, strict=True
                )
            }
            tree = sentence.tree
            if self.parses:
                tree = replace(tree or Tree(), brackets=tuple(brackets))
            yield replace(sentence, tags={**sentence.tags, **columns}, tree=tree)

    def _decode(self, sentences: list[WordPieces], *, parse: bool) -> list["Annotation"]:
        return self._in_batches(sentences, partial(self._network.decode, parse=parse))

    def _in_batches(
        self, sentences: list[WordPieces], run: Callable[[Batch], Sequence[Result]]
    ) -> list[Result]:
        """Run sentences in batches of like length, and give their results in order."""
        settings, network = self._splitter.settings, self._network
        sizes = [piece_count(sentence, settings) for sentence in sentences]
        budget = _BATCH_PIECES.get(network.device.type, _ACCELERATOR_BATCH_PIECES)
        results: dict[int, Result] = {}
        with memory_advice("Free some, split the longest sentences, or use a smaller model"):
            for group in under_budget(range(len(sentences)), sizes, budget):
                batch = make_batch([sentences[i] for i in group], settings, network.shape.pooling)
                results.update(zip(group, run(batch), strict=True))
        return [results[index] for index in range(len(sentences))]

    def _tag_states(self, sentences: Sequence[Sentence], column: str) -> tuple[Any, Any, Any]:
        """A linear tag head's input (words, width), its weights, and each word's best tag."""
        head = self._network.tag_heads()[self.columns.index(column)].output
        pieces = [self._splitter.split(one.words) for one in sentences if one.words]
        hidden = np.concatenate(self._in_batches(pieces, self._network.word_states))
        weights, bias = (value.detach().cpu().numpy() for value in (head.weight, head.bias))
        return hidden, weights, (hidden @ weights.T + bias).argmax(axis=1)

    def _tag_in_windows(self, words: WordPieces) -> list[list[int]]:
        tags: list[list[int]] = [[] for _ in self.columns]
        for window in windows(len(words), _TAGGING_WINDOW) if words else ():
            (result,) = self._decode([words[window.start : window.end]], parse=False)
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
