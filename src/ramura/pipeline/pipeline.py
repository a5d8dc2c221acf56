"""A model as its users see it: text or words in, annotated sentences out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain, groupby, islice, tee
from typing import Any

from ramura.data.formats.tokens import TOKENS
from ramura.data.schemes.scheme import Scheme, TagLevel
from ramura.data.sentence import Sentence
from ramura.data.subwords.splitter import WordPieces
from ramura.data.text.passages import LineRule, Passage, Text, passages_of_texts
from ramura.model.storage.metadata import Metadata
from ramura.pipeline.annotator import Annotator
from ramura.pipeline.batches import Batcher, buffers
from ramura.support.errors import Source, UsageError
from ramura.tasks.base.drafts import JUDGED, Judged
from ramura.tasks.base.prediction import Logits, Request
from ramura.tasks.base.task import Task, Tasks, TextModel, TextTask
from ramura.tasks.registry import check_request

_NEEDS_WORDS = (
    "this model has not learnt to split raw text. Give it words, as with --from tokens, or train "
    "one with --set segment_words=20000"
)
_CHARACTERS_A_WORD = 5


class Pipeline:
    """A trained model. ``ramura.load`` and ``ramura.train`` give one. Threads can share it."""

    def __init__(
        self,
        models: Sequence[Batcher],
        tasks: Tasks,
        scheme: Scheme,
        tag_level: TagLevel,
        reload: Callable[[], "Pipeline"] | None = None,
        metadata: Sequence[Metadata] = (),
    ) -> None:
        """Several ``models`` are an ensemble, in which the first one splits raw text."""
        self._models, self._backend, self._splitter = models, models[0].backend, models[0].splitter
        self._tasks, self._scheme, self._tag_level, self._reload = tasks, scheme, tag_level, reload
        self._metadata = metadata

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle names the model's folder, and unpickling loads the model from there."""
        return self._reload, ()

    @property
    def treebanks(self) -> tuple[str, ...]:
        """The names of the treebanks that the model has learnt. It answers as the first does."""
        return tuple(one.treebank for model in self._metadata[:1] for one in model.treebanks())

    @property
    def dev_scores(self) -> dict[str, tuple[float, float, float]]:
        """Each score on dev, or pooled from folds, with the two ends of its 95% interval.

        It is empty for an ensemble, and for a model that was saved without intervals.
        """
        saved = self._metadata[0].dev_scores if len(self._metadata) == 1 else {}
        return {name: tuple(figure) for name, figure in saved.get("figures", {}).items()}

    @property
    def layers(self) -> tuple[str, ...]:
        """All that the model predicts: tag columns, and fields of ``Sentence`` like ``tree``."""
        return self._tasks.layers

    @property
    def columns(self) -> tuple[str, ...]:
        """The tag columns that the model predicts."""
        return tuple(column for task in self._tasks.annotators for column in task.columns)

    @property
    def parses(self) -> bool:
        """Whether the model predicts constituency trees."""
        return "tree" in self.layers

    @property
    def segments(self) -> bool:
        """Whether the model splits raw text into sentences and words."""
        return self._tasks.segmenter is not None

    def __call__(
        self,
        text: str,
        *,
        lines: LineRule = "auto",
        confidence: bool = False,
        function_tags: bool = False,
    ) -> list[Sentence]:
        """Split raw text into sentences and words, and annotate them. Call it as ``nlp(text)``.

        Args:
            text: The text. Each sentence's ``offsets`` point into it.
            lines: What a line break means. With ``"sentences"`` each line is one sentence, with
                ``"wrapped"`` a break is like a space, and ``"auto"`` judges each break.
            confidence: Also give each sentence its ``confidence``.
            function_tags: Give ``NP-SBJ`` for ``NP``, if the model has learnt function tags.
        """
        (sentences,) = self.pipe(
            [text], lines=lines, confidence=confidence, function_tags=function_tags
        )
        return sentences

    def pipe(
        self,
        texts: Iterable[Text],
        *,
        lines: LineRule = "auto",
        confidence: bool = False,
        function_tags: bool = False,
    ) -> Iterator[list[Sentence]]:
        """Yield the annotated sentences of each of ``texts``, working in batches across them.

        Each text is a string, or a ``(text, metadata)`` pair. A pair's sentences carry that dict as
        their ``metadata``, and its ``id``, or else the text's number, as their ``document``.
        ``lines``, ``confidence`` and ``function_tags`` are as in ``nlp(text)``.
        """
        annotator = self._annotator(Request(confidence, function_tags))
        with self._pool() as pool:
            # The annotator reads ahead, so texts are split while earlier ones are annotated.
            found, ahead = tee(self._split_texts(texts, lines, pool))
            results = annotator.run(chain.from_iterable(ahead), pool)
            yield from (list(islice(results, len(sentences))) for sentences in found)
            next(results, None)  # Raises any error that it met while reading ahead.

    def segment(
        self, texts: Iterable[Text], *, lines: LineRule = "auto"
    ) -> Iterator[list[Sentence]]:
        """Yield the sentences of each of ``texts``, with their words and offsets only.

        ``lines`` is as in ``nlp(text)``. ``predict`` can annotate the sentences later.
        """
        with self._pool() as pool:
            yield from self._split_texts(texts, lines, pool)

    def split_tokens(self, sentences: Iterable[Sequence[str]]) -> Iterator[Sentence]:
        """Yield sentences of words for ``sentences`` that are lists of tokens.

        A token that stands for several words, as ``du`` does for ``de le``, becomes those words and
        one of the sentence's ``multiwords``. ``predict`` can annotate the sentences later.
        """
        with self._pool() as pool:
            given = (_as_tokens(item, number) for number, item in enumerate(sentences, 1))
            yield from self._split_tokens(given, pool)

    def predict(
        self,
        sentences: Iterable[Sequence[str] | Sentence],
        *,
        confidence: bool = False,
        function_tags: bool = False,
        keep: bool = False,
    ) -> Iterator[Sentence]:
        """Annotate sentences that are already split into words, and yield them in order.

        Args:
            sentences: Each is a list of words, or a ``Sentence``, which keeps the layers that the
                model does not predict. The words are never changed; see ``split_tokens``.
            confidence: Also give each sentence its ``confidence``.
            function_tags: Give ``NP-SBJ`` for ``NP``, if the model has learnt function tags.
            keep: Fill only what a ``Sentence`` leaves blank, in the way that best fits the rest.
                Its ``filled`` marks the new values.
        """
        with self._pool() as pool:
            given = (_as_sentence(item, number) for number, item in enumerate(sentences, 1))
            yield from self._annotator(Request(confidence, function_tags, keep)).run(given, pool)

    def _judge(self, sentences: Iterable[Sentence]) -> Iterator[tuple[Sentence, Judged]]:
        """For each annotated sentence: the model's own answer, with its confidence, and the
        probability of each value that the sentence has.
        """
        for answer in self._stream(sentences, Request(confidence=True, judge=True)):
            yield answer, answer.extras[JUDGED]

    def _stream(
        self, items: Iterable[Sentence | Passage], request: Request, *, keep_tokens: bool = False
    ) -> Iterator[Sentence]:
        """As ``predict``, but a passage gives its sentences, and tokens become words."""
        size = _CHARACTERS_A_WORD * self._backend.buffer_words

        def sentences(pool: Executor | None) -> Iterator[Sentence]:
            run: Any
            for kind, run in groupby(items, _kind_of):
                if kind == "text":
                    for some in buffers(run, lambda passage: len(passage.text), size):
                        for found in self._split(some, pool):
                            yield from found
                elif kind == "tokens" and not keep_tokens:
                    yield from self._split_tokens(run, pool)
                else:
                    yield from run

        with self._pool() as pool:
            yield from self._annotator(request).run(sentences(pool), pool)

    def _annotator(self, request: Request) -> Annotator:
        check_request(self._tasks, request)
        return Annotator(self._models, self._tasks.annotators, request, self._scheme.heads)

    def _text_model(self, pool: Executor | None) -> TextModel:
        def run(task: Task, windows: list[WordPieces]) -> list[Logits]:
            logits = partial(self._backend.window_logits, task=task)
            return self._models[0].start_pieces(windows, logits, pool)()

        return TextModel(self._splitter, run)

    def _split(self, some: Sequence[Passage], pool: Executor | None) -> Iterator[list[Sentence]]:
        found = segmenter_of(self._tasks).split(some, self._scheme, self._text_model(pool))
        return map(Passage.locate, some, found)

    def _split_tokens(
        self, sentences: Iterable[Sentence], pool: Executor | None
    ) -> Iterator[Sentence]:
        task, model = self._tasks.segmenter, self._text_model(pool)
        for some in buffers(sentences, lambda one: len(one.words) + 4, self._backend.buffer_words):
            yield from task.split_tokens(some, self._scheme, model) if task else some

    def _split_texts(
        self, texts: Iterable[Text], lines: LineRule, pool: Executor | None
    ) -> Iterator[list[Sentence]]:
        """The sentences of each text. A buffer of texts is split at a time."""
        size = _CHARACTERS_A_WORD * self._backend.buffer_words
        each = passages_of_texts(texts, lines)
        for parts in buffers(each, lambda own: 1 + sum(len(one.text) for one in own), size):
            found = self._split([one for own in parts for one in own], pool)
            yield from ([sentence for _ in own for sentence in next(found)] for own in parts)

    @contextmanager
    def _pool(self) -> Iterator[Executor | None]:
        workers = self._backend.workers
        pool = ThreadPoolExecutor(workers) if workers else None
        try:
            yield pool
        finally:
            if pool:
                pool.shutdown(wait=False, cancel_futures=True)


def segmenter_of(tasks: Tasks) -> TextTask:
    if tasks.segmenter is None:
        raise UsageError(_NEEDS_WORDS)
    return tasks.segmenter


def _kind_of(item: Sentence | Passage) -> str:
    if isinstance(item, Passage):
        return "text"
    return "tokens" if TOKENS in item.extras else "words"


def _as_tokens(item: Sequence[str], number: int) -> Sentence:
    """A ``Sentence`` is refused, since its annotation would not fit other words."""
    if isinstance(item, Sentence):
        raise UsageError(f"sentence {number} must be a list of tokens; give the Sentence's words")
    return _as_sentence(item, number)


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
